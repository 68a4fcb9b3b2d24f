//! What is known of one operator's rows: whose they are, and which columns say so.

use std::collections::HashMap;

use serde_json::Value as Json;
use specgen_ir::types::{Int, Type};

use super::{Fault, Keys};
use crate::decode::json::json_type;
use crate::decode::{function_name, items, text};

/// One read of the request table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Read(pub u32);

/// An input of the key, of the request that a read stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Carried {
    pub read: Read,
    pub input: usize,
    pub presence: Presence,
}

/// In which rows a column has the key. In the others it is NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Always,
    /// Wherever one side of a FULL JOIN has a row.
    Half {
        join: u32,
        is_left: bool,
    },
    Maybe,
}

/// What a column holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Held {
    Key(Carried),
    /// A test that is right where it is true, but may be false where DuckDB's is NULL.
    Doubt,
    #[default]
    Other,
}

impl Held {
    fn key(self) -> Option<Carried> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }

    pub fn sure(self) -> Option<Carried> {
        self.key().filter(|key| key.presence == Presence::Always)
    }

    /// The column of a side that has a row only so often.
    pub fn only(self, presence: Presence) -> Self {
        match self {
            Self::Key(key) if self.sure().is_some() => Self::Key(Carried { presence, ..key }),
            Self::Key(key) => Self::Key(Carried { presence: Presence::Maybe, ..key }),
            other => other,
        }
    }

    /// A column that is this in some rows, and `other` in the rest.
    pub fn or(self, other: Self) -> Self {
        let [a, b] = [self, other].map(|held| held.only(Presence::Maybe));
        match a == b {
            _ if self == other && self.sure().is_some() => self,
            true => a,
            false => Self::Other,
        }
    }
}

#[derive(Clone, Default)]
pub struct Flow {
    pub columns: Vec<Held>,
    /// The reads that the rows come from, but for those known to be of another's request.
    pub reads: Vec<Read>,
    /// Those of them that also have rows of no request, as a union with static rows does, each with
    /// the fault that this is unless a join with a request drops those rows.
    pub open: Vec<(Read, Fault)>,
    /// Pairs of reads that are known to agree in an input.
    pub agreements: Vec<([Read; 2], usize)>,
    /// Whether some read is known to be of the request of a row outside the subquery.
    pub is_bound: bool,
    /// Whether the last join's right side was of the same request as its left.
    pub is_tied: bool,
}

impl Flow {
    pub fn of_no_request(width: usize) -> Self {
        Self { columns: vec![Held::Other; width], ..Self::default() }
    }

    /// Each of these rows with each of the other's.
    pub fn beside(&self, other: &Self) -> Self {
        Self {
            columns: [&self.columns[..], &other.columns].concat(),
            reads: [&self.reads[..], &other.reads].concat(),
            open: [&self.open[..], &other.open].concat(),
            agreements: [&self.agreements[..], &other.agreements].concat(),
            is_bound: self.is_bound || other.is_bound,
            is_tied: false,
        }
    }

    pub fn rename(&mut self, old: Read, new: Read) {
        let keys = self.columns.iter_mut().filter_map(|held| match held {
            Held::Key(key) => Some(&mut key.read),
            _ => None,
        });
        let agreed = self.agreements.iter_mut().flat_map(|(reads, _)| reads);
        let reads = self.reads.iter_mut().chain(self.open.iter_mut().map(|(read, _)| read));
        keys.chain(agreed).chain(reads).filter(|it| **it == old).for_each(|it| *it = new);
    }

    /// These rows and some static ones, each of which goes with the key that it has in the same
    /// columns. `None` if the columns lack the key.
    pub fn with_static_rows(&self, keys: &Keys<'_>) -> Option<Self> {
        let &[read] = &self.reads[..] else { return None };
        let holding = |set: &&[usize]| {
            let mut columns = vec![Held::Other; self.columns.len()];
            for &input in *set {
                let key = Held::Key(Carried { read, input, presence: Presence::Always });
                columns[self.columns.iter().position(|held| *held == key)?] = key;
            }
            Some((set.len(), columns))
        };
        // A join may go by the smaller set alone.
        let sets = keys.sets.iter().filter(|set| !set.is_empty());
        let (_, columns) = sets.filter_map(holding).min_by_key(|(size, _)| *size)?;
        let open = vec![(read, Fault::SetOperation)];
        Some(Self { columns, reads: vec![read], open, ..Self::default() })
    }

    /// Each use of a CTE has rows of its own, so the halves of two uses make no whole.
    pub fn renumber_joins(&mut self, mut fresh: impl FnMut() -> u32) {
        let mut numbers = HashMap::new();
        for held in &mut self.columns {
            if let Held::Key(Carried { presence: Presence::Half { join, .. }, .. }) = held {
                *join = *numbers.entry(*join).or_insert_with(&mut fresh);
            }
        }
    }

    /// Whether rows that agree in `columns` are of one request.
    pub fn is_parted_by(&self, keys: &Keys<'_>, columns: &[Held]) -> bool {
        let &[read] = &self.reads[..] else { return self.reads.is_empty() };
        let is_held = |&input: &usize| {
            columns.contains(&Held::Key(Carried { read, input, presence: Presence::Always }))
        };
        keys.sets.iter().any(|set| !set.is_empty() && set.iter().all(is_held))
    }

    pub fn all_held(&self, expressions: &[Json]) -> Vec<Held> {
        expressions.iter().map(|expression| self.held(expression)).collect()
    }

    pub fn held(&self, expression: &Json) -> Held {
        self.held_from(expression, 0)
    }

    /// The expression's columns are numbered from `first`.
    fn held_from(&self, expression: &Json, first: usize) -> Held {
        let expression = without_casts(expression);
        if let Some(at) = column(expression) {
            return self.columns.get(first + at).copied().unwrap_or_default();
        }
        if text(expression, "type") != "OPERATOR_COALESCE" {
            return Held::Other;
        }
        let choices = items(expression, "children").iter().map(|it| self.held_from(it, first));
        let either = |a: Held, b: Held| match (a.key(), b.key()) {
            (Some(x), Some(y)) if (x.read, x.input) == (y.read, y.input) => {
                use Presence::{Always, Half, Maybe};
                let presence = match (x.presence, y.presence) {
                    (Always, _) | (_, Always) => Always,
                    (Half { join, is_left }, other)
                        if other == (Half { join, is_left: !is_left }) =>
                    {
                        Always
                    }
                    _ => Maybe,
                };
                Held::Key(Carried { presence, ..x })
            }
            _ => Held::Other,
        };
        choices.reduce(either).unwrap_or_default()
    }

    /// Keeps only the rows that pass a test.
    pub fn learn(&mut self, keys: &Keys<'_>, test: &Json) {
        match (text(test, "type"), items(test, "children")) {
            ("OPERATOR_IS_NOT_NULL", [only]) => self.equate(keys, "COMPARE_EQUAL", [(only, 0); 2]),
            (kind, [a, b]) => self.equate(keys, kind, [(a, 0), (b, 0)]),
            _ => {}
        }
    }

    /// The same for a comparison. Each side comes with the number of its first column.
    pub fn equate(&mut self, keys: &Keys<'_>, kind: &str, sides: [(&Json, usize); 2]) {
        let known = sides.map(|(side, first)| match (kind, self.held_from(side, first)) {
            ("COMPARE_EQUAL", held) => held.key(),
            ("COMPARE_NOT_DISTINCT_FROM", held) => held.sure(),
            _ => None,
        });
        for (at, (side, first)) in sides.into_iter().enumerate() {
            let place = column(without_casts(side)).and_then(|at| self.columns.get_mut(first + at));
            if let Some((place, key)) = place.zip(known[at].or(known[1 - at])) {
                *place = Held::Key(Carried { presence: Presence::Always, ..key });
            }
        }
        let [Some(a), Some(b)] = known else { return };
        if a.input != b.input || a.read == b.read {
            return;
        }
        self.agreements.extend([([a.read, b.read], a.input), ([b.read, a.read], a.input)]);
        let agree = |&input: &usize| self.agreements.contains(&([a.read, b.read], input));
        let mut own = self.reads.iter().copied().filter(|&it| it == a.read || it == b.read);
        if let Some(later) = own.next_back()
            && keys.sets.iter().any(|set| !set.is_empty() && set.iter().all(agree))
        {
            self.is_bound |= own.next().is_none();
            self.reads.retain(|&read| read != later);
            let pair = [a.read, b.read];
            if !pair.iter().all(|read| self.open.iter().any(|(open, _)| open == read)) {
                self.open.retain(|(read, _)| !pair.contains(read));
            }
            self.rename(later, if later == a.read { b.read } else { a.read });
        }
    }

    /// Whether an operator reads a [`Held::Doubt`] in a way that tells false from NULL.
    pub fn reads_doubt(&self, operator: &Json, is_filter: bool) -> bool {
        fn reads(columns: &[Held], json: &Json, needs_truth: bool) -> bool {
            if let Some(at) = column(json) {
                return !needs_truth && columns.get(at) == Some(&Held::Doubt);
            }
            match json {
                Json::Array(items) => items.iter().any(|item| reads(columns, item, needs_truth)),
                Json::Object(fields) => {
                    let needs_truth = needs_truth && text(json, "type").starts_with("CONJUNCTION");
                    let mut own = fields.iter().filter(|(name, _)| *name != "lambda_expr");
                    own.any(|(_, field)| reads(columns, field, needs_truth))
                }
                _ => false,
            }
        }
        let fields = operator.as_object().into_iter().flatten();
        let mut own = fields.filter(|(name, _)| *name != "children");
        self.columns.contains(&Held::Doubt)
            && own.any(|(_, it)| reads(&self.columns, it, is_filter))
    }
}

/// The position that a reference reads. Those below a table function are not resolved.
pub fn column(expression: &Json) -> Option<usize> {
    let index = match expression.get("expression_class")?.as_str()? {
        "BOUND_REF" => &expression["index"],
        "BOUND_COLUMN_REF" => &expression["binding"]["column_index"],
        _ => return None,
    };
    Some(index.as_u64()? as usize)
}

/// The terms of nested ANDs.
pub fn conjuncts<'j>(tests: impl IntoIterator<Item = &'j Json>) -> Vec<&'j Json> {
    let terms = |test: &'j Json| match text(test, "type") {
        "CONJUNCTION_AND" => conjuncts(items(test, "children")),
        _ => vec![test],
    };
    tests.into_iter().flat_map(terms).collect()
}

/// What stands inside the casts that keep different values different.
fn without_casts(expression: &Json) -> &Json {
    // DuckDB puts this around an interval that it compares.
    if let ("normalized_interval", [inner]) =
        (function_name(expression), items(expression, "children"))
    {
        return without_casts(inner);
    }
    let ("OPERATOR_CAST", [inner]) = (text(expression, "type"), items(expression, "children"))
    else {
        return expression;
    };
    let is_exact = match [inner, expression].map(|side| json_type(&side["return_type"])) {
        [Type::Int(_), Type::Int(_) | Type::Decimal { .. } | Type::Varchar] => true,
        [Type::Int(int), Type::Double] => {
            !matches!(int, Int::I64 | Int::U64 | Int::I128 | Int::U128)
        }
        [Type::Enum(_) | Type::Uuid, Type::Varchar] | [Type::Date, Type::Timestamp(_)] => true,
        [from, to] => from == to,
    };
    if is_exact && expression["function_data"]["try_cast"] != true {
        without_casts(inner)
    } else {
        expression
    }
}
