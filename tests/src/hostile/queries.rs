//! A query for each way to call each row of the function table, and for each kind of loop.

use specgen_duck::db::Db;
use specgen_ir::types::{Int, Type};
use specgen_sql::functions::{CAST, Pattern, Rule};

use crate::table;

/// Patterns that make a search go back, or keep many threads.
const REGEXES: [&str; 4] = ["'(a*b|a)'", "'(.*a.{14}x|a)'", "'((?:[ab]?){400}c)'", r"'(\pL+?\b|)'"];
const FORMATS: [&str; 4] = ["'%*d'", "'%.*f'", "'%,.*d'", "'%*s'"];

/// The columns of [`LOOPS`].
pub fn loop_inputs() -> Vec<Type> {
    vec![Type::Varchar, Type::list(Type::BIGINT), Type::BIGINT]
}

/// What follows `SELECT`.
pub const LOOPS: [&str; 16] = [
    "[substr(c0, i, 3) FOR i IN range(1, length(c0) - 1)] FROM __THIS__",
    "[substring_grapheme(lower(c0), i, 3) FOR i IN range(1, length(c0))] FROM __THIS__",
    "[contains(c0, w || 'x') FOR w IN string_split(c0, ' ')] FROM __THIS__",
    "[list_position(c1, x + 1) FOR x IN c1] FROM __THIS__",
    "[list_sum([x // y FOR y IN c1]) FOR x IN c1] FROM __THIS__",
    "list_sum([i * i % 7 FOR i IN range(c2)]) FROM __THIS__",
    "[i::VARCHAR FOR i IN range(c2)] FROM __THIS__",
    "list_reduce(string_split(c0, ''), lambda s, c: s || c) FROM __THIS__",
    "upper(list_reduce([c0 FOR i IN range(c2)], lambda s, c: s || s)) FROM __THIS__",
    "list_sort([hash(i) FOR i IN range(c2)]) FROM __THIS__",
    "list_sort([c0 FOR x IN c1]) FROM __THIS__",
    "strip_accents(repeat(c0, c2)) FROM __THIS__",
    "flatten([c1 FOR x IN c1]) FROM __THIS__",
    "x, y FROM __THIS__, unnest(c1) p(x), unnest(c1) q(y)",
    "count(*) FROM __THIS__, unnest(c1) p(x), unnest(c1) q(y) WHERE x < y GROUP BY c2",
    "c2, hash(i) % 1000, median(i) FROM __THIS__, unnest(range(c2)) r(i) GROUP BY ALL",
];

/// The columns of the queries with windows. The first is their key.
pub fn window_inputs() -> Vec<Type> {
    vec![Type::BIGINT, Type::list(Type::Varchar)]
}

/// A call for each kernel of the windows. Rows have a number `i`, a hash `x` and a text `s`.
const WINDOWS: [&str; 16] = [
    "rank() OVER (ORDER BY x)",
    "rank() OVER (ORDER BY s)",
    "rank() OVER (ORDER BY x::HUGEINT << 2, [x])",
    "(row_number() OVER (ORDER BY x) <= 10)::INTEGER",
    "lag(nullif(x % 3, 0), x % 100000 IGNORE NULLS) OVER (ORDER BY i)",
    "nth_value(x, i) OVER (ROWS BETWEEN x % 100000 PRECEDING AND CURRENT ROW EXCLUDE GROUP)",
    "fill(nullif(x % 3, 0)) OVER (ORDER BY x)",
    "count(*) OVER (ORDER BY x RANGE x // 2 PRECEDING)",
    "max(x) OVER (ORDER BY i GROUPS x % 1000000 PRECEDING)",
    "max(s) OVER (ROWS 20 PRECEDING)",
    "sum(DISTINCT x) OVER (ROWS x % 100000 PRECEDING)",
    "entropy(x % 9) OVER (ROWS x % 100000 PRECEDING)",
    "mode(x % 100000) OVER (ROWS x % 100000 PRECEDING)",
    "mad(x) OVER (ROWS x % 1000000 PRECEDING)",
    "rank(ORDER BY x) OVER (ROWS x % 1000000 PRECEDING)",
    "len(list(x) OVER (ORDER BY i))",
];

/// What follows `SELECT`, for each window over as many rows as a request asks for, and for self-joins.
pub fn windows() -> Vec<String> {
    const ROWS: &str = "(SELECT c0, i, (hash(i) >> 2)::BIGINT AS x, c1[1 + i % len(c1)] AS s \
                        FROM __THIS__, unnest(range(c0 // 3)) AS r(i))";
    let window = |call: &&str| {
        let call = call.replace("OVER (", "OVER (PARTITION BY c0 ");
        format!("max(w) FROM (SELECT c0, {call} AS w FROM {ROWS}) GROUP BY c0")
    };
    let join =
        |on| format!("count(*) FROM {ROWS} a JOIN {ROWS} b ON a.c0 = b.c0 AND {on} GROUP BY a.c0");
    WINDOWS.iter().map(window).chain(["a.x = b.x", "a.s = b.s", "a.x < b.x"].map(join)).collect()
}

/// An expression over the columns `c0`, `c1` and so on.
pub struct Call {
    pub sql: String,
    pub inputs: Vec<Type>,
}

pub fn has_size(ty: &Type) -> bool {
    ty.find(&|ty| {
        matches!(ty, Type::Varchar | Type::Json | Type::Blob | Type::List(_) | Type::Map(_))
    })
    .is_some()
}

/// The types to try for a parameter: those of any size that it takes, or else the first.
fn choices(pattern: &Pattern) -> Vec<Type> {
    let lists =
        [Type::BIGINT, Type::Varchar, Type::Double, Type::list(Type::BIGINT)].map(Type::list);
    let usual =
        [Type::Varchar, Type::Json, Type::BIGINT, Type::Double, Type::Float, Type::Int(Int::I128)];
    let record = |names: &[&str], ty: Type| {
        Type::Struct(names.iter().map(|&name| (name.to_owned(), ty.clone())).collect())
    };
    let records = [
        record(&["a"], Type::Varchar),
        record(&[""], Type::Varchar),
        record(&["year", "month", "day"], Type::BIGINT),
    ];
    let all =
        lists.into_iter().chain(usual).chain([Type::TimestampTz, Type::TIMESTAMP]).chain(records);
    let mut all: Vec<Type> = all.filter(pattern.accepts).collect();
    all.extend(table::types().into_iter().filter(pattern.accepts).take(1));
    all
}

/// Calls that DuckDB binds: one for each constant worth trying, on up to two kinds of argument.
pub fn calls(db: &Db, rule: &Rule) -> Vec<Call> {
    let name = rule.names[0];
    let extra = match name {
        "printf" => 2,
        "list_aggregate" => 0,
        _ => usize::from(rule.rest.is_some()),
    };
    let params: Vec<&Pattern> =
        (0..rule.params.len() + extra).filter_map(|at| rule.param(at)).collect();
    let constants = match params.iter().find(|pattern| pattern.is_constant) {
        Some(_) if name.contains("regex") => &REGEXES[..],
        Some(_) if name == "printf" => &FORMATS,
        Some(pattern) if name == "list_aggregate" => pattern.examples,
        _ => &[""],
    };
    let mut calls = Vec::new();
    for constant in constants {
        let mut typings: Vec<Vec<Type>> = vec![Vec::new()];
        for pattern in params.iter().filter(|pattern| !pattern.is_constant) {
            let longer = |types: &Vec<Type>| {
                let types = types.clone();
                choices(pattern).into_iter().map(move |ty| [&types[..], &[ty]].concat())
            };
            typings = typings.iter().flat_map(longer).collect();
        }
        if name == "printf" {
            let value = match constant.as_bytes()[constant.len() - 2] {
                b'f' => Type::Double,
                b's' => Type::Varchar,
                _ => Type::BIGINT,
            };
            typings = vec![vec![Type::BIGINT, value]];
        }
        // The kinds differ in their first argument, and DuckDB has least to cast if all are alike.
        let base = |ty: &Type| ty.element().unwrap_or(ty).clone();
        typings.sort_by_key(|types| types.iter().filter(|ty| base(ty) != base(&types[0])).count());
        let mut found: Vec<Call> = Vec::new();
        for inputs in typings {
            let is_new = |call: &Call| call.inputs.first() != inputs.first();
            let room = if inputs.iter().any(has_size) { 2 } else { 1 };
            if found.len() < room && found.iter().all(is_new) {
                let sql = spellings(rule, &params, constant, &inputs)
                    .into_iter()
                    .find(|sql| binds(db, sql, &inputs));
                found.extend(sql.map(|sql| Call { sql, inputs }));
            }
        }
        calls.extend(found);
    }
    calls
}

/// The ways in which a call of the row might be written.
fn spellings(rule: &Rule, params: &[&Pattern], constant: &str, inputs: &[Type]) -> Vec<String> {
    let (mut columns, mut constant) = (0.., Some(constant).filter(|sql| !sql.is_empty()));
    let args = params.iter().map(|pattern| match pattern.is_constant {
        true => constant.take().or(pattern.examples.first().copied()).unwrap_or("1").to_owned(),
        false => format!("c{}", columns.next().unwrap_or(0)),
    });
    let args: Vec<String> = args.collect();
    if let Some(to) = rule.result.filter(|_| rule.names == [CAST]) {
        return choices(&to)
            .iter()
            .filter(|to| **to != inputs[0])
            .map(|to| format!("CAST(c0 AS {to})"))
            .collect();
    }
    let (list, (first, rest)) = (args.join(", "), args.split_at(args.len().min(1)));
    let lambdas = ["lambda x, y: greatest(x, y)", "lambda x: x IS NOT NULL"];
    let lambdas = lambdas.map(|lambda| [first, &[lambda.into()], rest].concat().join(", "));
    let lists = [list.clone(), list.replace(", c1", ", z := c1"), format!("1, {list}")]
        .into_iter()
        .chain(lambdas);
    lists
        .flat_map(|list| rule.names.iter().map(move |name| format!("\"{name}\"({list})")))
        .collect()
}

fn binds(db: &Db, sql: &str, inputs: &[Type]) -> bool {
    let columns = inputs.iter().enumerate().map(|(at, ty)| format!(", NULL::{ty} AS c{at}"));
    db.describe(&format!("SELECT {sql} FROM (SELECT 1{})", columns.collect::<String>())).is_ok()
}

impl Call {
    /// The same call, many times over, on arguments that the compiler cannot tell are the same.
    pub fn in_loop(&self) -> Option<Self> {
        self.inputs.iter().any(has_size).then(|| {
            let sql = self.sql.replacen("c0", "[c0, c0][1 + i % 2]", 1);
            let sql = format!("[TRY(hash({sql}) > 0) FOR i IN range(100000)]");
            Self { sql, inputs: self.inputs.clone() }
        })
    }
}
