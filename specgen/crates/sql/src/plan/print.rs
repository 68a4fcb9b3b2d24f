//! The relational IR as text: all of a plan's logic, and nothing of its data.
//!
//! Equal logic gives equal text, so binders and shared expressions are numbered as they appear, and
//! a static's columns go by name. What a rewrite has left to DuckDB, such as the filter on an
//! indexed table, is data by then.

use std::collections::{HashMap, HashSet};

use specgen_ir::sql::{Ident, Quoted, literal};
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
use specgen_runtime::__v1::hash::digest::md5_number;

use super::{Aggregate, Binder, Condition, ExprId, Exprs, FOUND, Index, Key, Matches, Op, Origin};
use super::{Bound, COUNT, Window};
use super::{MEMBERS, ROW_ID, Rows, Scan, SortKey, Step, Take};
use crate::functions::{BindData, Offsets};
use crate::model::Embedded;

pub fn print(exprs: &Exprs, rows: &Rows, inputs: &[Column]) -> String {
    // The first pass is only to find what is used twice.
    let shared = Printer::run(exprs, rows, inputs, HashSet::new()).shared;
    Printer::run(exprs, rows, inputs, shared).text
}

struct Printer<'a> {
    exprs: &'a Exprs,
    text: String,
    depth: usize,
    seen: HashSet<ExprId>,
    shared: HashSet<ExprId>,
    /// The number of each shared expression that has its line.
    numbers: HashMap<ExprId, usize>,
    binders: HashMap<Binder, usize>,
    /// For the binders whose columns have names.
    columns: HashMap<Binder, Vec<String>>,
}

impl<'a> Printer<'a> {
    fn run(exprs: &'a Exprs, rows: &Rows, inputs: &[Column], shared: HashSet<ExprId>) -> Self {
        let (text, depth, seen, numbers, binders, columns) = Default::default();
        let mut printer = Self { exprs, text, depth, seen, shared, numbers, binders, columns };
        printer.name_columns(Binder::REQUEST, inputs.iter().map(|input| &input.name));
        let inputs = inputs.iter().map(|Column { name, ty, nullable }| {
            format!("{} {ty}{}", word(name), if *nullable { "" } else { " NOT NULL" })
        });
        printer.line(&format!("request ({})", Vec::from_iter(inputs).join(", ")));
        printer.rows(rows);
        printer
    }

    fn line(&mut self, line: &str) {
        self.text.extend([&"  ".repeat(self.depth), line, "\n"]);
    }

    fn block(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.line(head);
        self.depth += 1;
        body(self);
        self.depth -= 1;
    }

    /// A line of a word and expressions.
    fn clause(&mut self, head: &str, ids: &[ExprId]) {
        let line = format!("{head} {}", self.list(ids));
        self.line(line.trim_end());
    }

    fn binder(&mut self, binder: Binder) -> String {
        if binder == Binder::REQUEST {
            return "request".into();
        }
        let next = self.binders.len() + 1;
        format!("t{}", self.binders.entry(binder).or_insert(next))
    }

    fn name_columns<'n>(&mut self, binder: Binder, names: impl Iterator<Item = &'n String>) {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        let names =
            names.map(|name| match counts.entry(name).and_modify(|n| *n += 1).or_insert(1) {
                1 => word(name),
                count => format!("{}#{count}", word(name)),
            });
        self.columns.insert(binder, names.collect());
    }

    fn rows(&mut self, Rows { steps, columns }: &Rows) {
        steps.iter().for_each(|step| self.step(step));
        self.clause("give", columns);
    }

    fn step(&mut self, step: &Step) {
        let name = step.binder().map(|binder| self.binder(binder)).unwrap_or_default();
        match step {
            Step::Compute(named) => {
                for (name, id) in named {
                    self.clause(&format!("compute {} =", word(name)), &[*id]);
                }
            }
            Step::Filter(condition) => self.condition(*condition),
            Step::Scan(scan) => self.scan(&name, scan),
            Step::Unnest { binder: _, lists } => self.clause(&format!("{name} = unnest"), lists),
            Step::Range { binder: _, first, last } => {
                self.clause(&format!("{name} = range"), &[*first, *last]);
            }
            Step::Union { binder: _, branches } => self.block(&format!("{name} = union"), |p| {
                branches.iter().for_each(|rows| p.block("branch", |p| p.rows(rows)));
            }),
            Step::Optional { binder: _, rows, take } => {
                self.block(&format!("{name} = optional, {}", taking(*take)), |p| p.rows(rows));
            }
            Step::Keep { binder: _, rows, windows } | Step::Stream { binder: _, rows, windows } => {
                let verb = if matches!(step, Step::Keep { .. }) { "keep" } else { "stream" };
                self.block(&format!("{name} = {verb}"), |p| {
                    p.rows(rows);
                    windows.iter().for_each(|window| p.window(window));
                });
            }
            Step::Group { binder: _, keys, aggregates, by_arrival } => {
                let order = if *by_arrival { ", by arrival" } else { "" };
                self.block(&format!("{name} = group{order}"), |p| {
                    p.rows(keys);
                    aggregates.iter().for_each(|aggregate| p.aggregate(aggregate));
                });
            }
            Step::Sort { binder: _, rows, order, offset, limit } => {
                let limit = limit.map(|limit| format!(", limit {limit}")).unwrap_or_default();
                self.block(&format!("{name} = sort, offset {offset}{limit}"), |p| {
                    p.rows(rows);
                    p.order(order);
                });
            }
        }
    }

    fn condition(&mut self, Condition { test, is_join_key }: Condition) {
        self.clause(if is_join_key { "on" } else { "where" }, &[test]);
    }

    fn scan(&mut self, name: &str, scan: &Scan) {
        let Scan {
            binder,
            source,
            take,
            conditions,
            order,
            span: _,
            index,
            origin,
            asof,
            unique: _,
        } = scan;
        self.name_columns(*binder, source.columns.iter());
        let origin = match origin {
            Origin::Static => "static",
            Origin::Fitted => "fitted",
            Origin::Partitions => "partitions",
        };
        self.block(&format!("{name} = {origin} {}, {}", word(&source.name), taking(*take)), |p| {
            index.iter().for_each(|index| p.index(index));
            conditions.iter().for_each(|condition| p.condition(*condition));
            p.order(order);
            if !asof.is_empty() {
                p.clause("asof", asof);
            }
        });
    }

    fn index(&mut self, index: &Index) {
        let (kind, nearest) = match index.matches {
            Matches::One => ("unique", None),
            Matches::Nearest { key, cmp } => ("nearest", Some((key, cmp.sql()))),
            Matches::Many { example: _ } => ("many", None),
        };
        self.block(&format!("index {kind}"), |p| {
            let keys = index.keys.iter().map(|&key| (key, "="));
            for (Key { probe, stored, matches_null }, cmp) in keys.chain(nearest) {
                let [probe, stored] = [probe, stored].map(|id| p.list(&[id]));
                let nulls = if matches_null { ", or both NULL" } else { "" };
                p.line(&format!("key {probe} {cmp} {stored}{nulls}"));
            }
        });
    }

    fn order(&mut self, order: &[SortKey]) {
        for &SortKey { key, is_descending, nulls_first } in order {
            self.clause(&format!("order {}:", ordering(is_descending, nulls_first)), &[key]);
        }
    }

    fn aggregate(&mut self, aggregate: &Aggregate) {
        let Aggregate { name, data, args, ty, is_distinct, filter, order, span: _ } = aggregate;
        let distinct = if *is_distinct { "DISTINCT " } else { "" };
        let head = format!("aggregate {}({distinct}{})::{ty}", callee(name, data), self.list(args));
        self.block(&head, |p| {
            filter.iter().for_each(|&test| p.clause("where", &[test]));
            p.order(order);
        });
    }

    fn window(&mut self, window: &Window) {
        let Window { function: _, call, partitions, order, frame, ignores_nulls, most, digest: _ } =
            window;
        let nulls = if *ignores_nulls { ", ignoring NULLs" } else { "" };
        let most = most.map(|most| format!(", up to {most}")).unwrap_or_default();
        self.block(&format!("window{nulls}{most}"), |p| {
            p.aggregate(call);
            p.clause("partition", partitions);
            p.order(order);
            for (head, bound) in [("from", frame.start), ("to", frame.end)] {
                match bound {
                    Bound::Unbounded => {}
                    Bound::Peers => p.line(&format!("{head} peers")),
                    Bound::Offset { unit, offset, is_following } => {
                        let side = if is_following { "following" } else { "preceding" };
                        p.clause(&format!("{head} {unit:?} {side}"), &[offset]);
                    }
                }
            }
            let dropped =
                [(frame.drops_row, "without the row"), (frame.drops_ties, "without ties")];
            dropped.iter().filter(|(is_dropped, _)| *is_dropped).for_each(|(_, line)| p.line(line));
        });
    }

    fn list(&mut self, ids: &[ExprId]) -> String {
        let mut out = String::new();
        self.join(ids, ", ", &mut out);
        out
    }

    fn join(&mut self, ids: &[ExprId], separator: &str, out: &mut String) {
        for (at, &id) in ids.iter().enumerate() {
            out.push_str(if at == 0 { "" } else { separator });
            self.expr(id, out);
        }
    }

    /// A shared expression gets a line of its own, before the first line that uses it.
    fn expr(&mut self, id: ExprId, out: &mut String) {
        let expr = &self.exprs[id];
        let is_short = expr.args.is_empty() && !matches!(expr.op, Op::Constant(Value::List(_)));
        if let Some(number) = self.numbers.get(&id) {
            out.push_str(&format!("${number}"));
        } else if !is_short && !self.seen.insert(id) {
            self.shared.insert(id);
        } else if self.shared.contains(&id) {
            let mut definition = String::new();
            self.node(id, &mut definition);
            let number = self.numbers.len() + 1;
            self.numbers.insert(id, number);
            self.line(&format!("${number} = {definition}"));
            out.push_str(&format!("${number}"));
        } else {
            self.node(id, out);
        }
    }

    fn node(&mut self, id: ExprId, out: &mut String) {
        let exprs = self.exprs;
        let (args, ty) = (&exprs[id].args, &exprs[id].ty);
        let (head, separator): (String, String) = match &exprs[id].op {
            Op::Column(binder, at) => return out.push_str(&self.column(*binder, *at, ty)),
            Op::Slot { number, field } => {
                return out.push_str(&format!("slot {number}.{field}::{ty}"));
            }
            Op::Constant(value) => return out.push_str(&literal(ty, value)),
            Op::Compare(cmp) => (String::new(), format!(" {} ", cmp.sql())),
            Op::Same => (String::new(), " IS NOT DISTINCT FROM ".into()),
            Op::And => (String::new(), " AND ".into()),
            Op::Or => (String::new(), " OR ".into()),
            Op::Cast { is_try: false } => ("CAST".into(), ", ".into()),
            Op::Cast { is_try: true } => ("TRY_CAST".into(), ", ".into()),
            Op::Member(at) => {
                (format!("MEMBER[{}]", self.column(Binder::REQUEST, *at, ty)), ", ".into())
            }
            Op::At => ("AT".into(), ", ".into()),
            Op::Seek { is_last } => (if *is_last { "LAST" } else { "FIRST" }.into(), ", ".into()),
            Op::Not => ("NOT".into(), ", ".into()),
            Op::IsNull => ("IS_NULL".into(), ", ".into()),
            Op::In => ("IN".into(), ", ".into()),
            Op::Case => ("CASE".into(), ", ".into()),
            Op::Coalesce => ("COALESCE".into(), ", ".into()),
            Op::Try => ("TRY".into(), ", ".into()),
            Op::Call { name, data } => (callee(name, data), ", ".into()),
            Op::Embedded(embedded) => (model(embedded), ", ".into()),
            Op::Lambda { binder, params } => {
                let params =
                    params.iter().map(|ty| ty.as_ref().map_or("_".into(), Type::to_string));
                let params = Vec::from_iter(params).join(", ");
                (format!("LAMBDA[{}: {params}]", self.binder(*binder)), ", ".into())
            }
        };
        out.extend([&head, "("]);
        self.join(args, &separator, out);
        out.push(')');
        if !head.is_empty() || *ty != Type::Boolean {
            out.push_str(&format!("::{ty}"));
        }
    }

    fn column(&mut self, binder: Binder, at: usize, ty: &Type) -> String {
        let owner = self.binder(binder);
        match (at, self.columns.get(&binder).and_then(|names| names.get(at))) {
            (FOUND, _) => format!("FOUND({owner})"),
            (COUNT, _) => format!("COUNT({owner})"),
            (MEMBERS, _) => format!("MEMBERS({owner})"),
            (ROW_ID, _) => format!("ROW_ID({owner})"),
            (_, Some(name)) if binder == Binder::REQUEST => format!("{owner}.{name}"),
            (_, Some(name)) => format!("{owner}.{name}::{ty}"),
            (_, None) => format!("{owner}.{at}::{ty}"),
        }
    }
}

/// A name, in quotes unless it could be nothing else.
fn word(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { name.into() } else { Ident(name).to_string() }
}

fn callee(name: &str, data: &BindData) -> String {
    let data = match data {
        BindData::None => return word(name),
        BindData::TryCast => "try".into(),
        BindData::Decimal { checks_overflow: true } => "checked".into(),
        BindData::Decimal { checks_overflow: false } => "unchecked".into(),
        BindData::Order { is_descending, nulls_first } => ordering(*is_descending, *nulls_first),
        BindData::Fields(places) => format!("fields {places:?}"),
        BindData::Separator(text) => format!("separator {}", Quoted(text)),
        BindData::Quantiles { shares, is_descending } => {
            let shares = Vec::from_iter(shares.iter().map(|(ty, share)| literal(ty, share)));
            format!("{}{}", shares.join(", "), if *is_descending { ", descending" } else { "" })
        }
        BindData::Aggregate { name, data } => format!("of {}", callee(name, data)),
        BindData::Zone(Offsets { changes, offsets }) => {
            let lists = [changes, offsets].map(|list| literal(&Type::list(Type::BIGINT), list));
            format!("offsets {}", digest(&lists.concat()))
        }
        BindData::Zones(table) => format!("zones {}", digest(&format!("{table:?}"))),
        BindData::Opaque(data) => format!("data {}", digest(data)),
    };
    format!("{}[{data}]", word(name))
}

/// Stands for what is too long to show.
fn digest(text: &str) -> String {
    format!("{:032x}", md5_number(text.as_bytes()))
}

fn ordering(is_descending: bool, nulls_first: bool) -> String {
    let direction = if is_descending { "descending" } else { "ascending" };
    format!("{direction}, NULLs {}", if nulls_first { "first" } else { "last" })
}

fn taking(take: Take) -> &'static str {
    match take {
        Take::Each => "each",
        Take::EachOrNull => "each or NULL",
        Take::Only => "the only",
        Take::First => "the first",
        Take::Any => "any",
    }
}

/// Trees are the query's own text. A matrix and points are a table's data.
fn model(embedded: &Embedded) -> String {
    match embedded {
        Embedded::Trees { forest, bits, nan_is_null } => {
            let digest = digest(&format!("{:?}", forest.0.kind));
            format!("TREES[{digest}, bits {bits}, NaN is NULL {nan_is_null}]")
        }
        Embedded::IsFinite(count) => format!("IS_FINITE[{count}]"),
        Embedded::Product(matrix) => format!("PRODUCT[{}]", matrix.0.name),
        Embedded::Candidates(points) => format!("CANDIDATES[{}]", points.0.name),
    }
}

#[cfg(test)]
mod tests {
    use specgen_ir::Cmp;

    use super::*;
    use crate::plan::StaticRows;

    fn inputs() -> [Column; 1] {
        [Column { name: "x".into(), ty: Type::Double, nullable: true }]
    }

    fn join(binder: Binder, columns: [&str; 2]) -> String {
        let mut exprs = Exprs::default();
        let at = columns.iter().position(|name| *name == "k").unwrap();
        let [key, value] = [at, 1 - at].map(|at| exprs.column(binder, at, &Type::Double));
        let x = exprs.column(Binder::REQUEST, 0, &Type::Double);
        let test = exprs.intern(Op::Compare(Cmp::Eq), vec![x, key], Type::Boolean, None);
        let zero = exprs.constant(&Type::Double, Value::Double(-0.0));
        let or_zero = exprs.intern(Op::Coalesce, vec![value, zero], Type::Double, None);
        let (sql, columns) = (columns.join(", "), columns.map(String::from).into());
        let scan = Scan::new(binder, StaticRows { name: "stats".into(), columns, sql }, None);
        let steps = vec![Step::Scan(Box::new(scan)), Step::filter(test)];
        print(&exprs, &Rows { steps, columns: vec![or_zero, or_zero] }, &inputs())
    }

    #[test]
    fn the_text_has_no_binder_numbers_or_positions() {
        let expected = "request (x DOUBLE)\n\
            t1 = static stats, each\n\
            where (request.x = t1.k::DOUBLE)\n\
            $1 = COALESCE(t1.v::DOUBLE, '-0.0'::DOUBLE)::DOUBLE\n\
            give $1, $1\n";
        assert_eq!(join(Binder(1), ["k", "v"]), expected);
        assert_eq!(join(Binder(7), ["v", "k"]), expected);
    }

    #[test]
    fn a_shared_expression_is_printed_once() {
        let mut exprs = Exprs::default();
        let x = exprs.column(Binder::REQUEST, 0, &Type::Double);
        let doubled = |id, _| exprs.intern(Op::Coalesce, vec![id, id], Type::Double, None);
        let rows = Rows { steps: Vec::new(), columns: vec![(0..100).fold(x, doubled)] };
        assert_eq!(print(&exprs, &rows, &inputs()).matches("COALESCE").count(), 100);
    }
}
