//! GROUP BY, done at build time where the request only chooses the group.

use specgen_ir::Cmp;
use specgen_ir::types::Type;
use specgen_ir::value::Value;

use super::nest::lone_scan;
use super::sql::{clause, column_name};
use super::step::binders;
use super::{Aggregate, Condition, ExprId, Op, Planner, Rows, Scan, StaticRows, Step};

impl Planner<'_> {
    /// A row for each value of `keys.columns`: the keys, then the aggregates.
    pub fn group(&mut self, keys: Rows, mut aggregates: Vec<Aggregate>) -> Rows {
        let Rows { steps, columns: written } = keys;
        let inner = binders(&steps);
        let mut varying = written.clone();
        varying.retain(|&key| !self.exprs.is_free_of(key, &inner));
        let is_grouped = !written.is_empty();
        let (width, count) = (varying.len(), aggregates.len());
        let frozen = self.group_statically(&steps, &varying, &aggregates, is_grouped);
        let grouped = frozen.unwrap_or_else(|| {
            let binder = self.binder();
            let types = varying.iter().map(|&key| self.exprs[key].ty.clone());
            let types: Vec<Type> = types.chain(aggregates.iter().map(|a| a.ty.clone())).collect();
            let columns =
                types.iter().enumerate().map(|(at, ty)| self.exprs.column(binder, at, ty));
            let columns = columns.collect();
            // Keys that are the same for all rows make one group, unless there is no row.
            let is_present = (is_grouped && width == 0).then(|| {
                aggregates.push(Aggregate::plain("count_star", Vec::new(), Type::BIGINT));
                let rows = self.exprs.column(binder, count, &Type::BIGINT);
                let zero = self.exprs.constant(&Type::BIGINT, Value::Int(0));
                Step::filter(self.test(Op::Compare(Cmp::Gt), &[rows, zero]))
            });
            let keys = Rows { steps, columns: varying.clone() };
            let by_arrival = !self.setting.group.is_empty();
            let group = Step::Group { binder, keys, aggregates, by_arrival };
            Rows { steps: [group].into_iter().chain(is_present).collect(), columns }
        });
        let keys = written.iter().map(|key| {
            varying.iter().position(|other| other == key).map_or(*key, |at| grouped.columns[at])
        });
        let columns = keys.chain(grouped.columns[width..].iter().copied()).collect();
        Rows { columns, ..grouped }
    }

    /// DuckDB groups the table by the keys of its conditions too, and the request looks one up.
    fn group_statically(
        &mut self,
        steps: &[Step],
        keys: &[ExprId],
        aggregates: &[Aggregate],
        is_grouped: bool,
    ) -> Option<Rows> {
        let scan = lone_scan(steps)?;
        let is_static = |id: ExprId| self.exprs[id].reads.iter().all(|&read| read == scan.binder);
        if !keys.iter().copied().chain(aggregates.iter().flat_map(Aggregate::inputs)).all(is_static)
        {
            return None;
        }
        let (filters, joins): (Vec<Condition>, Vec<Condition>) =
            scan.conditions.iter().partition(|condition| is_static(condition.test));
        let probes = joins.iter().map(|join| self.key(join.test, scan.binder));
        let probes: Vec<_> = probes.collect::<Option<_>>()?;
        if !is_grouped && !probes.is_empty() {
            return None;
        }
        let by: Vec<ExprId> = probes.iter().map(|key| key.stored).chain(keys.to_vec()).collect();
        let results: Option<Vec<_>> =
            aggregates.iter().map(|a| self.exprs.aggregate_sql(a)).collect();
        let by_sql = self.exprs.all_sql(&by)?;
        let items = [by_sql.clone(), results?].concat().into_iter().enumerate();
        let mut items: Vec<_> = items.map(|(at, sql)| format!("{sql} AS g{at}")).collect();
        let names = (0..items.len()).map(column_name).collect::<Vec<_>>().join(", ");
        items.push("count(*)".into());
        let filters: Vec<ExprId> = filters.iter().map(|condition| condition.test).collect();
        let sql = format!(
            "SELECT * FROM (SELECT {} FROM ({}){}{}{}) AS grouped({names})",
            items.join(", "),
            scan.source.sql,
            clause(" WHERE ", &self.exprs.all_sql(&filters)?, " AND "),
            clause(" GROUP BY ", &by_sql, ", "),
            if is_grouped { " HAVING count(*) > 0" } else { "" },
        );
        let types = by.iter().map(|&key| self.exprs[key].ty.clone());
        let types: Vec<Type> = types.chain(aggregates.iter().map(|a| a.ty.clone())).collect();
        let names = by.iter().map(|&key| self.name_of(&scan, key));
        let names: Vec<String> =
            names.chain(aggregates.iter().map(|a| a.name.to_string())).collect();
        let found = self.facts.describe(&sql).ok()?;
        if types.iter().zip(&found).any(|(ty, column)| *ty != column.ty) {
            return None;
        }
        // An error may be in a group that no request reaches.
        let frozen = match self.facts.known() {
            Some(contents) => {
                let is_too_long = |sql: &String| contents.has_too_many_rows(sql);
                (!is_too_long(&scan.source.sql) || !is_too_long(&sql)).then_some(())?;
                Some(contents.query(&sql).ok()?)
            }
            None => {
                let inputs = aggregates.iter().flat_map(Aggregate::inputs);
                let mut read = inputs.chain(keys.iter().chain(&filters).copied());
                (probes.is_empty() || !read.any(|id| self.can_fail(id))).then_some(None)?
            }
        };
        if !is_grouped && types.iter().all(|ty| ty.unsupported().is_none()) {
            let columns = match frozen {
                Some(frozen) => {
                    let constants = types.iter().zip(frozen.row(0));
                    constants.map(|(ty, value)| self.exprs.constant(ty, value)).collect()
                }
                None => {
                    let name = |name: &String| match &**name {
                        "first" => scan.source.name.clone(),
                        _ => format!("{}_{name}", scan.source.name),
                    };
                    self.slots(&sql, &Vec::from_iter(names.iter().map(name)), &types)
                }
            };
            return Some(Rows { steps: Vec::new(), columns });
        }
        let binder = self.binder();
        let group = Step::Group {
            binder,
            keys: Rows { steps: steps.to_vec(), columns: keys.to_vec() },
            aggregates: aggregates.to_vec(),
            by_arrival: false,
        };
        self.outline.frozen_groups.insert(binder, (group, probes.len()));
        let columns = types.iter().enumerate().map(|(at, ty)| self.exprs.column(binder, at, ty));
        let mut columns: Vec<ExprId> = columns.collect();
        let source =
            StaticRows { name: format!("{}_groups", scan.source.name), columns: names, sql };
        let (conditions, unique) = (Vec::new(), columns[..by.len()].to_vec());
        let mut steps =
            vec![Step::Scan(Box::new(Scan { binder, source, conditions, unique, ..scan }))];
        for ((key, join), stored) in probes.iter().zip(joins).zip(columns.drain(..probes.len())) {
            steps.push(Step::Filter(Condition {
                test: self.test(key.operator(), &[key.probe, stored]),
                ..join
            }));
        }
        Some(Rows { steps, columns })
    }
}
