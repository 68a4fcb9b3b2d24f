//! The limit of work: what counts steps, how many, and that both backends count alike.

use specgen::backend::cargo::Profile;
use specgen::backend::{Process, Row};
use specgen_duck::check::{self, Answer, Oracle, Verdict};
use specgen_duck::compile::on_big_stack;
use specgen_ir::Kernel;
use specgen_ir::interp::Interpreter;
use specgen_ir::options::Options;
use specgen_ir::value::Value;
use specgen_runtime::{Arena, TrapKind};
use specgen_sql::functions::Cost;
use specgen_tests::hostile::colliding;
use specgen_tests::run::{Built, Session};
use specgen_tests::wrapped;

/// No query reads `steps`, which `limited.rs` does.
const INPUT: &str = "a VARCHAR, b VARCHAR, n BIGINT, l BIGINT[], steps UBIGINT NOT NULL";
const WORDS: &str = "CREATE TABLE words AS SELECT i, 'word ' || i AS word FROM range(3000) r(i)";
/// Enough requests for a model to score them together.
const BATCH: usize = 512;
const TRAPPED: Answer = Err(TrapKind::WorkLimit);

/// `sql` is a query, or else an expression.
fn built(session: &mut Session, sql: &str) -> Built {
    let db = session.empty().unwrap();
    db.execute(WORDS).unwrap();
    let is_whole = sql.starts_with("SELECT");
    let sql = if is_whole { sql.to_owned() } else { format!("SELECT {sql} AS x FROM __THIS__") };
    let key = sql.contains("PARTITION BY n").then(|| "n".into());
    let options = Options { input: Some(INPUT.into()), key, ..Options::default() };
    Built::new(db, &sql, options).unwrap_or_else(|error| panic!("{sql}: {error}"))
}

fn request(a: &str, b: &str, n: usize) -> Row {
    let list = colliding(n.min(500)).map(|value| Value::Int(value.into())).collect();
    vec![a.into(), b.into(), Value::Int(n as i128), Value::List(list), Value::Int(0)]
}

fn within(steps: u64, built: &Built, request: &Row) -> Answer {
    let mut interpreter = Interpreter::new(&built.compiled.program);
    interpreter.set_work_limit(steps);
    interpreter.run(request).map_err(|trap| trap.kind)
}

/// The least limit that lets a request through.
fn steps(built: &Built, request: &Row) -> u64 {
    let (mut low, mut high) = (0, 1 << 26);
    assert!(within(high, built, request).is_ok());
    while low < high {
        let middle = (low + high) / 2;
        (low, high) = match within(middle, built, request) == TRAPPED {
            true => (middle + 1, high),
            false => (low, middle),
        };
    }
    low
}

/// Each takes more than a pass over its request.
const COSTLY: &[&str] = &[
    "levenshtein(a, b)",
    "TRY(damerau_levenshtein(a, b)::TINYINT)",
    "a LIKE '%' || a[:40] || '_x%'",
    "a ILIKE '%' || a[:40] || '!_x%' ESCAPE '!'",
    "a GLOB '*' || a[:40] || '[xy]*'",
    r"regexp_replace(a, 'a', repeat('\0', n), 'g')",
    "regexp_extract_all(a, '.*a.{14}x|a')",
    "string_split_regex(a, 'a*b|a')",
    "replace(a, 'a', b)",
    "repeat(a, n)",
    "lpad(a, 50 * n::INTEGER, b)",
    "printf('%*d', 50 * n, n)",
    "printf('%.*f', 50 * n, n::DOUBLE)",
    "concat_ws(b, string_split(a, ''))",
    "range(10 * n)",
    "range(TIMESTAMP '2024-01-01', TIMESTAMP '2024-01-02', to_seconds(n))",
    "list_resize(l, 10 * n)",
    "list_sort(repeat([a], n))",
    "list_distinct(l)",
    "[contains(a, x::VARCHAR) FOR x IN l]",
    "[list_contains(l[:30], x + 1) FOR x IN l]",
    "[{'s': a, 'x': x} = {'s': b, 'x': 1} FOR x IN l]",
    "[length(s.f) FOR s IN [{'f': CASE WHEN x % 2 = 0 THEN a END} FOR x IN l]]",
    "list_reduce(string_split(a, ''), lambda s, c: s || c)",
    "SELECT count(*) AS x FROM __THIS__, unnest(l[:30]) p(x), unnest(l[:30]) q(y) WHERE x < y GROUP BY n",
    "SELECT x, i FROM __THIS__, unnest(l[:2]) p(x) JOIN words ON (x % 7 + i) % 1000 = 0",
    "SELECT mode(x % 9) OVER w AS x, sum(DISTINCT x % 9) OVER w AS y FROM __THIS__, unnest(l[:30]) p(x) \
     WINDOW w AS (PARTITION BY n ORDER BY x ROWS abs(x % 20) PRECEDING)",
];

/// A model whose feature a batch works out in a pass of its own, before the rest of the query.
fn forest() -> String {
    let leaves = |at| format!("CASE WHEN m < {at} THEN {at}e0 ELSE 0.5e0 END");
    let tree = |at| format!("CASE WHEN d < {at} THEN {} ELSE {} END", leaves(at), leaves(at + 7));
    let trees = Vec::from_iter((0..200).map(tree)).join(" + ");
    let features = "SELECT *, levenshtein(a, b)::DOUBLE AS d, n::DOUBLE AS m FROM __THIS__";
    format!("SELECT {trees} AS x, repeat('a', n) AS y FROM ({features})")
}

#[test]
fn a_request_traps_at_the_same_step_on_both_backends_alone_and_in_a_batch() {
    on_big_stack(|| {
        let mut session = Session::default();
        let forest = forest();
        let costly = [COSTLY, &[&forest]].concat();
        let all: Vec<Built> = costly.iter().map(|sql| built(&mut session, sql)).collect();
        let emitted: Vec<_> = all.iter().map(|built| built.emit().unwrap()).collect();
        assert!(emitted[COSTLY.len()].source.contains("fn features"), "it has no first pass");
        let queries: Vec<_> = emitted.iter().collect();
        let program = wrapped::build(
            &queries,
            include_str!("limited.rs"),
            Profile::Quick,
            specgen::Storage::Embedded,
        )
        .unwrap();
        let request = request(&"a".repeat(200), &"bé".repeat(60), 100);
        for (at, (built, sql)) in all.iter().zip(costly).enumerate() {
            let needed = steps(built, &request);
            assert!(needed > 1500, "{sql} takes {needed} steps");
            let mut process = Process::start(&program, at).unwrap();
            let size = if sql == forest { BATCH } else { 3 };
            for limit in [needed, needed - 1] {
                let expected = within(limit, built, &request);
                assert_eq!(expected.is_ok(), limit == needed, "{sql}");
                let batch = vec![[&request[..4], &[Value::Int(limit.into())]].concat(); size];
                assert_eq!(process.answers(&batch).unwrap(), vec![expected; size], "{sql}");
            }
        }
    });
}

#[test]
fn the_default_limit_stops_hostile_requests_and_duckdb_is_not_asked() {
    on_big_stack(|| {
        let mut session = Session::default();
        let hostile = [request(&"a".repeat(500_000), &"b".repeat(500_000), 130_000_000)];
        for sql in ["levenshtein(a, b)", "damerau_levenshtein(a, b)", "range(n)", "repeat('a', n)"]
        {
            let built = built(&mut session, sql);
            let trap = Interpreter::new(&built.compiled.program).run(&hostile[0]).unwrap_err();
            assert_eq!((trap.kind, &*trap.site.column), (TrapKind::WorkLimit, "x"), "{sql}");
            assert_eq!(trap.cause, "the request needs more steps than the limit of work");
            let mut oracle =
                Oracle::new(session.empty().unwrap(), &built.prepared, &built.compiled);
            assert_eq!(oracle.judge(&hostile, &[TRAPPED])[0].verdict, Verdict::Unknown);
        }
    });
}

#[test]
fn steps_grow_with_the_text_and_no_faster() {
    on_big_stack(|| {
        let mut session = Session::default();
        for sql in [
            "[substr(a, i, 3) FOR i IN range(1, length(a) - 1)]",
            "[(' ' || lower(a) || ' ')[i:i + 2] FOR i IN range(1, length(a) + 1)]",
            "[substring_grapheme(a, -i, 2) FOR i IN range(n) IF i < length(a)]",
            "[strlen(left(a, i)) + strlen(right(a, i)) FOR i IN range(n)]",
            "[split_part(a, ' ', i) || split_part(a, ' ', i + 1) FOR i IN range(1, n)]",
            "SELECT substr(a, i, 3) AS x FROM __THIS__, unnest(range(1, length(a))) r(i)",
            "regexp_replace(b, 'a*b|a', 'x', 'g')",
            r"regexp_replace(b, '(aa)*b|(a)', '\2', 'g')",
            "regexp_extract_all(b, '(a*b|a)', 1)",
            "string_split_regex(b, 'a*b|a')",
        ] {
            let built = built(&mut session, sql);
            let [short, long] =
                [60, 240].map(|n| steps(&built, &request(&"é語 ".repeat(n), &"aaa".repeat(n), n)));
            assert!(short > 0 && long < 5 * short, "{sql} takes {short} steps, then {long}");
        }
    });
}

#[test]
fn no_frame_takes_the_square_of_its_rows_unless_it_jumps_about() {
    on_big_stack(|| {
        let mut session = Session::default();
        let mut over = |call: &str, frame: &str| {
            let window = format!("{call} OVER (PARTITION BY n ORDER BY i ROWS {frame} PRECEDING)");
            let rows = "__THIS__, unnest(range(n)) r(i)";
            built(&mut session, &format!("SELECT {window} AS x FROM {rows}"))
        };
        for call in ["max(i)", "median(i)", "mode(i % 7)", "count(DISTINCT i)", "sum(DISTINCT i)"] {
            let built = over(call, "n // 2");
            let [short, long] = [50, 200].map(|n| steps(&built, &request("", "", n)));
            assert!(long < 6 * short, "{call} takes {short} steps, then {long}");
        }
        for call in ["list(i)", "count(DISTINCT i)"] {
            let built = over(call, "i % 2 * n");
            assert_eq!(within(1 << 22, &built, &request("", "", 2000)), TRAPPED, "{call}");
        }
    });
}

/// Quadratic time would be hours here.
#[test]
fn long_arguments_that_need_no_steps() {
    const LONG: usize = 200_000;
    on_big_stack(|| {
        let mut session = Session::default();
        let request = request(&"é".repeat(LONG), &("è".repeat(LONG) + "é"), 0);
        for (sql, expected) in [
            ("trim(a, b)", "".into()),
            ("ltrim(a, b) || rtrim(a, b)", "".into()),
            ("translate(a, b, 'x')", "".into()),
            ("levenshtein(a || 'x' || a, a || 'y' || a)", Value::Int(1)),
            ("damerau_levenshtein(a || 'xy' || a, a || 'yx' || a)", Value::Int(1)),
            ("jaro_similarity(a, a)", Value::Double(1.0)),
            ("a || a LIKE '%' || a || 'x%'", Value::Bool(false)),
            ("a || a || 'x' GLOB '*' || a || 'x*'", Value::Bool(true)),
        ] {
            let answer = within(100, &built(&mut session, sql), &request);
            assert_eq!(answer, Ok(vec![vec![expected]]), "{sql}");
        }
    });
}

#[test]
fn the_rows_of_a_static_table_use_up_no_steps() {
    on_big_stack(|| {
        let mut session = Session::default();
        let request = request(&"a word ".repeat(1000), "word 17", 260);
        for sql in [
            "(SELECT min(damerau_levenshtein(b, word)) FROM words)",
            "(SELECT count(*) FROM words WHERE contains(a, word))",
            "(SELECT word FROM words ORDER BY levenshtein(b, word), i LIMIT 1)",
            "(SELECT count(*) FROM words WHERE i < 100 AND list_has_any(l, [i, 1]))",
            "(SELECT median(i + n) FROM words WHERE i >= n)",
            "SELECT (i + n) % 10 AS k, n, string_agg(word || b) AS x FROM __THIS__, words GROUP BY ALL",
        ] {
            let built = built(&mut session, sql);
            let answer = within(1000, &built, &request);
            assert!(answer.is_ok(), "{sql}: {answer:?}");
            assert_eq!(
                [answer],
                *check::interpret(&built.compiled.program, std::slice::from_ref(&request))
            );
        }
    });
}

#[test]
fn a_query_that_takes_one_pass_counts_nothing() {
    on_big_stack(|| {
        let mut session = Session::default();
        for sql in [
            "upper(trim(a, ' -')) || substr(b, n, 3) || translate(a, 'é', 'e')",
            "a LIKE 'x%y%' OR contains(a, b) OR jaro_similarity(a, b) > 0.9",
            "printf('%08.2f', n::DOUBLE)",
            "list_sort(l)[n]",
            "(SELECT sum(i * n) FROM words WHERE word <> a)",
        ] {
            let source = built(&mut session, sql).emit().unwrap().source;
            assert!(!source.contains("work::") && !source.contains("Work("), "{sql}");
        }
    });
}

#[test]
fn changing_one_limit_keeps_the_other() {
    let mut arena = Arena::with_limit(64).with_work_limit(5);
    arena.set_limit(128);
    assert_eq!((arena.limit(), arena.work_limit()), (128, 5));
}

#[test]
fn each_cost_is_some_kernel_s() {
    for start in Cost::names() {
        assert!(Kernel::all().any(|kernel| kernel.name().starts_with(start)), "{start}");
    }
}
