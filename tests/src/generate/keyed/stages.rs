//! The stages that read one relation, and the set operations.

use specgen_ir::types::Type;

use super::{Field, Maker, Relation, Role, leading, listed};
use crate::generate::tree::Node;

impl Maker<'_> {
    pub(super) fn stage(&mut self, rows: Relation) -> Relation {
        match self.below(20) {
            0..=2 => self.windowed(rows),
            3 | 4 => self.filtered(rows),
            5..=7 => {
                let is_whole = self.chance(30);
                self.grouped(&rows, is_whole)
            }
            8 => self.distinct(rows),
            9 => self.first_of_each(rows),
            10 | 11 => self.set_operation(rows),
            12 if rows.keys.is_empty() => self.limited(rows),
            12 => self.renamed(rows),
            13 if !rows.keys.is_empty() => self.looked_up(rows),
            14 | 15 => self.with_subquery(rows),
            _ => self.joined(rows),
        }
    }

    /// Gives each a name, and makes them items that follow others in a select list.
    pub(super) fn items(&mut self, fields: &mut [Field]) -> Node {
        let item = |field: &mut Field| {
            let name = self.name("w");
            Node::text(format!(
                ",\n  {} AS {name}",
                std::mem::replace(&mut field.sql, name.clone())
            ))
        };
        Node::any_of(fields.iter_mut().map(item).collect::<Vec<_>>())
    }

    /// The same rows with more columns, and then a clause. They are called `a`.
    pub(super) fn extended(&mut self, rows: Relation, mut new: Vec<Field>, end: &str) -> Relation {
        let parts = [&self.items(&mut new), &rows.from, &Node::any_of([Node::text(end)])];
        let from = self.table(&Node::of("SELECT *$ FROM $ AS a$", &parts));
        Relation { from, fields: [rows.fields, new].concat(), ..rows }
    }

    pub(super) fn windowed(&mut self, rows: Relation) -> Relation {
        let (mut over, mut calls) = (self.over(&rows), Vec::new());
        let count = self.pick(&[0, 1, 1, 1, 2, 2, 2, 3, 3, 4]);
        for _ in 0..count {
            calls.push(self.window(&rows, &over));
            if self.chance(35) {
                over = self.over(&rows);
            }
        }
        if count > 0 && self.chance(85) {
            return self.extended(rows, calls, "");
        }
        let (rank, bound) = (self.rank(&over), self.ceiling());
        if self.chance(50) {
            calls.extend(self.chance(50).then(|| rank.clone()));
            return self.extended(rows, calls, &format!(" QUALIFY {} {bound}", rank.sql));
        }
        calls.push(rank);
        let rows = self.extended(rows, calls, "");
        let clause = format!(" WHERE {} {bound}", rows.fields[rows.fields.len() - 1].sql);
        self.extended(rows, Vec::new(), &clause)
    }

    fn ceiling(&mut self) -> &'static str {
        self.pick(&[
            "= 1",
            "= 1",
            "<= 1",
            "< 2",
            "= 2",
            "<= 2",
            "<= 3",
            "< 6",
            "<= 15",
            "BETWEEN 2 AND 4",
            "> 2",
            "IN (1, 3)",
            "<= 2.5",
            "<= 3 OR n % 5 = 0",
            "<= 4 AND n % 2 = 0",
        ])
    }

    fn filtered(&mut self, rows: Relation) -> Relation {
        let clause = format!(" WHERE {}", self.test(&rows));
        self.extended(rows, Vec::new(), &clause)
    }

    fn limited(&mut self, rows: Relation) -> Relation {
        let order = listed(" ORDER BY ", &self.order(&rows, true));
        let limit = self.pick(&["LIMIT 1", "LIMIT 3", "LIMIT 20 OFFSET 1", "OFFSET 2"]);
        let query = Node::of("FROM $$", &[&rows.from, &Node::text(format!("{order} {limit}"))]);
        Relation { from: self.table(&query), ..rows }
    }

    /// The key's columns as a clause goes by them, under their own names.
    pub(super) fn keys_as(&mut self, keys: &[String], names: &[String]) -> Vec<String> {
        self.by(keys).iter().zip(names).map(|(key, name)| format!("{key} AS {name}")).collect()
    }

    /// One row for each request if it `is_whole`.
    pub(super) fn grouped(&mut self, rows: &Relation, is_whole: bool) -> Relation {
        let mut further = Vec::from_iter((!is_whole).then(|| self.value(rows)));
        let (by, count) = (self.by(&rows.keys), 1 + self.below(3));
        let keys = by.iter().zip(&rows.keys).map(|(key, name)| format!("{key} AS {name}"));
        let keys = leading(&keys.collect::<Vec<_>>());
        let by = by.into_iter().chain(further.iter().map(|field| field.sql.clone()));
        let mut clauses = listed(" GROUP BY ", &by.collect::<Vec<_>>());
        if self.chance(20) {
            clauses += self.pick(&[" HAVING count(*) > 1", " HAVING max(n) % 3 > 0"]);
        }
        further.extend((0..count).map(|_| self.aggregate(rows, false).field));
        if self.chance(25) {
            let over = listed("PARTITION BY ", &self.by(&rows.keys));
            let sql = format!("(sum(count(*)) OVER ({over} ORDER BY max(n)))::BIGINT");
            further.push(Field { sql, ty: Type::BIGINT, role: Role::Tame });
        }
        let first = Node::text(format!("{keys}coalesce(min(a.n), 1) AS n"));
        let parts = [&first, &self.items(&mut further), &rows.from, &Node::text(clauses)];
        Relation {
            from: self.table(&Node::of("SELECT $$ FROM $ AS a$", &parts)),
            fields: further,
            most: if is_whole { 1 } else { rows.most },
            is_in_order: false,
            ..rows.clone()
        }
    }

    /// The key and a few columns, without `n`.
    fn narrowed(&mut self, rows: &Relation, word: &str, fields: &[Field], end: &str) -> Node {
        let mut items = self.keys_as(&rows.keys, &rows.keys);
        items.extend((0..).zip(fields).map(|(at, field)| format!("{} AS d{at}", field.sql)));
        let [items, end] = [&items.join(", "), end].map(Node::text);
        Node::of(&format!("SELECT {word}$ FROM $$"), &[&items, &rows.from, &end])
    }

    fn unnumbered(&mut self, rows: Relation, query: &Node, mut fields: Vec<Field>) -> Relation {
        (0..).zip(&mut fields).for_each(|(at, field)| field.sql = format!("d{at}"));
        Relation { from: self.table(query), fields, span: 0, is_in_order: false, ..rows }
    }

    fn distinct(&mut self, rows: Relation) -> Relation {
        let fields: Vec<Field> = (0..=self.below(2)).map(|_| self.value(&rows)).collect();
        let query = self.narrowed(&rows, "DISTINCT ", &fields, "");
        self.unnumbered(rows, &query, fields)
    }

    fn set_operation(&mut self, rows: Relation) -> Relation {
        let fields: Vec<Field> = (0..=self.below(2)).map(|_| self.value(&rows)).collect();
        let [left, right] = [(); 2].map(|()| {
            let filter = if self.chance(70) { self.test(&rows) } else { "true".into() };
            self.narrowed(&rows, "", &fields, &format!(" WHERE {filter}"))
        });
        let word = self.pick(&["UNION", "EXCEPT", "INTERSECT"]);
        let all = self.pick(&["", " ALL"]);
        let query = Node::of(&format!("$\n{word}{all} $"), &[&left, &right]);
        self.unnumbered(Relation { most: 2 * rows.most, ..rows }, &query, fields)
    }

    /// Rows that tie in this order are the same in every column.
    pub(super) fn numbered(&mut self, rows: Relation) -> Relation {
        if rows.span > 0 {
            return rows;
        }
        let text = |field: &Field| format!("{}::VARCHAR", field.sql);
        let zeros = rows.fields.iter().filter(|field| field.ty.has_float()).map(text);
        let order = Vec::from_iter(rows.fields.iter().map(|field| field.sql.clone()).chain(zeros));
        let over = listed("PARTITION BY ", &self.by(&rows.keys)) + &listed(" ORDER BY ", &order);
        let template = format!("SELECT *, row_number() OVER ({over}) AS n FROM $");
        let from = self.table(&Node::of(&template, &[&rows.from]));
        Relation { from, span: rows.most as i64 + 1, ..rows }
    }

    fn first_of_each(&mut self, rows: Relation) -> Relation {
        let mut on = self.by(&rows.keys);
        if on.is_empty() || self.chance(60) {
            on.push(self.value(&rows).sql);
        }
        let order = listed(" ORDER BY ", &self.order(&rows, true));
        let template = format!("SELECT DISTINCT ON ({}) * FROM ${order}", on.join(", "));
        let from = self.table(&Node::of(&template, &[&rows.from]));
        Relation { from, is_in_order: false, ..rows }
    }

    /// The key under other names, and perhaps of a wider type.
    fn renamed(&mut self, rows: Relation) -> Relation {
        let mut keys = rows.keys.clone();
        if matches!(self.key_types[0], Type::INTEGER | Type::BIGINT) {
            keys[0] += self.pick(&["", "::BIGINT", "::HUGEINT", "::DECIMAL(38, 2)"]);
        }
        let names: Vec<String> = keys.iter().map(|_| self.name("key")).collect();
        let items = leading(&self.keys_as(&keys, &names));
        let template = format!("SELECT {items}* EXCLUDE ({}) FROM $", rows.keys.join(", "));
        Relation { from: self.table(&Node::of(&template, &[&rows.from])), keys: names, ..rows }
    }
}
