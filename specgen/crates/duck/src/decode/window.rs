//! Window functions, and the filters on their ranks.

use serde_json::Value as Json;
use specgen_ir::Cmp;
use specgen_ir::error::{Error, Result};
use specgen_ir::options::Shape;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_sql::plan::{Aggregate, Bound, FEW, Frame, Function, Gathered, Rows, Unit, Window};
use specgen_sql::plan::{repeater, several_rows};

use super::data::bind_data;
use super::expr::comparison;
use super::json::json_type;
use super::origin::Origins;
use super::owners::{column, conjuncts, numbers_outer_rows, window_name};
use super::{Decoder, Relation, Term, across_requests, child, items, text, unknown, unsupported};

/// What a later operator does with some columns.
pub(super) type Wishes = Vec<(usize, Wish)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wish {
    /// A filter lets no greater value through.
    AtMost(i64),
    /// The rows are sorted by it first.
    Ascending,
}

impl<'a> Decoder<'_, 'a> {
    pub(super) fn window(&mut self, node: &'a Json, wishes: &Wishes) -> Result<Relation> {
        let mut input = self.input(node)?;
        let calls = items(node, "expressions");
        // DuckDB numbers the outer rows of some subqueries, and we take those one at a time.
        if numbers_outer_rows(node) {
            input.columns.push(self.planner.integer(1).into());
            return Ok(input);
        }
        let is_streamed = |call: &Json| self.owners.as_ref().is_some_and(|it| it.is_streamed(call));
        let are_streamed = Vec::from_iter(calls.iter().map(is_streamed));
        if !are_streamed.contains(&true) {
            return self.within(input, &Vec::from_iter(calls), wishes);
        }
        let pick = |wanted| {
            let picked = calls.iter().zip(&are_streamed).filter(move |(_, is)| **is == wanted);
            Vec::from_iter(picked.map(|(call, _)| call))
        };
        let (width, streamed, own) = (input.columns.len(), pick(true), pick(false));
        let mut output = self.over_stream(node, input, &streamed)?;
        if !own.is_empty() {
            output = self.within(output, &own, &Vec::new())?;
        }
        let mut values = output.columns.split_off(width);
        let mut both = [values.split_off(streamed.len()), values].map(Vec::into_iter);
        output.columns.extend(are_streamed.iter().filter_map(|&is| both[usize::from(is)].next()));
        Ok(output)
    }

    /// The windows that differ, and which of them each call is. QUALIFY repeats the one that it names.
    fn windows(&mut self, calls: &[&Json], input: &Relation) -> Result<(Vec<Window>, Vec<usize>)> {
        let (mut windows, mut places) = (Vec::new(), Vec::new());
        for call in calls {
            let name = window_name(call);
            let span = self.context.window(&name, items(call, "partitions").len());
            if self.is_across(input) {
                return Err(across_requests(&format!("the window function {name}() OVER")).at(span));
            }
            let mut window =
                self.call_over(call, &input.columns).map_err(|it| it.at(span.clone()))?;
            window.call.span = span;
            places.push(windows.iter().position(|known| *known == window).unwrap_or_else(|| {
                windows.push(window);
                windows.len() - 1
            }));
        }
        Ok((windows, places))
    }

    fn over_stream(
        &mut self,
        node: &'a Json,
        mut input: Relation,
        calls: &[&Json],
    ) -> Result<Relation> {
        let (mut windows, places) = self.windows(calls, &input)?;
        let (width, shape, span) = (input.columns.len(), input.shape, windows[0].call.span.clone());
        if shape == Shape::Many {
            return Err(several_rows().at(span));
        }
        if let Some(owners) = &self.owners {
            let ctes = self.ctes.iter().map(|(&index, cte)| (index, cte.node));
            let mut origins = Origins::new(owners, ctes.collect());
            calls
                .iter()
                .zip(&places)
                .for_each(|(call, &at)| windows[at].digest = origins.window(node, call));
        }
        let Gathered { once, mut rows } = self.planner.stream(input.take_rows(), windows)?;
        if let Some(known) = self.streamed.get(&std::ptr::from_ref(node)) {
            return Ok(known.clone());
        } else if !self.can_go_first(&once) {
            return Err(Error::refused("a window over the stream cannot stand in this subquery")
                .at(span)
                .help("compute it in a CTE of its own, and have the subquery read that"));
        }
        self.first.extend(once);
        let values = rows.columns.split_off(width);
        rows.columns.extend(places.iter().map(|&at| values[at]));
        let output = input.with(rows, shape);
        self.streamed.insert(node, output.clone());
        Ok(output)
    }

    /// Windows over the request's own rows.
    fn within(
        &mut self,
        mut input: Relation,
        calls: &[&Json],
        wishes: &Wishes,
    ) -> Result<Relation> {
        let (width, (mut windows, places)) = (input.columns.len(), self.windows(calls, &input)?);
        let mut ascending = None;
        for &(column, wish) in wishes {
            let Some(&at) = column.checked_sub(width).and_then(|at| places.get(at)) else {
                continue;
            };
            let window = &mut windows[at];
            let is_rank = matches!(window.function, Function::RowNumber | Function::Rank);
            match wish {
                Wish::AtMost(most) if is_rank && !window.reads_frame() => {
                    window.most = Some(window.most.map_or(most, |known| known.min(most)));
                }
                Wish::AtMost(_) => {}
                Wish::Ascending => ascending = Some(at),
            }
        }
        let (mut rows, shape) = self.over(&mut input, windows, ascending);
        let values = rows.columns.split_off(width);
        rows.columns.extend(places.iter().map(|&at| values[at]));
        Ok(input.with(rows, shape))
    }

    /// The rows with a column for each window. They will be sorted by the one at `ascending`.
    fn over(
        &mut self,
        input: &mut Relation,
        windows: Vec<Window>,
        ascending: Option<usize>,
    ) -> (Rows, Shape) {
        // A row number over all the rows is their sort, and with a ceiling of 1, leaves one.
        let numbers_all = |window: &Window| {
            window.function == Function::RowNumber
                && !window.reads_frame()
                && self.are_steady(input, &window.partitions)
        };
        let best = windows.iter().position(|it| numbers_all(it) && matches!(it.most, Some(..=FEW)));
        let most = best.and_then(|at| windows[at].most);
        if let [window] = &windows[..]
            && numbers_all(window)
            && (matches!(most, Some(..=1)) || !input.has_request)
        {
            let rows = self.planner.sort(input.take_rows(), window.order.clone(), 0, window.most);
            return (rows, limited(input.shape, window.most));
        }
        let (kept, shape) = match best {
            _ if repeater(&input.steps).is_none() => {
                (self.planner.keep(input.take_rows(), windows), input.shape)
            }
            None => (self.planner.keep(input.take_rows(), windows), Shape::Many),
            Some(at) => {
                let is_ranked = most <= Some(1) || ascending == best;
                let kept = self.planner.keep_best(input.take_rows(), windows, at, is_ranked);
                (kept, limited(Shape::Many, most))
            }
        };
        (self.place(kept), shape)
    }

    fn call_over(&mut self, node: &Json, columns: &[Term]) -> Result<Window> {
        let name = window_name(node);
        let function = match &*name {
            _ if text(node, "type") == "WINDOW_AGGREGATE" => Function::Aggregate,
            "row_number" => Function::RowNumber,
            "rank" => Function::Rank,
            "dense_rank" => Function::DenseRank,
            "percent_rank" => Function::PercentRank,
            "cume_dist" => Function::CumeDist,
            "ntile" => Function::Ntile,
            "lead" => Function::Lead,
            "lag" => Function::Lag,
            "first_value" => Function::First,
            "last_value" => Function::Last,
            "nth_value" => Function::Nth,
            "fill" => Function::Fill,
            _ => return Err(unsupported(&format!("the window function {name}() OVER"))),
        };
        let args = self.ids(items(node, "children"), columns)?;
        let name = if name == "count" && args.is_empty() { "count_star" } else { &name };
        let filter = node.get("filters").map(|test| self.term(test, columns)).transpose()?;
        let call = Aggregate {
            data: bind_data(node).into(),
            is_distinct: node["distinct"] == true,
            filter: filter.map(|test| test.id),
            order: self.order(items(node, "arg_orders"), columns)?,
            ..Aggregate::plain(name, args, json_type(&node["return_type"]))
        };
        let (drops_row, drops_ties) = match text(node, "exclude_clause") {
            "NO_OTHER" | "" => (false, false),
            "CURRENT_ROW" => (true, false),
            "TIES" => (false, true),
            "GROUP" => (true, true),
            other => return Err(unknown(other)),
        };
        let (start, end) = (self.bound(node, "start", columns)?, self.bound(node, "end", columns)?);
        let window = Window {
            function,
            call,
            partitions: self.ids(items(node, "partitions"), columns)?,
            order: self.order(items(node, "orders"), columns)?,
            frame: Frame { start, end, drops_row, drops_ties },
            ignores_nulls: node["ignore_nulls"] == true,
            most: None,
            digest: String::new(),
        };
        if self.has_two_answers(&window) {
            return Err(Error::refused(format!(
                "DuckDB's answer to this {name}() OVER depends on whether its optimizer is on"
            ))
            .help(
                "remove the ORDER BY in its brackets, which repeats the window's, in training too",
            ));
        }
        Ok(window)
    }

    /// Where the order in a call's brackets starts the window's, the optimizer takes a short cut.
    /// That counts skipped NULLs, and the rows between a frame and a later row, in another way.
    fn has_two_answers(&self, window: &Window) -> bool {
        let [own, whole] = [&window.call.order, &window.order].map(|keys| {
            let keys = keys.iter().filter(|key| !window.partitions.contains(&key.key));
            Vec::from_iter(keys.map(|key| (key.key, key.is_descending, key.nulls_first)))
        });
        let may_end_early = matches!(window.frame.end, Bound::Offset { offset, is_following: false, .. }
            if self.planner.exprs.value_of(offset) != Some(&Value::Int(0)));
        !window.call.order.is_empty()
            && match window.function {
                Function::Lead | Function::Lag => window.ignores_nulls && whole.starts_with(&own),
                Function::Rank | Function::PercentRank => may_end_early && whole == own,
                _ => false,
            }
    }

    fn bound(&mut self, node: &Json, side: &str, columns: &[Term]) -> Result<Bound> {
        let kind = text(node, side);
        let unit = match kind.rsplit('_').next() {
            Some("PRECEDING" | "FOLLOWING") => return Ok(Bound::Unbounded),
            Some("ROWS") => Unit::Rows,
            Some("RANGE") => Unit::Range,
            Some("GROUPS") => Unit::Groups,
            _ => return Err(unknown("a frame")),
        };
        let offset = match (kind.starts_with("CURRENT_ROW"), unit) {
            (true, Unit::Rows) => self.planner.integer(0),
            (true, _) => return Ok(Bound::Peers),
            _ => self.term(&node[format!("{side}_expr")], columns)?.id,
        };
        Ok(Bound::Offset { unit, offset, is_following: kind.contains("FOLLOWING") })
    }

    /// The wishes for the input of a filter or a projection, given those on its output.
    pub(super) fn wishes_below(&mut self, node: &Json, above: &Wishes) -> Wishes {
        let (expressions, map) = (items(node, "expressions"), items(node, "projection_map"));
        let is_filter = text(node, "type") == "LOGICAL_FILTER";
        let source = |at: usize| match map {
            _ if !is_filter => column(expressions.get(at)?),
            [] => Some(at),
            _ => Some(map.get(at)?.as_u64()? as usize),
        };
        let passed = above.iter().filter_map(|&(at, wish)| Some((source(at)?, wish)));
        let tests = conjuncts(expressions.iter().filter(|_| is_filter));
        passed
            .chain(
                tests
                    .into_iter()
                    .filter_map(|test| self.ceiling(test))
                    .map(|(at, most)| (at, Wish::AtMost(most))),
            )
            .collect()
    }

    fn ceiling(&mut self, test: &Json) -> Option<(usize, i64)> {
        let (cmp, value, limit) = match (text(test, "type"), items(test, "children")) {
            ("COMPARE_BETWEEN", [value, _, high]) => (Cmp::Le, value, high),
            (kind, [a, b]) if column(a).is_some() => (comparison(kind)?, a, b),
            (kind, [a, b]) => (comparison(kind)?.flipped(), b, a),
            _ => return None,
        };
        let at = column(value).filter(|_| json_type(&value["return_type"]) == Type::BIGINT)?;
        let limit = self.term(limit, &[]).ok()?.id;
        let Value::Int(limit) = *self.planner.exprs.value_of(limit)? else { return None };
        match (cmp, i64::try_from(limit).ok()?) {
            (Cmp::Eq | Cmp::Le, limit) => Some((at, limit.max(0))),
            (Cmp::Lt, limit) => Some((at, limit.max(1) - 1)),
            _ => None,
        }
    }

    pub(super) fn input_under(&mut self, node: &'a Json, above: &Wishes) -> Result<Relation> {
        let wishes = self.wishes_below(node, above);
        self.relation_under(child(node, 0)?, &wishes)
    }
}

pub(super) fn limited(shape: Shape, limit: Option<i64>) -> Shape {
    if limit.is_some_and(|limit| limit <= 1) { Shape::Filter } else { shape.max(Shape::Filter) }
}
