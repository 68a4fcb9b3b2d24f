//! An index for inequalities: the rows between two bounds are one run of the sorted table.

use std::collections::HashMap;

use specgen_ir::Cmp;
use specgen_ir::types::Type;

use super::access::Reader;
use super::index::Bound;
use super::sql::{clause, column_name};
use super::{Binder, Condition, ExprId, Key, Op, Planner, Scan, SortKey, StaticRows, Step, Take};

/// A key with fewer rows is scanned sooner than two searches end.
const MIN_RUN: usize = 32;

impl Planner<'_> {
    /// Steps that give the rows of `scan` that lie within `bounds`: a search for the first, one
    /// for the last, and a loop over the positions between. `scan` is an inner one with an index.
    pub fn sorted_run(
        &mut self,
        scan: &Scan,
        bounds: &[Bound],
        reader: Reader,
    ) -> Option<Vec<Step>> {
        let index =
            scan.index.as_ref().filter(|it| it.longest_run.is_none_or(|run| run >= MIN_RUN))?;
        let on = |stored: ExprId| bounds.iter().filter(move |bound| bound.key.stored == stored);
        let order = bounds.iter().map(|bound| bound.key.stored).max_by_key(|&id| on(id).count())?;
        let stored: Vec<ExprId> = index.keys.iter().map(|key| key.stored).collect();
        let (keys, by) = (self.exprs.all_sql(&stored)?, self.exprs.sql(order)?);
        if reader != Reader::AnyOrder {
            let descents = self.facts.known()?.query(&format!(
                "SELECT 1 FROM ({}) QUALIFY {by} < lag({by}) OVER ({} ORDER BY n) LIMIT 1",
                index.sql,
                clause("PARTITION BY ", &keys, ", "),
            ));
            descents.ok().filter(|descents| descents.len == 0)?;
        }

        let mut columns = scan.source.columns.clone();
        let position = columns.len();
        columns.push("position".into());
        let sql = format!(
            "SELECT * EXCLUDE (n), row_number() OVER (ORDER BY {}) - 1 AS {} FROM ({}) ORDER BY {1}",
            [keys, vec![by, "n".into()]].concat().join(", "),
            column_name(position),
            index.sql,
        );
        let source = StaticRows { name: scan.source.name.clone(), columns, sql };
        let sorted = Scan::new(scan.binder, source, scan.span.clone());
        let mut steps = Vec::new();
        let [first, last] = [false, true].map(|is_last| {
            let bound = on(order).find(|bound| bound.is_lower() == is_last);
            let end = self.end_of_run(&sorted, &index.keys, order, bound, is_last);
            // The first search is the one that can miss a frozen key.
            let end = if is_last { end } else { Scan { origin: scan.origin, ..end } };
            let binder = end.binder;
            steps.extend([Step::Scan(Box::new(end)), Step::filter(self.exprs.found(binder))]);
            self.exprs.column(binder, position, &Type::BIGINT)
        });
        let binder = self.binder();
        let at = [
            self.exprs.column(binder, 0, &Type::BIGINT),
            self.exprs.column(scan.binder, position, &Type::BIGINT),
        ];
        let sorted = Scan { unique: vec![at[1]], ..sorted };
        let is_at = Step::filter(self.test(Op::Compare(Cmp::Eq), &at));
        steps.extend([Step::Range { binder, first, last }, Step::Scan(Box::new(sorted)), is_at]);
        Some(steps)
    }

    /// The scan for the first or the last row of the key's run that meets `bound`.
    fn end_of_run(
        &mut self,
        sorted: &Scan,
        keys: &[Key],
        order: ExprId,
        bound: Option<&Bound>,
        is_last: bool,
    ) -> Scan {
        let binder = self.binder();
        let keys = keys.iter().map(|key| (key.operator(), *key));
        let tests = keys.chain(bound.map(|bound| (Op::Compare(bound.cmp), bound.key)));
        let conditions = tests.map(|(op, key)| {
            let stored = self.moved(key.stored, binder);
            Condition { test: self.test(op, &[key.probe, stored]), is_join_key: true }
        });
        let conditions = conditions.collect();
        let position = self.exprs.column(binder, sorted.source.columns.len() - 1, &Type::BIGINT);
        let order = [self.moved(order, binder), position];
        let order = order.map(|key| SortKey { is_descending: is_last, ..SortKey::ascending(key) });
        let name = format!("{}_{}", sorted.source.name, if is_last { "last" } else { "first" });
        let source = StaticRows { name, ..sorted.source.clone() };
        Scan {
            binder,
            source,
            take: Take::First,
            conditions,
            order: order.into(),
            ..sorted.clone()
        }
    }

    /// The same expression of another scan's row.
    fn moved(&mut self, id: ExprId, binder: Binder) -> ExprId {
        self.rewrite(id, &mut HashMap::new(), &|planner, id| {
            let ty = planner.exprs[id].ty.clone();
            let Op::Column(_, at) = planner.exprs[id].op else { return None };
            Some(planner.exprs.column(binder, at, &ty))
        })
    }
}
