//! Queries that look at a request's other rows: windows, groupings, set operations and self-joins.
//!
//! A query is a chain of stages. Each keeps the request's key, and a column `n` that no two of a
//! request's rows share. An order ends in `n` wherever ties would show, so there is one right answer.

mod aggregates;
mod events;
mod joins;
mod stages;
mod windows;

use specgen_ir::types::Type;

use self::events::Source;
use super::expr::Generator;
use super::tree::Node;
use super::trial::{Order, Trial};

/// What a column may be used for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Small numbers, whose sums are the same in any order.
    Tame,
    Any,
    /// Its last digits are open, so it is only shown.
    Rounded,
}

#[derive(Clone)]
struct Field {
    sql: String,
    ty: Type,
    role: Role,
}

/// The rows after some stages.
#[derive(Clone)]
struct Relation {
    /// What follows FROM.
    from: Node,
    keys: Vec<String>,
    /// The columns beside the key and `n`.
    fields: Vec<Field>,
    /// Above every `n`, or 0 if the rows have none.
    span: i64,
    /// The most rows that a request has.
    most: usize,
    /// Whether `n` rises with the order of the input.
    is_in_order: bool,
}

struct Maker<'a> {
    dice: Generator<'a>,
    ctes: Vec<Node>,
    /// The relations that a later stage may read again.
    earlier: Vec<Relation>,
    /// The types of the key's columns, if the query has one.
    key_types: Vec<Type>,
    /// Whether a clause is still to go by something other than the key, and whether one has.
    may_stray: bool,
    has_strayed: bool,
    names: usize,
}

pub fn trial(mut dice: Generator<'_>) -> Trial {
    dice.sees_inputs = false;
    let may_stray = dice.chance(15);
    let (ctes, earlier, key_types, has_strayed, names) = Default::default();
    let mut maker = Maker { dice, ctes, earlier, key_types, may_stray, has_strayed, names };
    let Source { mut rows, key, group } = maker.source();
    let (count, inputs) = (maker.dice.pick(&[1, 1, 1, 2, 2, 2, 3, 3, 4]), rows.fields.clone());
    let windowed = maker.below(count);
    for at in 0..count {
        rows = maker.numbered(rows);
        maker.earlier.push(rows.clone());
        rows = if at == windowed { maker.windowed(rows) } else { maker.stage(rows) };
    }
    rows.fields.retain(|field| inputs.iter().all(|it| it.sql != field.sql) || maker.chance(15));
    let (query, order) = maker.result(&rows, group.is_some());
    let Maker { dice: Generator { data, .. }, has_strayed: strays, .. } = maker;
    let (requests, statics) = (data.requests, data.statics);
    Trial { query, requests, statics, key, group, order, strays, is_one_call: false }
}

impl Maker<'_> {
    fn chance(&mut self, percent: u8) -> bool {
        self.dice.chance(percent)
    }

    fn below(&mut self, len: usize) -> usize {
        self.dice.data.dice.below(len)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.dice.pick(items)
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn result(&mut self, rows: &Relation, is_group: bool) -> (Node, Order) {
        let first = if rows.span > 0 { "n" } else { "0 AS n" };
        let keys = rows.keys.iter().filter(|_| self.chance(70));
        let names: Vec<_> = keys.chain(rows.fields.iter().map(|field| &field.sql)).collect();
        let items = Node::any_of(names.iter().map(|name| Node::text(format!(", {name}"))));
        let (order, clause) = match rows.span {
            1.. if !rows.keys.is_empty() && self.chance(25) => {
                let keys = rows.keys.iter().filter(|_| self.chance(70)).cloned().collect();
                let order = [keys, self.order(rows, true)].concat();
                (Order::Stated, listed(" ORDER BY ", &order))
            }
            1.. if is_group && rows.is_in_order => (Order::Input, String::new()),
            _ => (Order::Open, String::new()),
        };
        let mut query = Node::of(
            &format!("SELECT {first}$ FROM $$"),
            &[&items, &rows.from, &Node::text(clause)],
        );
        if let Some((first, rest)) = self.ctes.split_first() {
            let rest = Node::any_of(rest.iter().map(|cte| Node::of(",\n$", &[cte])));
            query = Node::of("WITH $$\n$", &[first, &rest, &query]);
        }
        if rows.keys.is_empty() {
            let template = self.pick(&[
                "SELECT id, q.* FROM __THIS__ AS t, LATERAL ($) AS q",
                "SELECT id, q.* FROM __THIS__ AS t LEFT JOIN LATERAL ($) AS q ON true",
                "SELECT id, (SELECT list(q ORDER BY q) FROM ($) AS q) AS all_rows FROM __THIS__ AS t",
            ]);
            query = Node::of(template, &[&query]);
        }
        (query, order)
    }

    /// What stands for a query after FROM: itself in brackets, or the name of a CTE.
    fn table(&mut self, query: &Node) -> Node {
        if self.chance(50) {
            // With a type, what it reads may take its place.
            return Node::of("($)", &[query]).typed(&Type::Null);
        }
        let (name, hint) = (self.name("q"), self.pick(&["", "", "", "MATERIALIZED "]));
        self.ctes.push(Node::of(&format!("{name} AS {hint}($)"), &[query]));
        Node::text(name).typed(&Type::Null)
    }

    /// Whether this is the one place in the query that does not go by the key.
    fn strays(&mut self) -> bool {
        let strays = self.may_stray && !self.key_types.is_empty() && self.chance(50);
        self.may_stray &= !strays;
        self.has_strayed |= strays;
        strays
    }

    /// What a clause goes by: the key, unless it strays.
    fn by(&mut self, keys: &[String]) -> Vec<String> {
        let mut keys = keys.to_vec();
        if self.strays() {
            let at = self.below(keys.len());
            let lossy: &[&str] = match self.key_types[at] {
                Type::Int(_) => &["$ % 2", "$::BOOLEAN", "TRY_CAST($ AS UTINYINT)", "nullif($, 1)"],
                Type::Double | Type::Float => &["TRY_CAST($ AS INTEGER)", "$::VARCHAR", "abs($)"],
                Type::Varchar => &["$ COLLATE NOCASE", "lower($)", "TRY_CAST($ AS INTEGER)"],
                _ => &["$ IS NULL", "$::VARCHAR < '2'"],
            };
            let form = if self.chance(50) { self.pick(lossy) } else { "1 = 1" };
            keys[at] = format!("({})", form.replace('$', &keys[at]));
        }
        keys
    }

    /// A column that is exact and of such a type, the later the likelier.
    fn field(&mut self, rows: &Relation, accepts: impl Fn(&Field) -> bool) -> Option<Field> {
        let fits = |field: &&Field| field.role != Role::Rounded && accepts(field);
        let fitting: Vec<&Field> = rows.fields.iter().filter(fits).collect();
        let count = Some(fitting.len()).filter(|&count| count > 0)?;
        Some(fitting[self.below(count).max(self.below(count))].clone())
    }

    fn field_or_number(&mut self, rows: &Relation, accepts: impl Fn(&Field) -> bool) -> Field {
        let number = || Field { sql: "(n % 7)".into(), ty: Type::BIGINT, role: Role::Tame };
        self.field(rows, accepts).unwrap_or_else(number)
    }

    fn value(&mut self, rows: &Relation) -> Field {
        self.field_or_number(rows, |_| true)
    }

    /// A test that a fair share of the rows pass.
    fn test(&mut self, rows: &Relation) -> String {
        let exact = rows.fields.iter().filter(|field| field.role != Role::Rounded);
        self.dice.scope = exact.map(|field| Node::text(&field.sql).typed(&field.ty)).collect();
        match self.below(5) {
            0 => format!("n % {} <> 0", 2 + self.below(3)),
            1 => format!("{} IS NOT NULL", self.value(rows).sql),
            2 => format!("{} > 0", self.field_or_number(rows, |it| it.role == Role::Tame).sql),
            _ => format!("({} OR n % 3 = 1)", self.dice.predicate()),
        }
    }

    fn directed(&mut self, key: &str) -> String {
        let sense = self.pick(&["", "", " DESC"]);
        format!("{key}{sense}{}", self.pick(&["", "", " NULLS FIRST", " NULLS LAST"]))
    }

    fn order(&mut self, rows: &Relation, is_total: bool) -> Vec<String> {
        let count = self.pick(&[usize::from(!is_total), 1, 1, 1, 2]);
        let mut keys: Vec<String> = (0..count).map(|_| self.value(rows).sql).collect();
        keys.extend(is_total.then(|| "n".into()));
        keys.iter().map(|key| self.directed(key)).collect()
    }
}

/// A clause with its items, or nothing if there are none.
fn listed(clause: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("{clause}{}", items.join(", ")) }
}

/// Items that others follow.
fn leading(items: &[String]) -> String {
    items.iter().map(|item| format!("{item}, ")).collect()
}
