//! The operators that look at many rows at once. They may do so only within one request.

use std::sync::Arc;

use serde_json::Value as Json;
use specgen_ir::error::Result;
use specgen_ir::options::Shape;
use specgen_sql::plan::{Aggregate, Binder, ExprId, Grouping, Op, ROW_ID, Rows, repeater};

use super::data::bind_data;
use super::json::json_type;
use super::owners::column;
use super::window::{Wish, limited};
use super::{
    Decoder, Relation, Term, across_requests, function_name, items, number, text, unknown,
    unsupported,
};

impl<'a> Decoder<'_, 'a> {
    /// Refuses `clause` on the requests' rows, unless they are one request's own expanded rows
    /// that one of `keys` keeps apart from those of the others.
    ///
    /// Whether a join expands a request is for its table to say, and the answer here must not
    /// depend on that. So a join counts if the clause is about the rows that it brings.
    fn stay_within_request(
        &mut self,
        input: &Relation,
        keys: &[ExprId],
        is_of_joined_rows: bool,
        clause: &str,
    ) -> Result<()> {
        if !self.is_across(input) {
            return Ok(());
        }
        let exprs = &self.planner.exprs;
        let span = keys.iter().find_map(|&key| exprs[key].span.clone());
        let has_input =
            keys.iter().any(|&key| matches!(exprs[key].op, Op::Column(Binder::REQUEST, _)));
        let is_expanded = input.shape == Shape::Many
            || self.planner.options.shape == Some(Shape::Many)
            || (is_of_joined_rows && repeater(&input.steps).is_some());
        if !has_input || !is_expanded {
            return Err(across_requests(clause).at(span).help(match clause {
                "ORDER BY" => "rows come in request order; to sort one request's own rows, give its id as the `key` option, or as `group` if a request is several rows",
                _ => "to aggregate one request's own rows, group by its id, and give that as the `key` option, or as `group` if a request is several rows",
            }));
        }
        self.runs_alone = true;
        Ok(())
    }

    /// The shape of one row for each value of `keys`.
    pub(super) fn shape_of_groups(&self, input: &Relation, keys: &[ExprId]) -> Shape {
        let is_one = input.has_request && self.owners.is_some() && self.are_steady(input, keys);
        if is_one { input.shape.min(Shape::Filter) } else { Shape::Many }
    }

    fn is_joined(&self, id: ExprId) -> bool {
        self.planner.exprs[id].reads.iter().any(|&binder| binder != Binder::REQUEST)
    }

    pub(super) fn aggregate(&mut self, node: &'a Json) -> Result<Relation> {
        if items(node, "grouping_sets").len() > 1 || !items(node, "grouping_functions").is_empty() {
            return self.grouping_sets(node);
        }
        self.grouped(node, items(node, "groups"))
    }

    /// The groups of each set, one set after another.
    fn grouping_sets(&mut self, node: &'a Json) -> Result<Relation> {
        if self.owners.is_none() || !self.outer.is_empty() {
            return Err(unsupported("GROUPING SETS, ROLLUP or CUBE"));
        }
        let (groups, mut branches) = (items(node, "groups"), Vec::new());
        let mut has_request = false;
        for set in items(node, "grouping_sets") {
            let has = |at: &Json| set.as_array().is_some_and(|set| set.contains(at));
            let keys = (0..).zip(groups).filter(|(at, _)| has(&Json::from(*at)));
            let mut grouped =
                self.grouped(node, &Vec::from_iter(keys.map(|(_, key)| key.clone())))?;
            has_request |= grouped.has_request;
            let mut rows = grouped.take_rows();
            for (at, key) in groups.iter().enumerate().filter(|(at, _)| !has(&Json::from(*at))) {
                rows.columns.insert(at, self.null(&json_type(&key["return_type"])).id);
            }
            for call in items(node, "grouping_functions") {
                let keys = call.as_array().ok_or_else(|| unknown("GROUPING"))?;
                let absent = keys.iter().fold(0, |bits, at| bits << 1 | i128::from(!has(at)));
                rows.columns.push(self.planner.integer(absent));
            }
            branches.push(rows);
        }
        let rows = self.planner.union(branches);
        Ok(Relation { has_request, ..Relation::row(Vec::new()) }.with(rows, Shape::Many))
    }

    fn grouped(&mut self, node: &'a Json, keys: &[Json]) -> Result<Relation> {
        let mut input = self.input(node)?;
        let keys = self.terms(keys, &input.columns)?;
        let aggregates =
            items(node, "expressions").iter().map(|call| self.call(call, &input.columns));
        let aggregates: Vec<Aggregate> = aggregates.collect::<Result<_>>()?;
        let ids: Vec<ExprId> = keys.iter().map(|key| key.id).collect();
        let clause = if keys.is_empty() { "an aggregate" } else { "GROUP BY" };
        let span = aggregates.iter().find_map(|aggregate| aggregate.span.clone());
        let inputs = || aggregates.iter().flat_map(Aggregate::inputs);
        let is_of_joined_rows = inputs().any(|id| self.is_joined(id))
            || !inputs().any(|id| self.planner.exprs.is_of(id, Binder::REQUEST));
        self.stay_within_request(&input, &ids, is_of_joined_rows, clause)
            .map_err(|error| error.at(span.clone()))?;
        if self.is_across(&input) {
            let inputs = ids.iter().filter_map(|&key| match self.planner.exprs[key].op {
                Op::Column(Binder::REQUEST, at) if at != ROW_ID => Some(at),
                _ => None,
            });
            let keys = Rows { steps: input.steps.clone(), columns: ids.clone() };
            let grouping = Grouping { keys, inputs: inputs.collect(), span };
            self.planner.outline.groupings.push(grouping);
        }

        // DuckDB's own keys for a subquery's outer row are no part of the text.
        let is_outer = |key: &ExprId| self.outer.iter().flatten().any(|outer| outer.id == *key);
        let shape = match input.has_request {
            false if ids.iter().all(is_outer) => Shape::Map,
            _ => self.shape_of_groups(&input, &ids),
        };
        input.columns = keys;
        let rows = self.planner.group(input.take_rows(), aggregates);
        Ok(input.with(rows, shape))
    }

    fn call(&mut self, node: &Json, columns: &[Term]) -> Result<Aggregate> {
        let is_plain = node.get("state_export").is_none_or(|export| export == "NONE");
        let is_distinct = match text(node, "aggregate_type") {
            kind @ ("DISTINCT" | "NON_DISTINCT") if is_plain => kind == "DISTINCT",
            _ => return Err(unknown("an aggregate")),
        };
        Ok(Aggregate {
            name: function_name(node).into(),
            data: Arc::new(bind_data(node)),
            args: self.ids(items(node, "children"), columns)?,
            ty: json_type(&node["return_type"]),
            is_distinct,
            filter: node
                .get("filter")
                .map(|test| self.term(test, columns))
                .transpose()?
                .map(|t| t.id),
            order: self.order(items(&node["order_bys"], "orders"), columns)?,
            span: self.span(node),
        })
    }

    pub(super) fn distinct(&mut self, node: &'a Json) -> Result<Relation> {
        let mut input = self.input(node)?;
        if self.is_across(&input) {
            return Err(across_requests("DISTINCT"));
        }
        let keys = self.ids(items(node, "distinct_targets"), &input.columns)?;
        let order = self.order(items(&node["order_by"], "orders"), &input.columns)?;
        let shape =
            if input.has_request { self.shape_of_groups(&input, &keys) } else { input.shape };
        let Rows { steps, columns } = input.take_rows();
        let others: Vec<ExprId> = columns.iter().copied().filter(|id| !keys.contains(id)).collect();
        let first = |&id: &ExprId| {
            let first = Aggregate::plain("first", vec![id], self.planner.exprs[id].ty.clone());
            Aggregate { order: order.clone(), ..first }
        };
        let firsts = others.iter().map(first).collect();
        let mut rows = self.planner.group(Rows { steps, columns: keys.clone() }, firsts);
        let grouped = [keys, others].concat();
        let find = |id| grouped.iter().position(|other| other == id).map(|at| rows.columns[at]);
        rows.columns = columns.iter().filter_map(find).collect();
        Ok(input.with(rows, shape))
    }

    pub(super) fn order_by(&mut self, node: &'a Json) -> Result<Relation> {
        let below = super::child(node, 0)?;
        let is_key = |at| {
            self.owners
                .iter()
                .flat_map(|it| it.held(below))
                .any(|held| held.0 == at && self.context.group().contains(&held.1))
        };
        let mut keys =
            items(node, "orders").iter().map(|by| (column(&by["expression"]), text(by, "type")));
        let wish = match keys.find(|(at, _)| !at.is_some_and(is_key)) {
            Some((Some(at), "ASCENDING")) => vec![(at, Wish::Ascending)],
            _ => Vec::new(),
        };
        let mut input = self.relation_under(below, &wish)?;
        let order = self.order(items(node, "orders"), &input.columns)?;
        let first = self.term(&node["orders"][0]["expression"], &input.columns)?.id;
        let is_of_joined_rows = order.iter().any(|key| self.is_joined(key.key));
        self.stay_within_request(&input, &[first], is_of_joined_rows, "ORDER BY")?;
        input.columns = super::project(&input.columns, node, "projections")?;
        let shape = if self.is_across(&input) { Shape::Many } else { input.shape };
        let mut rows = input.take_rows();
        if !self.planner.is_sorted(&rows, &order) {
            rows = self.planner.sort(rows, order, 0, None);
            rows.columns.pop();
        }
        Ok(input.with(rows, shape))
    }

    pub(super) fn limit(&mut self, node: &'a Json) -> Result<Relation> {
        let mut input = self.input(node)?;
        if self.is_across(&input) {
            return Err(across_requests("LIMIT"));
        }
        let bound = |field: &str| match text(&node[field], "type") {
            "UNSET" => Ok(None),
            "CONSTANT_VALUE" => {
                Ok(Some(number(&node[field], "constant_integer")?.min(1 << 62) as i64))
            }
            _ => Err(unsupported("a LIMIT or OFFSET that is no constant number of rows")),
        };
        let (offset, limit) = (bound("offset_val")?.unwrap_or(0), bound("limit_val")?);
        let mut rows = self.planner.sort(input.take_rows(), Vec::new(), offset, limit);
        rows.columns.pop();
        let shape = limited(input.shape, limit);
        Ok(input.with(rows, shape))
    }
}
