//! The macro with `data = "pack"`. It is given no rows, and answers from a pack that has some.

use specgen_runtime::{Arena, PackErrorKind};

specgen_macros::specialize!(
    file = "../data/packs/lookups.sql",
    name = lookups,
    statics = ["../data/packs/no_rows.sql", "../data/packs/tables.sql"],
    models = [
        "../data/trained/retrained_lightgbm_2/models/numbers.txt",
        "../data/trained/retrained_onnx_2/models/network.onnx",
    ],
    input = "n BIGINT, s VARCHAR, x DOUBLE",
    fit = "../data/packs/no_rows.csv",
    data = "pack",
);

specgen_macros::specialize!("FROM __THIS__", name = other, input = "n BIGINT", data = pack);

const STORED: &str = "../data/packs/stored/0.1.0+4.pack";

#[test]
fn a_pack_is_shared_between_threads() {
    let data = std::sync::Arc::new(lookups::Data::open(STORED).unwrap());
    let bytes = std::fs::read(STORED).unwrap();
    assert_eq!(data.fingerprint().as_bytes(), &bytes[32..96]);
    let ask = move || {
        let row = lookups::RowIn { n: 11.into(), s: "k1".into(), x: 0.25.into() };
        lookups::OwnedRowOut::from(lookups::run_one(&data, &row, &mut Arena::new()).unwrap())
    };
    assert_eq!(std::thread::spawn(ask).join().unwrap().word.as_deref(), Some("word 1k1"));
}

#[test]
fn each_failure_to_open_has_its_kind() {
    let mut bytes = std::fs::read(STORED).unwrap();
    let kind = |bytes: &[u8]| other::Data::from_bytes(bytes).unwrap_err().kind();
    assert_eq!(kind(&bytes), PackErrorKind::Mismatch);
    assert_eq!(kind(&bytes[..bytes.len() - 1]), PackErrorKind::Damaged);
    bytes[16] += 1;
    assert_eq!(kind(&bytes), PackErrorKind::Version);
    for path in ["no such.pack", "src"] {
        let error = other::Data::open(path).unwrap_err();
        assert!(error.kind() == PackErrorKind::Io && error.to_string().contains(path), "{error}");
    }
}
