//! The types, inputs, constants and static tables of a generated query.

use std::collections::HashMap;

use specgen_duck::check::{Sampler, show};
use specgen_ir::sql::literal;
use specgen_ir::types::{Column, Int, Type};
use specgen_ir::value::Value;
use specgen_runtime::__v1::order::SqlOrd;

use super::tree::Node;
use super::trial::Table;

const REQUESTS: usize = 8;

/// The data of one trial, which grows as the query asks for it.
pub struct Data {
    pub dice: Sampler,
    pub requests: Table,
    pub statics: Vec<Table>,
    palette: Vec<Type>,
    /// Values come back often, or no key would match and no two operands be equal.
    used: HashMap<Type, Vec<Value>>,
}

impl Data {
    /// The first input, `id`, numbers the requests.
    pub fn new(mut dice: Sampler) -> Self {
        let id = Column { name: "id".into(), ty: Type::INTEGER, nullable: false };
        let rows = (0..REQUESTS).map(|at| vec![Value::Int(at as i128)]).collect();
        let requests = Table { name: "__THIS__".into(), columns: vec![id], rows };
        Self {
            palette: palette(&mut dice),
            dice,
            requests,
            statics: Vec::new(),
            used: HashMap::new(),
        }
    }

    pub fn type_such_that(&mut self, accepts: impl Fn(&Type) -> bool) -> Option<Type> {
        let wants_scalar = self.dice.chance(80);
        let mut types: Vec<&Type> = self.palette.iter().filter(|ty| accepts(ty)).collect();
        if wants_scalar && types.iter().any(|ty| !ty.is_nested()) {
            types.retain(|ty| !ty.is_nested());
        }
        (!types.is_empty()).then(|| self.dice.pick(&types).clone())
    }

    /// Most often one of the types that most columns have.
    pub fn any_type(&mut self) -> Type {
        let usual = self.dice.pick(&[Type::INTEGER, Type::BIGINT, Type::Double, Type::Varchar]);
        if self.dice.chance(55) { usual } else { self.type_such_that(|_| true).unwrap_or(usual) }
    }

    pub fn value(&mut self, ty: &Type, nullable: bool) -> Value {
        if nullable && self.dice.chance(12) {
            return Value::Null;
        }
        let used = self.used.entry(ty.clone()).or_default();
        if !used.is_empty() && self.dice.chance(30) {
            return self.dice.pick(used);
        }
        used.push_mut(self.dice.value(ty)).clone()
    }

    /// A new input column, most of whose values are among `likely` if there are any.
    pub fn input(&mut self, ty: &Type, likely: &[Value]) -> Node {
        let (name, nullable) = (format!("c{}", self.requests.columns.len()), self.dice.chance(75));
        for at in 0..REQUESTS {
            let value = self.value_among(ty, nullable, likely);
            self.requests.rows[at].push(value);
        }
        self.requests.columns.push(Column { name: name.clone(), ty: ty.clone(), nullable });
        Node::text(name).typed(ty)
    }

    fn value_among(&mut self, ty: &Type, nullable: bool, likely: &[Value]) -> Value {
        match !likely.is_empty() && self.dice.chance(75) {
            true => self.dice.pick(likely),
            false => self.value(ty, nullable),
        }
    }

    /// A constant with exactly that type, or as a person would write it.
    pub fn constant(&mut self, ty: &Type) -> Node {
        let may_be_null = self.dice.chance(30);
        let value = self.value(ty, may_be_null);
        let text = match (ty, &value) {
            _ if self.dice.chance(50) => literal(ty, &value),
            (Type::Int(_) | Type::Decimal { .. }, Value::Int(_)) => {
                format!("({})", show(ty, &value))
            }
            (Type::Double, Value::Double(x)) if x.is_finite() => format!("({x:?})"),
            (Type::Varchar, Value::Text(text)) if !text.contains(['\0', '\'']) => {
                format!("'{text}'")
            }
            _ => literal(ty, &value),
        };
        Node::text(text).typed(ty)
    }

    /// A new static table, as its name and its columns: one like each of `keys`, and then others.
    pub fn table(&mut self, keys: &[Node], is_unique: bool) -> (String, Vec<Node>) {
        let name = format!("s{}", self.statics.len());
        let others: Vec<Type> = (0..=self.dice.below(3)).map(|_| self.any_type()).collect();
        let columns = keys.iter().map(Node::ty).chain(&others).enumerate().map(|(at, ty)| Column {
            name: format!("{name}_{at}"),
            ty: ty.clone(),
            nullable: true,
        });
        let columns: Vec<Column> = columns.collect();
        let has_nulls: Vec<bool> = columns.iter().map(|_| self.dice.chance(50)).collect();
        let mut rows: Vec<Vec<Value>> = Vec::new();
        for at in 0..self.dice.pick(&[0, 1, 2, 4, 6, 6, 10, 10, 24, 24, 80]) {
            let request = self.dice.pick(&self.requests.rows);
            let cell = |(position, (column, nullable)): (usize, (&Column, &bool))| {
                let likely = keys.get(position).map(|key| self.values_like(key, &request));
                // The layouts for many keys need more than a few distinct ones.
                match (&column.ty, at) {
                    (Type::Varchar, 12..) => {
                        format!("key {}", self.dice.below(999)).as_str().into()
                    }
                    (Type::Int(Int::I32 | Int::I64), 12..) => {
                        Value::Int(self.dice.below(120) as i128)
                    }
                    _ => self.value_among(&column.ty, *nullable, &likely.unwrap_or_default()),
                }
            };
            let row: Vec<Value> = columns.iter().zip(&has_nulls).enumerate().map(cell).collect();
            let differs =
                |other: &Vec<Value>| other[..keys.len()].sql_cmp(&row[..keys.len()]).is_ne();
            if !is_unique || rows.iter().all(differs) {
                rows.push(row);
            }
        }
        let nodes =
            columns.iter().map(|column| Node::text(&column.name).typed(&column.ty)).collect();
        self.statics.push(Table { name: name.clone(), columns, rows });
        (name, nodes)
    }

    /// A request's value of `key` if that is an input, and otherwise its values of that type.
    fn values_like(&self, key: &Node, request: &[Value]) -> Vec<Value> {
        let (text, inputs) = (key.to_string(), self.requests.columns.iter().zip(request).skip(1));
        let mut like: Vec<_> = inputs.filter(|(input, _)| input.ty == *key.ty()).collect();
        if let Some(&same) = like.iter().find(|(input, _)| input.name == text) {
            like = vec![same];
        }
        like.into_iter().map(|(_, value)| value.clone()).collect()
    }
}

fn palette(dice: &mut Sampler) -> Vec<Type> {
    let mut decimal = || {
        let width = dice.pick(&[1, 4, 5, 9, 10, 12, 18, 19, 28, 38]);
        let scale = dice.pick(&[0, 1, 2, 2, 3, 6, width / 2, width]).min(width);
        Type::Decimal { width, scale }
    };
    let mut scalars: Vec<Type> = Type::simple().filter(|ty| *ty != Type::Null).collect();
    scalars.extend([decimal(), decimal(), decimal()]);
    scalars.push(Type::Enum(["b", "a", "abc", "1"].map(String::from).into()));
    let usual =
        [Type::INTEGER, Type::BIGINT, Type::Double, Type::Float, Type::Varchar, Type::Boolean];
    let mut nested: Vec<Type> =
        usual.iter().cloned().chain([dice.pick(&scalars)]).map(Type::list).collect();
    let fields = [("a".into(), dice.pick(&usual)), ("b".into(), dice.pick(&scalars))];
    nested.extend([Type::list(dice.pick(&nested)), Type::Struct(fields.into())]);
    nested.push(Type::list(dice.pick(&nested[nested.len() - 1..])));
    nested.push(Type::map(dice.pick(&[Type::Varchar, Type::INTEGER]), dice.pick(&usual)));
    nested
        .extend([Type::Float, Type::Double, dice.pick(&usual)].map(|ty| Type::Array(ty.into(), 3)));
    [scalars, usual.into(), nested].concat()
}
