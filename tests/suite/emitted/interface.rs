//! Emitted code meets a runtime that it was not emitted for.

use specgen::backend::cargo::{Package, Profile};
use specgen_duck::compile::on_big_stack;
use specgen_ir::options::Options;
use specgen_runtime::__v1::INTERFACE;
use specgen_tests::run::{Built, Session};

#[test]
fn code_for_another_runtime_is_one_error() {
    let emitted = on_big_stack(|| {
        let options = Options { input: Some("s VARCHAR".into()), ..Options::default() };
        let sql = "SELECT upper(s) AS u, md5(s) AS m FROM __THIS__";
        Built::new(Session::default().empty()?, sql, options)?.emit()
    });
    // That runtime had other items, and a feature that this one is built without.
    let stale = emitted.unwrap().source.replace(INTERFACE, "0.0.9+1").replace("call::", "gone::");
    let main = "mod features;
        use features::{RowIn, RowOut};
        fn main() {
            let mut arena = specgen_runtime::Arena::new();
            let _: RowOut = features::run_one(&RowIn::default(), &mut arena).unwrap();
        }";
    let files = [("src/main.rs", main), ("src/features.rs", &stale)];
    let package =
        Package { manifest: "", runtime_features: &[], files: &files, profile: Profile::Quick };
    let said = package.build(&["query"]).unwrap_err().to_string();
    let expected = format!("for specgen-runtime 0.0.9+1, and this is {INTERFACE}: emit it again");
    assert!(said.contains(&expected) && said.contains("due to 1 previous error"), "{said}");
}
