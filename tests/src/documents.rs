//! Seeded damage to JSON documents, which must then be read as DuckDB reads them.

use std::ops::Range;

use fastrand::Rng;
use specgen::Result;
use specgen_duck::check::{self, Oracle};
use specgen_duck::db::Db;
use specgen_ir::options::Options;
use specgen_ir::value::Value;

use crate::run::Built;

/// So many requests go to one query.
const BLOCK: u64 = 500;

const DOCUMENTS: [&str; 6] = [
    r#"{"a": 1, "b": [1.50, "x", null, {"a": true}], "c": {"a": "2", "b": {}}}"#,
    r#"[0, -12, 3.25e2, 1E-7, 0.000001, 18446744073709551615, -9223372036854775808, NaN, -inf,]"#,
    r#"{"a":{"b":"\u00e9\ud83d\ude00\n\"","\u0061":[[],[1,[2]]]},"b":"12","a":false,"a/~":0.1}"#,
    r#"{"b": "a string that is longer than a word, é", "a": " 7", "c": {"a": 123456789.012345}}"#,
    "[[1, 2], {\"a\": [1]},\t\"2024-02-29\"\r\n]",
    "-1.7976931348623157e308",
];
#[rustfmt::skip]
const PIECES: [&str; 44] = [
    "{", "}", "[", "]", ",", ":", "\"", "\\", " ", "\n", "\0", "\u{1f}", "\u{7f}", "é", "0", "1", "9", "00", "-", "+", ".",
    "e", "E", "e400", "e-330", "123456789012", "null", "true", "nan", "Infinity", "INF", "\\u", "\\ud800", "\\udc00",
    "\\u0000", "\\/", "\"a\":", "\"b\":null,", "{}", "[]", "-0", "_", "0x", "y",
];
#[rustfmt::skip]
const PATHS: [&str; 26] = [
    "$", "", "a", "$.a", "$.b[1]", "$.b[#-1].a", "$.b[#]", "$[0]", "$[-1]", "$[#-0]", "$[1].a[0]", "$.\"a/~\"", "$.a.a[1][1]",
    "$.d.e[0]", "$.d[1]", "/a", "/a/b", "/b/4", "/b/-/x", "/a~1~0", "/0/01", "/a~", "/", "$.c.b.z", "$.", "$[1",
];

/// The columns of each query. Without TRY, the kind of each error counts too.
const QUERIES: [&str; 14] = [
    "json_valid(d), TRY(json(d)), TRY(d ->> '$.a'), TRY(d -> 'b' ->> 1)",
    "TRY(json_type(d, '$[2]')), TRY(d ->> '$..a'), TRY(json_keys(d)), TRY(json_array_length(d, 'b'))",
    "TRY(d -> p), TRY(json_exists(d, p)), TRY(json_value(d, p)), TRY(d ->> '$[*]')",
    "TRY(json_structure(d)), TRY(json_normalize(d)), TRY(json_strip_nulls(d)), TRY(json_pretty(d))",
    "TRY(json_set(d, p, '[1]')), TRY(json_remove(d, p))",
    "TRY(json_insert(d, p, '1')), TRY(json_replace(d, p, '{}'))",
    "TRY(json_merge_patch(d, e)), TRY(json_deep_merge(d, e))",
    "TRY(json_merge_patch_diff(d, e)), TRY(json_contains(d, e -> p))",
    r#"TRY(from_json(d, '{"a": "INTEGER", "b": "VARCHAR", "c": {"a": "DOUBLE"}}')), TRY(from_json(d, '["DECIMAL(9,2)"]'))"#,
    "TRY(TRY_CAST(d -> 'b' AS BIGINT)), TRY(TRY_CAST(d -> 'a' AS DOUBLE)), TRY(TRY_CAST(d::JSON AS VARCHAR[])), TRY((d -> 'b')::BOOLEAN)",
    "TRY(d ->> '$.**'), TRY(d -> '$.*.a'), TRY(d -> '$..[0]')",
    "(SELECT list(t ORDER BY id) FROM json_tree(TRY_CAST(d AS JSON)) AS t)",
    "TRY(TRY_CAST(d::JSON AS MAP(VARCHAR, JSON))), TRY(to_json(d)), TRY(d::JSON[])",
    "d::JSON ->> p",
];

fn damaged(rng: &mut Rng, document: &str) -> Value {
    let mut text = document.to_owned();
    for _ in 0..rng.u8(..4) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.choice([0, 0, 1, 1, 2, 9]).unwrap());
        let piece = if rng.u8(..4) == 0 { "" } else { rng.choice(PIECES).unwrap() };
        text.replace_range(start..end, piece);
    }
    text.as_str().into()
}

/// Asks for a block of requests with each seed. Gives the differences, and how many requests there were.
pub fn run(seeds: Range<u64>) -> Result<(Vec<String>, u64)> {
    let (mut faults, count) = (Vec::new(), seeds.clone().count() as u64 * BLOCK);
    for (at, columns) in (0..).zip(QUERIES) {
        let (db, input) = (Db::open()?, Some("d VARCHAR, e VARCHAR, p VARCHAR".into()));
        let built = Built::new(
            &db,
            &format!("SELECT {columns} FROM __THIS__"),
            Options { input, ..Options::default() },
        )?;
        for seed in seeds.clone().filter(|seed| seed % QUERIES.len() as u64 == at) {
            let rng = &mut Rng::with_seed(seed);
            let requests = Vec::from_iter((0..BLOCK).map(|_| {
                let document = rng.choice(DOCUMENTS).unwrap();
                vec![
                    damaged(rng, document),
                    damaged(rng, document),
                    rng.choice(PATHS).unwrap().into(),
                ]
            }));
            let answers = check::interpret(&built.compiled.program, &requests);
            let findings =
                Oracle::new(&db, &built.prepared, &built.compiled).judge(&requests, &answers);
            faults.extend(findings.into_iter().map(|it| {
                format!(
                    "{columns}\n  of {:?}\n  is {:?}\n  and in DuckDB {:?}",
                    requests[it.request], answers[it.request], it.theirs
                )
            }));
        }
    }
    Ok((faults, count))
}

/// The options of the command.
#[derive(clap::Args)]
pub struct Args {
    /// How many documents
    #[arg(long, default_value_t = 100_000)]
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Prints the first differences.
pub fn main(&Args { count, seed }: &Args) -> Result<bool> {
    let (faults, count) = run(seed..seed + count.div_ceil(BLOCK))?;
    faults.iter().step_by(faults.len() / 12 + 1).for_each(|fault| println!("{fault}"));
    println!("{} of {count} documents differ", faults.len());
    Ok(faults.is_empty())
}
