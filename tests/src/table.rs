//! What can be said of the function table as a whole.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use specgen::Result;
use specgen_ir::options::Options;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_sql::functions::{CAST, Pattern, Rule, rules};

use crate::run::{Built, Session};

const INTRODUCTION: &str = "\
# Functions

These are the functions, operators and casts that may be applied to values that depend on the
request. Any other is refused by name. Constants and static tables may use all of DuckDB's.

DuckDB picks the overload and casts the arguments first, and it expands its own macros, so more
calls work than are spelt out here. `integer` is any of the ten widths, `float` is FLOAT or DOUBLE,
`…` is any number more, and a `constant` must be known at build time. Each gives DuckDB's answer,
as [the contract](contract.md) describes.

`map[key]` is `map_extract_value`, and `->` is `json_extract`. `AT TIME ZONE` is `timezone`, and takes any zone that DuckDB knows.

`cargo run -p specgen-tests -- functions > docs/functions.md` writes this page from the compiler's
function table.
";

const WORK: &str = "\
A request may take 500 million steps of work, which is under a second. Past that it traps with
`TrapKind::WorkLimit`, which `TRY` does not catch. `Arena::with_work_limit` sets another limit. Each
request of a batch has the whole limit, and takes the same steps on every machine and backend.

Most functions take one pass over their arguments, and a query made of those counts nothing. These
count steps:

| What | Steps |
|---|---|
| `levenshtein` | The product of the lengths over 16, without what both texts start and end with. Two unrelated texts of 80 kB pass |
| `damerau_levenshtein` | 3 times that product. Two of 12 kB pass |
| LIKE and GLOB with `_`, `?`, a set or an escape | 3 for each byte of the pattern that is tried again |
| A regular expression | About 10 for each byte and 32 for each match, and more if the pattern is very large |
| `repeat`, `lpad`, `rpad`, `replace`, `string_agg`, `concat_ws`, a width of `printf` | 4 for each byte that is made |
| `range`, `generate_series`, `list_resize`, `repeat` of a list | 16 for each integer, 64 for a timestamp, and 32 for a copy |
| `list_distinct` | 16 for each element that shares a hash bucket with another |
| A JSON path with a wildcard, `json_contains`, and merging JSON | A few for each byte that is searched again |
| A lambda, `unnest`, and what loops over a list | For each element, a few for arithmetic, some tens for a function, and 2,048 for a model |
| A window, or a sort of a request's rows | For each row, about 130 for each key of its order, and some tens for its function. `list` and `string_agg` pay for each row of each frame |
| A function in such a loop, or of what the rows above made | From 1 to about 100 for each byte that it reads, and up to 256 for each element |

A loop works out once what is the same in each turn, and finds a position in a captured text at once,
so n-grams take linear time.

A static table's size is not held against a request. Each row that a join visits adds 4,096 steps to the
limit, and may read tens of kilobytes of the request for nothing. Only a join that is made again for each
element of a request's list pays for its rows.";

const AGGREGATES: &str = "\
These may be applied to the rows that one request gives rise to, by unnesting or by a join. An
aggregate over a static table, or frozen by `fit`, may be any of DuckDB's.";

const WINDOWS: &str = "\
These work within a request, and so does each aggregate above with `OVER`. A frame may be ROWS, RANGE or
GROUPS, with offsets from columns and with EXCLUDE. A call may have FILTER, DISTINCT, ORDER BY and
IGNORE NULLS wherever DuckDB takes them. `fill` takes no UBIGINT, UHUGEINT or TIME.";

/// A row as a person would name it.
pub fn signature(rule: &Rule) -> String {
    let result = rule.result.map(|result| format!(" to {}", result.name)).unwrap_or_default();
    format!("{}({}){result}", rule.names[0], arguments(rule))
}

fn arguments(rule: &Rule) -> String {
    let one = |pattern: &Pattern| {
        format!("{}{}", if pattern.is_constant { "constant " } else { "" }, pattern.name)
    };
    let rest = rule.rest.as_ref().map(|rest| format!("{}…", one(rest)));
    rule.params.iter().map(one).chain(rest).collect::<Vec<_>>().join(", ")
}

/// The rows that are not among `reached`.
pub fn unreached(reached: &BTreeSet<usize>) -> Vec<String> {
    let rows = rules().iter().enumerate().filter(|(at, _)| !reached.contains(at));
    rows.map(|(_, rule)| format!("{}: {}", rule.family, signature(rule))).collect()
}

/// The pairs of rows that some call would match both of.
pub fn overlaps(rules: &[Rule]) -> Vec<String> {
    let types = types();
    let share = |a: Option<&Pattern>, b: Option<&Pattern>| {
        a.zip(b).is_some_and(|(a, b)| types.iter().any(|ty| (a.accepts)(ty) && (b.accepts)(ty)))
    };
    let overlap = |a: &Rule, b: &Rule| {
        a.names.iter().any(|name| b.names.contains(name))
            && (0..a.params.len().max(b.params.len())).all(|at| share(a.param(at), b.param(at)))
            && (a.result.is_none()
                || b.result.is_none()
                || share(a.result.as_ref(), b.result.as_ref()))
    };
    let pairs =
        rules.iter().enumerate().flat_map(|(at, a)| rules[..at].iter().map(move |b| (b, a)));
    let pairs = pairs.filter(|(a, b)| overlap(a, b));
    pairs.map(|(a, b)| format!("{} and {}", signature(a), signature(b))).collect()
}

/// Enough types to tell any two patterns apart. Casts from the NULL type never reach the table.
pub(crate) fn types() -> Vec<Type> {
    let decimals = [(4, 0), (9, 2), (18, 18), (38, 0), (38, 10)];
    let scalars =
        Type::simple().filter(|ty| *ty != Type::Null).chain([Type::Enum(["a".into()].into())]);
    let mut types: Vec<Type> =
        scalars.chain(decimals.map(|(width, scale)| Type::Decimal { width, scale })).collect();
    for _ in 0..2 {
        let around = |ty: &Type| {
            let field = |name: &str| Type::Struct([(name.into(), ty.clone())].into());
            [
                Type::list(ty.clone()),
                Type::Array(ty.clone().into(), 3),
                field("a"),
                field(""),
                Type::map(Type::Varchar, ty.clone()),
            ]
        };
        types.extend(types.iter().flat_map(around).collect::<Vec<_>>());
    }
    types
}

/// The text of `docs/functions.md`.
pub fn manual() -> Result<String> {
    let mut page = INTRODUCTION.to_owned();
    let mut casts = BTreeMap::<String, Vec<String>>::new();
    for family in rules().chunk_by(|a, b| a.family == b.family) {
        let mut functions = BTreeMap::<String, Vec<String>>::new();
        for rule in family {
            let names = rule.names.iter().filter(|name| !name.starts_with("__"));
            let names: Vec<String> =
                names.map(|name| format!("`{}`", name.replace('|', "\\|"))).collect();
            match rule.result {
                Some(to) if rule.names == [CAST] => {
                    casts.entry(arguments(rule)).or_default().push(to.name.into())
                }
                _ if names.is_empty() => {}
                _ => functions
                    .entry(names.join(", "))
                    .or_default()
                    .push(format!("({})", arguments(rule))),
            }
        }
        section(&mut page, family[0].family, "Name | Arguments", &functions);
    }
    section(&mut page, "Casts", "From | To", &casts);
    let aggregates = served("aggregate", "")?.join(", ");
    let windows = served("window", "OVER (PARTITION BY id ORDER BY x)")?.join(", ");
    Ok(format!(
        "{page}\n## Aggregates\n\n{AGGREGATES}\n\n{aggregates}\n\n## Windows\n\n{WINDOWS}\n\n{windows}\n\n\
         ## The limit of work\n\n{WORK}\n"
    ))
}

/// Aggregates and windows are no rows of the table, so each of DuckDB's is tried.
fn served(kind: &str, over: &str) -> Result<Vec<String>> {
    let mut session = Session::default();
    let all = format!(
        "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = '{kind}' ORDER BY 1"
    );
    let names = session.empty()?.query(&all)?.values.remove(0);
    let end = if over.is_empty() { "GROUP BY id" } else { "" };
    let mut served = Vec::new();
    for name in names.iter().filter_map(Value::as_text) {
        let sql =
            |args| format!("SELECT id, {name}({args}) {over} FROM __THIS__, unnest(l) u(x) {end}");
        let db = session.empty()?;
        let binds = |args: &&str| {
            db.describe(&format!(
                "SELECT {name}({args}) {over} FROM (SELECT 1 AS id, 1::BIGINT AS x)"
            ))
            .is_ok()
        };
        let (input, key) = (Some("id INTEGER, l BIGINT[]".into()), Some("id".into()));
        let options = Options { input, key, ..Options::default() };
        let args = ["x", "x > 0", "x::VARCHAR", "x, 0.5", "x, x", ""].into_iter().find(binds);
        if args.is_some_and(|args| Built::new(db, &sql(args), options).is_ok()) {
            served.push(format!("`{name}`"));
        }
    }
    Ok(served)
}

fn section(page: &mut String, heading: &str, header: &str, rows: &BTreeMap<String, Vec<String>>) {
    let rows = rows.iter().map(|(name, all)| format!("| {name} | {} |\n", all.join(", ")));
    write!(page, "\n## {heading}\n\n| {header} |\n|---|---|\n{}", rows.collect::<String>())
        .expect("a string");
}
