//! The stages that read a request's rows a second time: joins and subqueries.

use specgen_ir::types::Type;

use super::{Field, Maker, Relation, Role, leading, listed};
use crate::generate::tree::Node;

/// The most rows that a join may give a request.
const MOST_ROWS: usize = 150;

fn of(table: &str, names: &[String]) -> Vec<String> {
    names.iter().map(|name| format!("{table}.{name}")).collect()
}

impl Maker<'_> {
    /// An earlier relation, perhaps after a stage of its own.
    fn other(&mut self) -> Relation {
        let at = self.below(self.earlier.len());
        let other = self.earlier[at].clone();
        match self.below(10) {
            0..=2 => self.grouped(&other, true),
            3 | 4 => self.windowed(other),
            _ => other,
        }
    }

    /// The tests that two keys are the same.
    fn ties(&mut self, left: &[String], right: &[String]) -> Vec<String> {
        let left = self.by(left);
        let tie =
            |(left, right): (String, &String)| match self.pick(&["=", "=", "IS NOT DISTINCT FROM"])
            {
                operator if self.chance(50) => format!("({left} {operator} {right})"),
                operator => format!("({right} {operator} {left})"),
            };
        left.into_iter().zip(right).map(tie).collect()
    }

    /// What ties the rows of `b` to those of `a`, and the most pairs that it leaves.
    fn condition(&mut self, a: &Relation, b: &Relation) -> (String, usize) {
        let mut tests = self.ties(&of("a", &a.keys), &of("b", &b.keys));
        let mut most = a.most * b.most;
        if most > MOST_ROWS || self.chance(25) {
            tests.push(self.pick(&["a.n = b.n", "a.n = b.n + 1", "a.n + 2 = b.n"]).into());
            most = a.most;
        } else if let Some(left) = self.field(a, |_| true).filter(|_| self.chance(50))
            && let Some(right) = self.field(b, |field| field.ty == left.ty)
        {
            let operator = self.pick(&["=", "=", "IS NOT DISTINCT FROM", "<", ">=", "<>"]);
            tests.push(format!("(a.{} {operator} b.{})", left.sql, right.sql));
        } else if tests.is_empty() || self.chance(50) {
            tests
                .push(self.pick(&["a.n > b.n", "a.n % 3 = b.n % 3", "(a.n + b.n) % 3 > 0"]).into());
        }
        (tests.join(" AND "), most)
    }

    pub(super) fn joined(&mut self, a: Relation) -> Relation {
        let b = self.other();
        let Some(span) = a.span.checked_mul(b.span + 1).filter(|&span| span < 1 << 50) else {
            return self.with_subquery(a);
        };
        #[rustfmt::skip]
        let kind = self.pick(&[
            "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "FULL", "SEMI", "ANTI", "ASOF", "ASOF LEFT", ",",
            "LATERAL",
        ]);
        let (on, mut most) = self.condition(&a, &b);
        let is_using = a.keys == b.keys && !a.keys.is_empty() && a.most * b.most <= MOST_ROWS;
        let is_using = is_using && !matches!(kind, "," | "LATERAL") && self.chance(30);
        let join = match kind {
            "," => format!(", $ AS b WHERE {on}"),
            "LATERAL" => {
                let order = listed(" ORDER BY ", &self.order(&b, true));
                let (join, limit) = (self.pick(&["", " LEFT"]), self.pick(&[1, 1, 3]));
                let rest =
                    if self.chance(60) { format!("{order} LIMIT {limit}") } else { "".into() };
                format!("{join} JOIN LATERAL (FROM $ AS b WHERE {on}{rest}) AS b ON true")
            }
            "ASOF" | "ASOF LEFT" if is_using => {
                format!(" {kind} JOIN $ AS b USING ({}n)", leading(&a.keys))
            }
            "ASOF" | "ASOF LEFT" => {
                let mut tests = self.ties(&of("a", &a.keys), &of("b", &b.keys));
                tests.push(format!("a.n {} b.n", self.pick(&["<", "<=", ">", ">="])));
                format!(" {kind} JOIN $ AS b ON {}", tests.join(" AND "))
            }
            _ if is_using => format!(" {kind} JOIN $ AS b USING ({})", a.keys.join(", ")),
            _ => format!(" {kind} JOIN $ AS b ON {on}"),
        };
        let tables = Node::of(&format!("$ AS a{join}"), &[&a.from, &b.from]);
        if matches!(kind, "SEMI" | "ANTI") {
            return Relation { from: self.table(&Node::of("FROM $", &[&tables])), ..a };
        }
        if is_using {
            most = a.most * b.most;
        }
        let side = match kind {
            _ if self.strays() => self.pick(&["a.$", "b.$"]),
            _ if is_using => "$",
            "INNER" | "ASOF" | "," => self.pick(&["a.$", "b.$"]),
            "RIGHT" => "b.#",
            "FULL" => self.pick(&["coalesce(a.$, b.#)", "coalesce(b.#, a.$)"]),
            _ => self.pick(&["a.$", "a.$", "coalesce(b.#, a.$)"]),
        };
        let key = |(own, other): (&String, &String)| {
            format!("{} AS {own}", side.replace("b.$", "b.#").replace('$', own).replace('#', other))
        };
        let keys = leading(&a.keys.iter().zip(&b.keys).map(key).collect::<Vec<_>>());
        let mut taken: Vec<Field> = b.fields.iter().rev().take(2).cloned().collect();
        taken.iter_mut().for_each(|field| field.sql.insert_str(0, "b."));
        let template = format!(
            "SELECT {keys}coalesce(a.n, 0) * {} + coalesce(b.n, 0) AS n, a.* EXCLUDE ({}n)$ FROM $",
            b.span + 1,
            leading(&a.keys)
        );
        let query = Node::of(&template, &[&self.items(&mut taken), &tables]);
        Relation {
            from: self.table(&query),
            fields: [a.fields, taken].concat(),
            span: span + b.span + 1,
            most: most.max(a.most) + b.most,
            is_in_order: false,
            keys: a.keys,
        }
    }

    pub(super) fn with_subquery(&mut self, a: Relation) -> Relation {
        let b = self.other();
        let (on, _) = self.condition(&a, &b);
        let (own, not) = (format!("FROM {} AS b WHERE {on}", b.from), self.pick(&["", "NOT "]));
        let left = self.value(&a);
        let right = self.field(&b, |field| field.ty == left.ty);
        let (left, right) = right.map_or(("n".into(), "n".into()), |right| (left.sql, right.sql));
        let left = if left.starts_with('(') { left } else { format!("a.{left}") };
        let test = |sql: String| Field { sql, ty: Type::Boolean, role: Role::Any };
        let field = match self.below(7) {
            0 => test(format!("{not}EXISTS ({own})")),
            1 => test(format!("{left} {not}IN (SELECT {right} {own})")),
            2 => {
                let operator = self.pick(&["< ANY", ">= ALL", "<> ANY"]);
                test(format!("{left} {operator} (SELECT {right} {own})"))
            }
            3 if !a.keys.is_empty() => {
                let (mut sought, mut among) = (of("a", &a.keys), self.by(&b.keys));
                if self.chance(50) {
                    sought.push(left);
                    among.push(right);
                }
                let (sought, among, filter) = (sought.join(", "), among.join(", "), self.test(&b));
                // Another request's NULL can make a difference, for which the query is refused.
                self.has_strayed = true;
                test(format!("({sought}) {not}IN (SELECT {among} FROM {} WHERE {filter})", b.from))
            }
            4 => {
                let (value, order) = (self.value(&b), listed(" ORDER BY ", &self.order(&b, true)));
                Field { sql: format!("(SELECT {} {own}{order} LIMIT 1)", value.sql), ..value }
            }
            _ => {
                let call = self.aggregate(&b, false).field;
                Field { sql: format!("(SELECT {} {own})", call.sql), ..call }
            }
        };
        if field.ty == Type::Boolean && self.chance(40) {
            return self.extended(a, Vec::new(), &format!(" WHERE {}", field.sql));
        }
        // DuckDB plans a subquery on top of the windows of its SELECT.
        let window = self.chance(40).then(|| {
            let over = self.over(&a);
            self.window(&a, &over)
        });
        self.extended(a, window.into_iter().chain([field]).collect(), "")
    }

    /// The key as a static table's column has it.
    pub(super) fn looked_up(&mut self, a: Relation) -> Relation {
        let known: Vec<String> = (0..a.keys.len()).map(|at| format!("known_k{at}")).collect();
        let on = self.ties(&a.keys, &known).join(" AND ");
        let kind = if self.strays() { self.pick(&["LEFT", "RIGHT", "FULL"]) } else { "INNER" };
        let keys = leading(&self.keys_as(&known, &a.keys));
        let mut weight = [Field { sql: "weight".into(), ty: Type::INTEGER, role: Role::Tame }];
        let template = format!(
            "SELECT {keys}a.* EXCLUDE ({})$ FROM $ AS a {kind} JOIN known ON {on}",
            a.keys.join(", ")
        );
        let query = Node::of(&template, &[&self.items(&mut weight), &a.from]);
        Relation { from: self.table(&query), fields: [a.fields, weight.into()].concat(), ..a }
    }
}
