//! Finding and reading model files.

use std::fs;

use specgen::ErrorKind;
use specgen_duck::models::Models;
use specgen_ir::options::Options;
use specgen_sql::model::read;
use specgen_tests::models::mutate;
use specgen_tests::path;

fn trained(file: &str) -> Vec<u8> {
    fs::read(path("data/trained").join(file)).unwrap()
}

#[test]
fn damaged_files_are_refused_or_scored() {
    let scored = mutate::run(0..400).unwrap();
    assert!((40..360).contains(&scored), "{scored}");
}

#[test]
fn what_is_not_known_is_refused_by_name() {
    let (lightgbm, xgboost) = ("lightgbm/models/gamma.txt", "xgboost/models/tweedie.json");
    for (file, old, new, word) in [
        (lightgbm, "objective=gamma", "objective=novel", "`novel`"),
        (lightgbm, "version=v4", "version=v5", "`v5`"),
        (lightgbm, "is_linear=0", "is_linear=1", "`is_linear`"),
        (
            "catboost/models/scaled.json",
            "\"loss_function\":{\"params\":{},\"type\":\"RMSE\"",
            "\"loss_function\":{\"params\":{},\"type\":\"Novel\"",
            "`Novel`",
        ),
        ("catboost/models/plain.cbm", "Model_v1", "Model_v2", "Model_v2`"),
        ("onnx_text/models/bounded.onnx", r"\b\w\w+\b", r"\b\w\d+\b", "token pattern"),
        (lightgbm, "max_feature_idx=3", "max_feature_idx=0", "tests feature"),
        (lightgbm, "tree_sizes=", "tree_sizes=1 ", "some are missing"),
        (xgboost, "reg:tweedie", "reg:novel", "`reg:novel`"),
        (xgboost, "[3,2,0]", "[4,0,0]", "`4.0.0`"),
        (xgboost, "\"gbtree\"", "\"gbnew\"", "`gbnew`"),
        (xgboost, "\"left_children\":[1", "\"left_children\":[0", "two parents"),
        ("onnx/models/network.onnx", "\"\x07Sigmoid", "\"\x07Shrinks", "`Shrinks`"),
        ("onnx/models/boosted.onnx", "LOGISTIC", "LOGISTIX", "`LOGISTIX`"),
    ] {
        let (mut bytes, extension) = (trained(file), file.rsplit('.').next().unwrap());
        assert!(read("m", extension, &bytes).is_ok(), "{file}");
        let at = bytes.windows(old.len()).rposition(|found| found == old.as_bytes()).unwrap();
        bytes.splice(at..at + old.len(), new.bytes());
        let error = read("m", extension, &bytes).err().unwrap_or_else(|| panic!("{new} is read"));
        assert!(error.kind() == ErrorKind::Refused && error.message().contains(word), "{error}");
    }
}

#[test]
fn a_folder_may_hold_other_files() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Price.txt"), trained("lightgbm/models/gamma.txt")).unwrap();
    fs::write(folder.path().join("notes.txt"), "trained on Tuesday").unwrap();
    fs::write(folder.path().join("train.py"), "").unwrap();
    let load = |models: &[&str]| {
        let models = models.iter().map(Into::into).collect();
        Models::load(&Options { base: folder.path().into(), models, ..Options::default() })
    };
    let models = load(&[".", "again=Price.txt"]).unwrap();
    assert!(models.catalog.get("price").is_ok() && models.catalog.get("again").is_ok());
    assert!(models.catalog.get("notes").err().unwrap().message().contains("not LightGBM text"));
    assert!(
        models.catalog.get("train").err().unwrap().to_string().contains("are 'Price', 'again'")
    );
    let kind = |models: &[&str]| load(models).err().unwrap().kind();
    assert_eq!(kind(&["notes.txt"]), ErrorKind::Refused);
    assert_eq!(kind(&["Price.txt", "price=notes.txt"]), ErrorKind::Refused);
    assert_eq!(kind(&["absent.txt"]), ErrorKind::Io);
    assert_eq!(kind(&["name=."]), ErrorKind::Usage);
}
