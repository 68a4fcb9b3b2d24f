//! Whole queries: joins, subqueries, unnesting and grouping around the expressions.

use specgen_ir::types::Type;

use super::expr::{COMPARISONS, Generator};
use super::keyed;
use super::tree::Node;
use super::trial::Trial;

#[rustfmt::skip]
const AGGREGATES: &[&str] = &[
    "count($)", "count(DISTINCT $)", "min($)", "max($)", "sum($)", "sum($)", "avg($)", "bool_or($)",
    "bool_and($)", "sum(DISTINCT $)", "count(*) FILTER ($ IS NULL)", "bit_xor($)", "median($)", "product($)",
    "quantile_disc($, 0.3)", "stddev_samp($)", "var_pop($)", "list($ ORDER BY $)", "first($ ORDER BY $ DESC)",
    "string_agg($, '-' ORDER BY $)", "arg_max($, $)",
];

/// What kind of query to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// One call on inputs and constants.
    Call,
    /// Nested expressions and a WHERE.
    Scalar,
    /// The same with joins, subqueries, unnesting and grouping.
    Relational,
    /// Windows, groupings, set operations and self-joins, with `key` or `group`.
    Window,
}

impl Generator<'_> {
    pub fn trial(mut self, kind: Kind) -> Trial {
        let query = match kind {
            Kind::Call => {
                let call = (0..20).find_map(|_| {
                    self.scope.clear();
                    self.call()
                });
                Node::of("SELECT $ FROM __THIS__", &[&call.unwrap_or_else(|| self.anything())])
            }
            Kind::Scalar => self.select(Node::text("__THIS__"), 0),
            Kind::Relational => self.relational(),
            Kind::Window => return keyed::trial(self),
        };
        let (requests, statics) = (self.data.requests, self.data.statics);
        Trial { query, requests, statics, is_one_call: kind == Kind::Call, ..Trial::default() }
    }

    fn relational(&mut self) -> Node {
        let joins = self.pick(&[1, 1, 1, 2, 3]);
        let mut query = self.select(Node::text("__THIS__"), joins);
        for level in 0..self.pick(&[0, 0, 0, 1, 1, 2]) {
            let (is_cte, joins) = (self.chance(40), self.pick(&[0, 1]));
            let from =
                if is_cte { Node::text(format!("q{level}")) } else { Node::of("($)", &[&query]) };
            let is_expanded =
                ["unnest(", "INNER JOIN"].iter().any(|part| query.to_string().contains(part));
            let outer = if level == 0 && is_expanded && self.chance(60) {
                self.grouped(&from)
            } else {
                self.select(from, joins)
            };
            query = if is_cte {
                Node::of(&format!("WITH q{level} AS ($) $"), &[&query, &outer])
            } else {
                outer
            };
        }
        query
    }

    /// A SELECT of `id` and some expressions, which are then all that is in scope.
    fn select(&mut self, from: Node, relations: usize) -> Node {
        let (mut joins, mut wanted) = (Vec::new(), Vec::new());
        for _ in 0..relations {
            if self.chance(25) {
                self.grow();
            }
            match self.data.dice.below(10) {
                0..=5 => joins.push(self.join()),
                6 => joins.extend(self.unnest()),
                _ => {
                    let subquery = self.subquery();
                    self.scope.push(subquery);
                }
            }
            wanted.extend(self.scope.last().cloned());
        }
        for _ in 0..=self.data.dice.below(if relations > 0 { 3 } else { 7 }) {
            let node = self.grow();
            wanted.extend(self.chance(30).then_some(node));
        }
        wanted.extend(self.scope.last().cloned());
        // Many predicates hold for no request, and a query without rows proves little.
        let clause = self.pick(&[" WHERE $", " WHERE $ OR id % 3 = 0", " WHERE $ OR id < 4"]);
        let filter = self.chance(25).then(|| Node::of(clause, &[&self.predicate()]));
        let items = self.name(wanted);
        Node::of(
            "SELECT id$ FROM $$$",
            &[&items, &from, &Node::any_of(joins), &Node::any_of(filter)],
        )
    }

    fn grow(&mut self) -> Node {
        let node = self.step();
        self.scope.push_mut(node).clone()
    }

    /// The items of a select list after `id`. Their names become the scope.
    fn name(&mut self, items: Vec<Node>) -> Node {
        let prefix = char::from(b'd' + self.data.dice.below(15) as u8).to_string().repeat(2);
        let name = |at: usize| format!("{prefix}{at}");
        self.sees_inputs = false;
        self.scope = items
            .iter()
            .enumerate()
            .map(|(at, item)| Node::text(name(at)).typed(item.ty()))
            .collect();
        Node::any_of(
            items
                .iter()
                .enumerate()
                .map(|(at, item)| Node::of(&format!(", $ AS {}", name(at)), &[item])),
        )
    }

    fn grouped(&mut self, from: &Node) -> Node {
        let key = self.recent(|ty| !ty.is_nested()).filter(|_| self.chance(40));
        let mut items: Vec<Node> = key.into_iter().collect();
        items.push(Node::text("count(*)").typed(&Type::BIGINT));
        for _ in 0..2 {
            let value = self.anything();
            items.extend(self.aggregate(&value));
        }
        Node::of("SELECT id$ FROM $ GROUP BY ALL", &[&self.name(items), from])
    }

    fn aggregate(&mut self, value: &Node) -> Option<Node> {
        let template = self.pick(AGGREGATES);
        let operands = vec![value; template.matches('$').count()];
        let ty = self.bound(template, &operands)?.ty;
        // The aggregate's operand cannot take its place.
        Some(Node::text(Node::of(template, &operands).to_string()).typed(&ty?))
    }

    fn key(&mut self) -> Node {
        let ty = self.data.any_type();
        if self.sees_inputs && self.chance(70) { self.variable(&ty) } else { self.anything() }
    }

    /// A new static table, a condition that ties it to the request, and its columns.
    fn related(&mut self, operators: &[&str], is_unique: bool) -> (String, Node, Vec<Node>) {
        let keys: Vec<Node> = operators.iter().map(|_| self.key()).collect();
        let mut stored = keys.clone();
        if matches!(keys[0].ty(), Type::Int(_)) && self.chance(15) {
            stored[0] =
                keys[0].clone().typed(&self.pick(&[Type::INTEGER, Type::BIGINT, Type::Double]));
        }
        let (table, columns) = self.data.table(&stored, is_unique);
        let test = |at: usize, joiner: &str| {
            Node::of(&format!("{joiner}$ {} $", operators[at]), &[&keys[at], &columns[at]])
        };
        let more = Node::any_of((1..keys.len()).map(|at| test(at, " AND ")));
        (table, Node::of("$$", &[&test(0, ""), &more]), columns)
    }

    fn equalities(&mut self) -> Vec<&'static str> {
        let count = self.pick(&[1, 1, 1, 2, 2, 3]);
        (0..count).map(|_| if self.chance(85) { "=" } else { "IS NOT DISTINCT FROM" }).collect()
    }

    fn join(&mut self) -> Node {
        let inequality = self.pick(&COMPARISONS[2..6]);
        let (kind, operators) = match self.data.dice.below(12) {
            0 => (self.pick(&["ASOF", "ASOF LEFT"]), vec![inequality]),
            1 => (self.pick(&["ASOF", "ASOF LEFT"]), vec!["=", inequality]),
            2 => (self.pick(&["INNER", "LEFT"]), vec![self.pick(&COMPARISONS), inequality]),
            3 => (self.pick(&["SEMI", "ANTI"]), self.equalities()),
            4 => return self.range_join(),
            _ => (self.pick(&["INNER", "LEFT", "LEFT"]), self.equalities()),
        };
        // A computed key seldom matches, so its join mostly keeps the request all the same.
        let kind = match kind {
            "INNER" if !self.sees_inputs && self.chance(70) => "LEFT",
            "ASOF" if !self.sees_inputs && self.chance(70) => "ASOF LEFT",
            _ => kind,
        };
        let is_asof = kind.starts_with("ASOF");
        let is_unique = is_asof || self.chance(70);
        let (table, condition, columns) = self.related(&operators, is_unique);
        let outer = self.scope.len();
        self.scope.extend(columns);
        let residual =
            (!is_asof && self.chance(20)).then(|| Node::of(" AND $", &[&self.predicate()]));
        if matches!(kind, "SEMI" | "ANTI") {
            self.scope.truncate(outer);
        }
        Node::of(&format!(" {kind} JOIN {table} ON $$"), &[&condition, &Node::any_of(residual)])
    }

    fn range_join(&mut self) -> Node {
        let key = self.key();
        let (table, columns) = self.data.table(&[key.clone(), key.clone()], false);
        let (kind, upper) = (self.pick(&["INNER", "LEFT"]), self.pick(&["<", "<="]));
        let template = format!(" {kind} JOIN {table} ON $ >= $ AND $ {upper} $");
        let join = Node::of(&template, &[&key, &columns[0], &key, &columns[1]]);
        self.scope.extend(columns);
        join
    }

    fn unnest(&mut self) -> Option<Node> {
        let ty =
            self.data.type_such_that(|ty| ty.element().is_some_and(|item| !item.is_nested()))?;
        let (list, name) = (self.variable(&ty), format!("u{}", self.data.dice.below(1000)));
        self.scope.push(Node::text(format!("{name}.item")).typed(ty.element()?));
        Some(Node::of(&format!(" CROSS JOIN unnest($) AS {name}(item)"), &[&list]))
    }

    fn subquery(&mut self) -> Node {
        let operators =
            if self.chance(80) { self.equalities() } else { vec![self.pick(&COMPARISONS)] };
        let is_unique = self.chance(70);
        let (table, condition, columns) = self.related(&operators, is_unique);
        let value = self.pick(&columns);
        let not = self.pick(&["", "NOT "]);
        let select = |item: &Node, is_correlated: bool| {
            let filter = Node::any_of(is_correlated.then(|| Node::of(" WHERE $", &[&condition])));
            Node::of(&format!("(SELECT $ FROM {table}$)"), &[item, &filter])
        };
        let is_correlated = self.chance(30);
        let template = match self.data.dice.below(6) {
            0 => {
                return Node::of(&format!("({not}EXISTS $)"), &[&select(&value, true)])
                    .typed(&Type::Boolean);
            }
            1 => return select(&value, true).typed(value.ty()),
            2 => {
                let item = self.aggregate(&value).unwrap_or(value);
                return select(&item, !is_correlated).typed(item.ty());
            }
            3 => format!("($ {} {} $)", self.pick(&COMPARISONS[..6]), self.pick(&["ANY", "ALL"])),
            _ => format!("($ {not}IN $)"),
        };
        let left = self.variable(value.ty());
        Node::of(&template, &[&left, &select(&value, is_correlated)]).typed(&Type::Boolean)
    }
}
