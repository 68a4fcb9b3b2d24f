//! Joins, which is also what DuckDB makes of subqueries.

use serde_json::Value as Json;
use specgen_ir::Cmp;
use specgen_ir::error::{Error, Result};
use specgen_ir::options::Shape;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_sql::plan::{
    Condition, ExprId, Function, Op, Origin, Rows, SortKey, Step, Take, Window,
};

use super::expr::comparison;
use super::{ACROSS, Decoder, Relation, Term, child, items, project, text, unknown, unsupported};

/// One of a join's conditions.
struct On {
    condition: Condition,
    /// For a comparison of one side with the other: the left value, the right value and the operator.
    sides: Option<(ExprId, ExprId, Cmp)>,
}

fn filters(conditions: &[On]) -> impl Iterator<Item = Step> {
    conditions.iter().map(|on| Step::Filter(on.condition))
}

fn nullable(rows: &Rows) -> Vec<Term> {
    rows.columns.iter().map(|&id| id.into()).collect()
}

impl<'a> Decoder<'_, 'a> {
    pub(super) fn join(&mut self, node: &'a Json) -> Result<Relation> {
        let mut left = self.input(node)?;
        let kind = node["join_type"].as_str().unwrap_or("INNER");
        let (mut right, on) = self.right_side(node, &mut left, kind == "RIGHT")?;
        let is_asof = text(node, "type") == "LOGICAL_ASOF_JOIN";
        let span = on.iter().find_map(|on| self.planner.exprs[on.condition.test].span.clone());
        if self.is_across(&left) && right.has_request {
            return Err(Error::refused(
                "the query reads the request table twice, so its answer would depend on the batch",
            )
            .at(span)
            .help(ACROSS[0])
            .help(ACROSS[1]));
        }
        let (outer_has_request, inner_has_request) = match kind {
            "RIGHT" => (right.has_request, left.has_request),
            _ => (left.has_request, right.has_request),
        };
        let keeps_unmatched = (inner_has_request && (kind != "INNER" || is_asof))
            || (kind == "FULL" && outer_has_request);
        if keeps_unmatched && self.owners.is_none() {
            return Err(Error::refused("this join or subquery tells which static rows no request matches, so its answer would depend on the batch")
                .at(span)
                .help("if those rows are not wanted, start from the request table, with an inner or a LEFT JOIN"));
        }
        let has_request = left.has_request || right.has_request;
        let many =
            if left.shape.max(right.shape) == Shape::Many { Shape::Many } else { Shape::Map };
        let mut columns = project(&left.columns, node, "left_projection_map")?;
        right.columns = project(&right.columns, node, "right_projection_map")?;

        let (steps, shape) = match kind {
            "INNER" | "LEFT" if is_asof => {
                let nearest = self.nearest(right.take_rows(), &on)?;
                let (rows, shape) = match kind {
                    "INNER" => (nearest, Shape::Filter),
                    _ => (self.planner.optional(nearest, Take::First).0, Shape::Map),
                };
                columns.extend(nullable(&rows));
                ([left.steps, rows.steps].concat(), left.shape.max(shape))
            }
            "INNER" => {
                let drops = if on.is_empty() && text(node, "type") == "LOGICAL_CROSS_PRODUCT" {
                    Shape::Map
                } else {
                    Shape::Filter
                };
                // An uncorrelated scalar subquery comes as a cross product too.
                let is_subquery = |term: &Term| Term {
                    is_nullable: term.is_nullable || !right.has_request,
                    ..*term
                };
                columns.extend(right.columns.iter().map(is_subquery));
                let shape = left.shape.max(right.shape).max(drops);
                let is_lateral = text(node, "type") == "LOGICAL_DELIM_JOIN";
                let (mut steps, later) = match right.has_request && !left.has_request && !is_lateral
                {
                    true => (right.steps, left.steps),
                    false => (left.steps, right.steps),
                };
                steps.extend(later.into_iter().chain(filters(&on)));
                (steps, shape)
            }
            "LEFT" | "SINGLE" => {
                right.steps.extend(filters(&on));
                let is_lookup = |step: &Step| matches!(step, Step::Scan(scan) if scan.origin == Origin::Partitions);
                let (take, shape) = match kind {
                    "LEFT" if !right.has_request && right.steps.iter().any(is_lookup) => {
                        (Take::First, left.shape)
                    }
                    "LEFT" => (Take::EachOrNull, left.shape.max(many)),
                    _ => (Take::Only, left.shape),
                };
                let (rows, _) = self.planner.optional(right.take_rows(), take);
                columns.extend(nullable(&rows));
                left.steps.extend(rows.steps);
                (left.steps, shape)
            }
            "RIGHT" if !is_asof && text(node, "type") != "LOGICAL_DELIM_JOIN" => {
                left.steps.extend(filters(&on));
                left.columns = columns;
                let (rows, _) = self.planner.optional(left.take_rows(), Take::EachOrNull);
                columns = [nullable(&rows), right.columns].concat();
                right.steps.extend(rows.steps);
                (right.steps, right.shape.max(many))
            }
            "FULL" if !is_asof && text(node, "type") != "LOGICAL_DELIM_JOIN" => {
                right.steps.extend(filters(&on));
                let (matches, _) = self.planner.optional(right.take_rows(), Take::EachOrNull);
                let kept = columns.iter().map(|term| term.id).chain(matches.columns).collect();
                let kept = Rows { steps: [left.steps, matches.steps].concat(), columns: kept };
                let unmatched = self.unmatched_right(node)?;
                let rows = self.planner.union(vec![kept, unmatched]);
                columns = nullable(&rows);
                (rows.steps, Shape::Many)
            }
            "SEMI" | "ANTI" => {
                right.steps.extend(filters(&on));
                let found = self.exists(&mut left.steps, right.steps);
                let keeps =
                    if kind == "SEMI" { found } else { self.planner.test(Op::Not, &[found]) };
                left.steps.push(Step::filter(keeps));
                (left.steps, left.shape.max(Shape::Filter))
            }
            "MARK" => {
                columns.push(self.mark(node, &mut left, right, &on)?.into());
                (left.steps, left.shape)
            }
            other => return Err(unsupported(&format!("this {other} JOIN")).at(span)),
        };
        Ok(Relation { steps, columns, shape, has_request })
    }

    /// The rows that a FULL JOIN adds to a LEFT JOIN's.
    fn unmatched_right(&mut self, node: &'a Json) -> Result<Rows> {
        let mut left = self.input(node)?;
        let (mut right, on) = self.right_side(node, &mut left, true)?;
        left.steps.extend(filters(&on));
        let found = self.exists(&mut right.steps, left.steps);
        right.steps.push(Step::filter(self.planner.test(Op::Not, &[found])));
        let mut columns = project(&left.columns, node, "left_projection_map")?;
        for column in &mut columns {
            *column = self.null(&self.planner.exprs[column.id].ty.clone());
        }
        columns.extend(project(&right.columns, node, "right_projection_map")?);
        Ok(Rows { steps: right.steps, columns: columns.iter().map(|term| term.id).collect() })
    }

    /// The right side is to be run for each row of the left, unless `is_outer`.
    fn right_side(
        &mut self,
        node: &'a Json,
        left: &mut Relation,
        is_outer: bool,
    ) -> Result<(Relation, Vec<On>)> {
        if node["delim_flipped"] == true {
            return Err(unknown("a correlated subquery"));
        }
        let depth = self.outer.len();
        if text(node, "type") == "LOGICAL_DELIM_JOIN" {
            let outer = self.terms(items(node, "duplicate_eliminated_columns"), &left.columns)?;
            self.outer.push(outer);
        }
        let mut right = self.relation(child(node, 1)?)?;
        let is_sought = right.has_request && node["join_type"] == "LEFT";
        if self.owners.is_some() && left.has_request | is_sought | !self.outer.is_empty() {
            // An IN also looks for NULLs, among the rows that are not equal.
            let kinds = ["COMPARE_NOT_DISTINCT_FROM", "COMPARE_EQUAL"];
            let kinds = &kinds[..if node["join_type"] == "MARK" { 1 } else { 2 }];
            let mut pairs = Vec::new();
            for on in items(node, "conditions")
                .iter()
                .filter(|on| kinds.contains(&text(on, "comparison")))
            {
                let a = self.term(&on["left"], &left.columns)?.id;
                let b = self.term(&on["right"], &right.columns)?.id;
                pairs.push(if is_outer { [b, a] } else { [a, b] });
            }
            let (outer, inner) = if is_outer { (&right, &mut *left) } else { (&*left, &mut right) };
            self.prepare_inner(&outer.steps, inner, &pairs);
        }
        self.outer.truncate(depth);

        let both = [&left.columns[..], &right.columns[..]].concat();
        let (mut on, mut residuals) = (Vec::new(), Vec::from_iter(node.get("condition")));
        for condition in items(node, "conditions") {
            let kind = text(condition, "comparison");
            if kind == "INVALID" {
                residuals.push(&condition["left"]);
                continue;
            }
            let a = self.term(&condition["left"], &left.columns)?.id;
            let b = self.term(&condition["right"], &right.columns)?.id;
            let span = self.span(&condition["right"]).or_else(|| self.span(&condition["left"]));
            let test = self.compared(kind, a, b, span)?;
            if self.planner.exprs.value_of(test) != Some(&Value::Bool(true)) {
                let sides = comparison(kind).map(|cmp| (a, b, cmp));
                on.push(On { condition: Condition { test, is_join_key: true }, sides });
            }
        }
        for residual in residuals {
            let residual = self.term(residual, &both)?.id;
            on.extend(
                self.planner.exprs.conjuncts(residual).into_iter().map(|test| On {
                    condition: Condition { test, is_join_key: false },
                    sides: None,
                }),
            );
        }
        Ok((right, on))
    }

    /// Adds to `steps` what finds out whether `inner` gives a row, and gives the answer.
    pub(super) fn exists(&mut self, steps: &mut Vec<Step>, inner: Vec<Step>) -> ExprId {
        let (added, found) = self.planner.exists(inner);
        steps.extend(added);
        found
    }

    /// The one row that an ASOF join matches, if any.
    fn nearest(&mut self, mut rows: Rows, on: &[On]) -> Result<Rows> {
        let mut comparisons = on.iter().filter_map(|on| on.sides);
        let inequality = comparisons.find(|(.., cmp)| !matches!(cmp, Cmp::Eq | Cmp::Ne));
        let (_, key, cmp) = inequality.ok_or_else(|| unknown("an ASOF JOIN"))?;
        let is_descending = matches!(cmp, Cmp::Gt | Cmp::Ge);
        let order = SortKey { is_descending, ..SortKey::ascending(self.planner.sortable(key)?) };
        for step in &mut rows.steps {
            if let Step::Scan(scan) = step {
                let exprs = &self.planner.exprs;
                let sides = on.iter().filter(|on| on.sides.is_none_or(|(.., cmp)| cmp != Cmp::Ne));
                let sides = sides.filter(|on| on.condition.is_join_key).filter_map(|on| {
                    let operands = exprs[on.condition.test].args.iter();
                    operands.copied().rfind(|&operand| exprs.is_of(operand, scan.binder))
                });
                scan.asof = sides.collect();
            }
        }
        rows.steps.extend(filters(on));
        let mut rows = self.planner.sort(rows, vec![order], 0, Some(1));
        rows.columns.pop();
        Ok(rows)
    }

    /// `IN`, `ANY` or `EXISTS`: true if a row meets the conditions, and else NULL if one might.
    fn mark(
        &mut self,
        node: &'a Json,
        left: &mut Relation,
        mut right: Relation,
        on: &[On],
    ) -> Result<ExprId> {
        right.steps.extend(filters(on));
        let found = self.exists(&mut left.steps, right.steps);
        let compared = on.iter().filter(|on| on.sides.is_some()).count();
        if on.iter().any(|on| !on.condition.is_join_key) {
            return Err(unknown("an IN subquery"));
        }
        let is_unequal_row = |(a, _, cmp): (ExprId, ExprId, Cmp)| {
            cmp == Cmp::Ne && matches!(self.planner.exprs[a].ty, Type::Struct(_))
        };
        if on.iter().filter_map(|on| on.sides).any(is_unequal_row) {
            return Err(unsupported("`<> ANY` or `= ALL` of several columns").help(
                "write it with EXISTS, in training too, and compare the columns one by one",
            ));
        }
        if compared == 0 {
            return Ok(found);
        }
        // One search for each side's NULLs, so that a single comparison needs no scan.
        let mut doubts = Vec::new();
        for is_left in [true, false] {
            let (mut right, on) = self.right_side(node, left, false)?;
            let mut nulls = Vec::new();
            let mut possible = Vec::new();
            for On { condition, sides } in on {
                let Some((a, b, _)) = sides else {
                    right.steps.push(Step::Filter(condition));
                    continue;
                };
                nulls.push(self.planner.test(Op::IsNull, &[if is_left { a } else { b }]));
                let yes = self.planner.exprs.boolean(true);
                possible
                    .push(Step::filter(self.planner.test(Op::Coalesce, &[condition.test, yes])));
            }
            let has_null = self.planner.test(Op::Or, &nulls);
            if compared > 1 || !is_left {
                right.steps.push(Step::filter(has_null));
            }
            if compared > 1 {
                right.steps.extend(possible);
            }
            let exists = self.exists(&mut left.steps, right.steps);
            doubts.push(if is_left {
                self.planner.test(Op::And, &[has_null, exists])
            } else {
                exists
            });
        }
        let doubt = self.planner.test(Op::Or, &doubts);
        let unknown = self.null(&Type::Boolean).id;
        let unknown = self.planner.test(Op::And, &[doubt, unknown]);
        Ok(self.planner.test(Op::Or, &[found, unknown]))
    }

    /// EXCEPT and INTERSECT.
    pub(super) fn set_difference(&mut self, node: &'a Json) -> Result<Relation> {
        let (mut left, mut right) = (self.input(node)?, self.relation(child(node, 1)?)?);
        let name = text(node, "type").trim_start_matches("LOGICAL_");
        if self.is_across(&left) || self.is_across(&right) {
            return Err(super::across_requests(name));
        }
        let columns: Vec<ExprId> = left.columns.iter().map(|term| term.id).collect();
        let mut shape = self.shape_of_groups(&left, &columns).max(Shape::Filter);
        let mut rows = if node["setop_all"] == true {
            // The n-th of some equal rows then matches the n-th on the other side.
            let (numbered, own) = (self.numbered(right.take_rows()), right.shape);
            (right, shape) = (right.with(numbered, own.max(Shape::Many)), Shape::Many);
            self.numbered(left.take_rows())
        } else {
            self.planner.group(left.take_rows(), Vec::new())
        };
        let pairs = rows.columns.iter().zip(&right.columns).map(|(&a, b)| [a, b.id]);
        let pairs: Vec<_> = pairs.collect();
        self.prepare_inner(&rows.steps, &mut right, &pairs);
        for (&a, b) in rows.columns.iter().zip(&right.columns) {
            right.steps.push(Step::filter(self.planner.test(Op::Same, &[a, b.id])));
        }
        let found = self.exists(&mut rows.steps, right.steps);
        let keeps = if name == "INTERSECT" { found } else { self.planner.test(Op::Not, &[found]) };
        rows.steps.push(Step::filter(keeps));
        rows.columns.truncate(columns.len());
        left.has_request |= right.has_request;
        Ok(left.with(rows, shape))
    }

    /// The rows, each with its number among those that equal it.
    fn numbered(&mut self, rows: Rows) -> Rows {
        let number = Window::plain(Function::RowNumber, rows.columns.clone(), Vec::new());
        let kept = self.planner.keep(rows, vec![number]);
        self.place(kept)
    }
}
