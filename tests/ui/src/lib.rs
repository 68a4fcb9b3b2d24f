//! Pins the macro's errors. `TRYBUILD=overwrite` records them again.

#[cfg(test)]
mod packs;

#[test]
fn a_wrong_call_gives_one_clear_error() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
