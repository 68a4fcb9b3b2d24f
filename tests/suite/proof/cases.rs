//! The case files, and the function table that they must cover.

use specgen_duck::compile::on_big_stack;
use specgen_sql::functions::pattern::{ANY_INT, BIGINT, DOUBLE, VARCHAR};
use specgen_sql::functions::{self, Rules};
use specgen_tests::run::Backend;
use specgen_tests::{cases, path, table};

use super::assert_none;

fn failures(backend: Backend) -> Vec<String> {
    cases::failures(
        &cases::load_all(&[path("cases")]).unwrap(),
        backend,
        specgen::Storage::Embedded,
    )
    .unwrap()
}

#[test]
fn cases_pass_on_the_interpreter_and_reach_every_function() {
    on_big_stack(|| {
        assert_none(&failures(Backend::Interpreter));
        assert_none(&table::unreached(&functions::take_reached()));
    });
}

#[test]
fn cases_pass_compiled() {
    assert_none(&on_big_stack(|| failures(Backend::Compiled)));
}

#[test]
fn cases_of_tables_pass_from_packs() {
    let cases = cases::load_all(&[path("cases/relational")]).unwrap();
    let run = || cases::failures(&cases, Backend::Compiled, specgen::Storage::Pack);
    assert_none(&on_big_stack(run).unwrap());
}

#[test]
fn no_call_matches_two_rows() {
    assert_none(&table::overlaps(functions::rules()));
}

#[test]
fn an_overlap_is_found() {
    let mut rules = Rules::default();
    let mut add = |names, params: &[_], rest| {
        rules.rule(names, params, |_, call| Ok(call.args[0].lane())).rest = rest;
    };
    add("f", &[ANY_INT], Some(VARCHAR));
    add("f", &[DOUBLE], None);
    add("f", &[BIGINT, DOUBLE], None);
    add("g f", &[BIGINT, VARCHAR], None);
    assert_eq!(table::overlaps(rules.all()), ["f(integer, VARCHAR…) and g(BIGINT, VARCHAR)"]);
}

#[test]
fn the_list_of_functions_is_current() {
    let page = std::fs::read_to_string(path("../docs/functions.md")).unwrap();
    let advice = "run `cargo run -p specgen-tests -- functions > docs/functions.md`";
    assert!(page.replace("\r\n", "\n") == on_big_stack(table::manual).unwrap(), "{advice}");
}
