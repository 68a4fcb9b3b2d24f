//! The errors that a refit's rows can cause, whether its tables are held or streamed.

use specgen::{ErrorKind, Shape};
use specgen_duck::compile::on_big_stack;
use specgen_ir::options::Options;

use super::{build, options, pack};

/// One more row joins a table that has no conflict.
fn assert_refused(row: &str, join: &str, words: &str) {
    for rows in [10, 270_000] {
        let table = format!(
            "CREATE TABLE s AS SELECT i::INTEGER * 2 AS k, k + 2 AS high, k AS v FROM range({rows}) r(i); \
             INSERT INTO s VALUES {row}"
        );
        let options = Options { skips_large: true, shape: Some(Shape::Filter), ..options() };
        let error = on_big_stack(|| {
            let built = build(&table, &format!("SELECT v FROM __THIS__ {join}"), options);
            built.and_then(|(db, built)| pack(&db, &built)).err().unwrap()
        });
        let words = words.replace("LAST", &(rows + 1).to_string());
        assert!(error.kind() == ErrorKind::Refused && error.message().contains(&words), "{error}");
    }
}

#[test]
fn a_repeated_key_is_shown() {
    assert_refused("(4, 0, 0)", "JOIN s ON k = n", "rows 3 and LAST of `s` both have the key (4)");
}

#[test]
fn ranges_that_overlap_are_shown() {
    let words = "the ranges of rows 3 and LAST of `s` overlap";
    assert_refused("(5, 6, 0)", "JOIN s ON n >= k AND n < high", words);
}

#[test]
fn rows_that_tie_are_shown() {
    assert_refused("(4, 0, 0)", "ASOF JOIN s ON n >= k", "tie in this ASOF JOIN at (k) = (4)");
}
