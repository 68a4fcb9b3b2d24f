//! The rows that the stages start from, and the ways in which a request can bring them.

use specgen_ir::types::{Column, Type, Unit};
use specgen_ir::value::Value;
use specgen_runtime::__v1::order::SqlOrd;
use specgen_runtime::Interval;

use super::{Field, Maker, Relation, Role, leading};
use crate::generate::tree::Node;
use crate::generate::trial::Table;

const HOUR: i128 = 3_600_000_000;

/// Each request's `n` starts at a multiple of this.
const STRIDE: i128 = 400;

/// The kernels change their method at 16 and 32 rows.
const SIZES: [usize; 20] = [1, 2, 3, 3, 4, 4, 5, 5, 6, 7, 8, 9, 12, 16, 17, 20, 32, 33, 40, 70];

pub struct Source {
    pub rows: Relation,
    pub key: Option<String>,
    pub group: Option<String>,
}

/// One request: its key, and its rows, each of which starts with `n`.
struct Events {
    key: Vec<Value>,
    rows: Vec<Vec<Value>>,
}

fn column(name: &str, ty: &Type, nullable: bool) -> Column {
    Column { name: name.into(), ty: ty.clone(), nullable }
}

impl Maker<'_> {
    pub(super) fn source(&mut self) -> Source {
        let keys: Vec<Column> = (0..self.pick(&[1, 1, 1, 2])).map(|at| self.key(at)).collect();
        let fields = self.fields();
        let mut columns = vec![column("n", &Type::BIGINT, false)];
        columns.extend(fields.iter().map(|it| column(&it.sql, &it.ty, self.chance(80))));
        let all = self.events(&keys, &columns);
        self.dimension(&keys, &all);
        let names: Vec<String> = keys.iter().map(|key| key.name.clone()).collect();
        let mut rows = Relation {
            from: Node::text("__THIS__").typed(&Type::Null),
            keys: names.clone(),
            fields,
            span: STRIDE as i64 * all.len() as i64,
            most: all.iter().map(|events| events.rows.len()).max().unwrap_or(0),
            is_in_order: true,
        };
        self.key_types = keys.iter().map(|key| key.ty.clone()).collect();
        let (option, way) = (Some(names.join(", ")), self.below(20));
        if way < 12 {
            self.as_rows([keys, columns].concat(), all);
            // Each row's `n` is its own, so that can be the key beside the group.
            let key = (way == 0).then(|| "n".to_owned());
            return Source { rows, key, group: option };
        }
        let is_list = way % 2 == 0;
        if is_list {
            self.as_lists(keys, &columns, all)
        } else {
            self.as_static(keys, &columns, all)
        }
        let (from, own) = match is_list {
            true => ("unnest(t.events) AS u(e)", "true"),
            false => ("events AS e", "e.home = t.home"),
        };
        let items = columns.iter().map(|it| format!("e.{0} AS {0}", it.name));
        let items = items.collect::<Vec<_>>().join(", ");
        if way >= 18 {
            (rows.keys, self.key_types) = Default::default();
            let query = format!("(SELECT {items} FROM {from} WHERE {own})");
            rows.from = Node::text(query).typed(&Type::Null);
            return Source { rows, key: option.filter(|_| self.chance(25)), group: None };
        }
        let keys = leading(&names);
        let query = format!("SELECT {keys}{items} FROM __THIS__ AS t JOIN {from} ON {own}");
        rows.from = self.table(&Node::text(query));
        Source { rows, key: option, group: None }
    }

    fn key(&mut self, at: usize) -> Column {
        let ty = self.dice.data.any_type();
        column(&format!("k{at}"), &ty, self.chance(60))
    }

    fn fields(&mut self) -> Vec<Field> {
        let [date, stamp] = [Type::Date, Type::TIMESTAMP];
        let time = match self.chance(75) {
            true => self.pick(&[date, stamp]),
            false => {
                let unit = self.pick(&Unit::ALL);
                self.pick(&[Type::Timestamp(unit), Type::TimestampTz, Type::Time, Type::Interval])
            }
        };
        let fraction = Type::Decimal { width: self.pick(&[9, 18, 30]), scale: 2 };
        let fraction = self.pick(&[Type::Double, Type::Double, Type::Float, fraction]);
        let (few, any) = (self.dice.data.any_type(), self.dice.data.type_such_that(|_| true));
        let mut fields = vec![
            ("i", self.pick(&[Type::INTEGER, Type::BIGINT]), Role::Tame),
            ("x", fraction, Role::Tame),
            ("t", time, Role::Any),
            ("s", Type::Varchar, Role::Any),
            ("few", few, Role::Any),
            ("v", any.unwrap_or(Type::Double), Role::Any),
        ];
        self.dice.data.dice.rng.shuffle(&mut fields);
        let field = |(name, ty, role)| Field { sql: format!("e{name}"), ty, role };
        fields.into_iter().map(field).collect()
    }

    fn events(&mut self, keys: &[Column], columns: &[Column]) -> Vec<Events> {
        let mut all: Vec<Events> = Vec::new();
        let few = columns.iter().find(|column| column.name == "efew");
        let few = few.map(|it| [(); 3].map(|()| self.dice.data.value(&it.ty, it.nullable)));
        let largest = if self.chance(2) { 100 + self.below(250) } else { self.pick(&SIZES) };
        for _ in 0..self.pick(&[3, 4, 6]) {
            let key: Vec<Value> = keys.iter().map(|key| self.key_value(key)).collect();
            if all.iter().any(|other| other.key.sql_cmp(&key).is_eq()) {
                continue;
            }
            let count = if all.is_empty() { largest } else { 1 + self.below(largest.min(6)) };
            let row = |at: usize| {
                let rest = columns[1..].iter().map(|column| match &few {
                    Some(few) if column.name == "efew" => self.pick(few),
                    _ => self.cell(column),
                });
                let number = Value::Int(all.len() as i128 * STRIDE + at as i128 + 1);
                [number].into_iter().chain(rest).collect()
            };
            let rows = (0..count).map(row).collect();
            all.push(Events { key, rows });
        }
        all
    }

    /// Keys are often nearly equal, so that a clause that strays mixes their requests.
    fn key_value(&mut self, key: &Column) -> Value {
        match &key.ty {
            _ if key.nullable && self.chance(20) => Value::Null,
            Type::Varchar if self.chance(60) => self.pick(&["a", "A", "1", "01", ""]).into(),
            Type::Double if self.chance(60) => {
                Value::Double(self.pick(&[0.0, 0.25, 1.0, -1.0, f64::NAN]))
            }
            ty => self.dice.data.value(ty, false),
        }
    }

    fn cell(&mut self, column: &Column) -> Value {
        let odd_percent = self.dice.data.dice.odd_percent;
        let (is_odd, small) = (self.chance(odd_percent / 4), self.below(24) as i128 - 6);
        let quarters = match is_odd {
            true => self.pick(&[-0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY]),
            false => small as f64 / 4.0,
        };
        let hours = small * self.pick(&[1, 12, 24, 240]) * HOUR;
        match (&*column.name, &column.ty) {
            _ if column.nullable && self.chance(15) => Value::Null,
            ("ei", _) => Value::Int(small / 2),
            ("ex", Type::Double) => Value::Double(quarters),
            ("ex", Type::Float) => Value::Float(quarters as f32),
            ("ex", _) => Value::Int(small * 25),
            ("es", _) if !is_odd => {
                let start = self.pick(&["", "", "seven b", "eight by", "more than sixteen bytes"]);
                format!("{start}{}", self.pick(&["", "a", "b", "ab", "é"])).as_str().into()
            }
            ("et", ty) if !is_odd => {
                let micros = hours + 19_782 * 24 * HOUR;
                match ty {
                    Type::Date => Value::Int(micros / (24 * HOUR)),
                    Type::Time => Value::Int((small + 6) * HOUR),
                    Type::Interval => Value::Interval(Interval::new(0, 0, hours as i64)),
                    Type::Timestamp(unit) => {
                        Value::Int(micros * 1000 / 10_i128.pow(u32::from(9 - unit.digits())))
                    }
                    _ => Value::Int(micros),
                }
            }
            (_, ty) => self.dice.data.value(ty, false),
        }
    }

    /// The static `known`, which has a row for most keys.
    fn dimension(&mut self, keys: &[Column], all: &[Events]) {
        let columns = keys.iter().map(|key| column(&format!("known_{}", key.name), &key.ty, true));
        let columns = columns.chain([column("weight", &Type::INTEGER, true)]).collect();
        let rows = (0..).zip(all).filter(|(at, _)| *at != 1);
        let rows = rows.map(|(at, events)| [&events.key[..], &[Value::Int(at)]].concat());
        let table = Table { name: "known".into(), columns, rows: rows.collect() };
        self.dice.data.statics.push(table);
    }

    /// The requests' rows are shuffled together, but each one's stay in their order.
    fn as_rows(&mut self, columns: Vec<Column>, mut all: Vec<Events>) {
        let mut rows = Vec::new();
        while !all.is_empty() {
            let at = self.below(all.len());
            let mut key = all[at].key.clone();
            if key[0] == Value::Double(0.0) && self.chance(50) {
                key[0] = Value::Double(-0.0);
            }
            rows.push([key, all[at].rows.remove(0)].concat());
            all.retain(|events| !events.rows.is_empty());
        }
        self.dice.data.requests = Table { name: "__THIS__".into(), columns, rows };
    }

    /// Each request is one row: `id`, its key, and what `brings` its events.
    fn as_keys(&mut self, keys: Vec<Column>, brings: Column, rows: Vec<(Vec<Value>, Value)>) {
        let columns = [vec![column("id", &Type::INTEGER, false)], keys, vec![brings]].concat();
        let row = |(id, (key, last))| [vec![Value::Int(id)], key, vec![last]].concat();
        let rows = (0..).zip(rows).map(row).collect();
        self.dice.data.requests = Table { name: "__THIS__".into(), columns, rows };
    }

    fn as_lists(&mut self, keys: Vec<Column>, columns: &[Column], all: Vec<Events>) {
        let fields = columns.iter().map(|column| (column.name.clone(), column.ty.clone()));
        let ty = Type::list(Type::Struct(fields.collect()));
        let request = |Events { key, rows }| {
            let items = rows.into_iter().map(|row| Value::Struct(row.into()));
            let items: Vec<Value> = items.skip(self.pick(&[0, 0, 1])).collect();
            (key, Value::List(items.into()))
        };
        let rows = all.into_iter().map(request).collect();
        self.as_keys(keys, column("events", &ty, true), rows);
    }

    /// Two requests may have the same `home`, and one may have no events.
    fn as_static(&mut self, keys: Vec<Column>, columns: &[Column], all: Vec<Events>) {
        let (home, count) = (column("home", &Type::INTEGER, true), all.len());
        let (mut rows, mut requests) = (Vec::new(), Vec::new());
        for (at, events) in (0..).zip(all) {
            rows.extend(events.rows.into_iter().map(|row| [row, vec![Value::Int(at)]].concat()));
            let own = if at == 0 { 0 } else { self.below(count + 1) as i128 };
            requests.push((events.key, Value::Int(own)));
        }
        self.dice.data.dice.rng.shuffle(&mut rows);
        let columns = columns.iter().chain([&home]).cloned().collect();
        self.dice.data.statics.push(Table { name: "events".into(), columns, rows });
        self.as_keys(keys, home, requests);
    }
}
