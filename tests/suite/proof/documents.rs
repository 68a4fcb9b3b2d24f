//! JSON that is damaged, or nested past the limit.

use specgen_duck::check;
use specgen_duck::compile::on_big_stack;
use specgen_duck::db::Db;
use specgen_ir::options::Options;
use specgen_ir::value::Value;
use specgen_tests::documents;
use specgen_tests::run::Built;

#[test]
fn damaged_documents_are_read_as_duckdb_reads_them() {
    super::assert_none(&on_big_stack(|| documents::run(0..14).unwrap().0));
}

#[test]
fn nesting_past_the_limit_is_a_trap_that_try_does_not_catch() {
    on_big_stack(|| {
        let options = Options { input: Some("d VARCHAR".into()), ..Options::default() };
        let built = Built::new(
            &Db::open().unwrap(),
            "SELECT TRY(json_normalize(d)) FROM __THIS__",
            options,
        )
        .unwrap();
        let nested = |depth| vec![Value::from(&*("[".repeat(depth) + &"]".repeat(depth)))];
        let answers = check::interpret(&built.compiled.program, &[nested(256), nested(257)]);
        assert_eq!(answers[0].as_ref().unwrap(), &[nested(256)]);
        assert!(answers[1].as_ref().unwrap_err().is_limit());
    });
}
