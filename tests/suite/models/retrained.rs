//! With a pack, a model that is trained again keeps its program, and gives the embedded answers.
//! The workloads' tests compare those with the libraries' own.

use std::fs;

use specgen_duck::check::{self, Answer};
use specgen_duck::compile::on_big_stack;
use specgen_duck::db::Db;
use specgen_duck::front;
use specgen_ir::options::{Options, Storage};
use specgen_ir::weights::Kind;
use specgen_ir::{Op, Program};
use specgen_sql::model::read;
use specgen_tests::path;
use specgen_tests::run::Built;

use super::assert_same;

/// A folder of `data/trained`.
struct Case(String);

impl Case {
    fn text(&self, file: &str) -> Option<String> {
        fs::read_to_string(path("data/trained").join(&self.0).join(file)).ok()
    }

    /// The query, and its answers to the case's requests.
    fn run(&self, sql: &str, data: Storage) -> (Built, Vec<Answer>) {
        let (db, folder) = (Db::open().unwrap(), path("data/trained").join(&self.0));
        let options = Options {
            models: vec![folder.join("models")],
            input: self.text("input.txt"),
            rows: Some(folder.join("requests.parquet")),
            data,
            ..Options::default()
        };
        let built = Built::new(&db, sql, options.clone())
            .unwrap_or_else(|error| panic!("{}: {error}", self.0));
        let rows = front::rows_sql(&db, &built.prepared, &options).unwrap().unwrap();
        let answers = check::interpret(&built.compiled.program, &db.query(&rows).unwrap().rows());
        (built, answers)
    }

    fn structure(&self, file: &str) -> String {
        let bytes = fs::read(path("data/trained").join(&self.0).join("models").join(file)).unwrap();
        read("m", file.rsplit('.').next().unwrap(), &bytes).unwrap().structure()
    }
}

fn entries(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(path("data/trained").join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// All that code is emitted from.
fn code(program: &Program) -> String {
    let models = program.models.iter().map(|model| {
        let shape = match &model.kind {
            Kind::Forest(forest) => {
                let (inputs, outputs) = (forest.features, forest.start.len());
                format!("forest {:?} {inputs} {outputs} {}", forest.real, forest.takes_start)
            }
            Kind::Dense(dense) => {
                let (inputs, outputs) = (dense.inputs(), dense.start.len());
                format!("dense {:?} {:?} {inputs} {outputs}", dense.real, dense.sums)
            }
            Kind::Network(network) => {
                let (first, last) = (&network.0[0], network.0.last().unwrap());
                format!(
                    "network {:?} {} {}",
                    network.real(),
                    first.product.inputs(),
                    last.bias.len()
                )
            }
            Kind::Symmetric(trees) => format!("symmetric {}", trees.outputs),
            Kind::Nearest(_) => unreachable!("no file holds one"),
        };
        format!("{} {:?} {:?} {shape}\n", model.name, model.params, model.results)
    });
    let vars =
        program.vars.iter().map(|var| format!("{} {} {:?}\n", var.name, var.ty, var.constant));
    models.chain(vars).fold(format!("{program:#}"), |all, line| all + &line)
}

fn keeps_its_program(library: &str) {
    let cases = [1, 2, 3].map(|number| Case(format!("retrained_{library}_{number}")));
    let sql = cases[0].text("query.sql").unwrap();
    let codes = on_big_stack(|| {
        cases.each_ref().map(|case| code(&case.run(&sql, Storage::Pack).0.compiled.program))
    });
    for (case, code) in cases.iter().zip(&codes).skip(1) {
        assert_eq!(codes[0].lines().zip(code.lines()).find(|(a, b)| a != b), None, "{}", case.0);
        assert_eq!(codes[0].len(), code.len(), "{}", case.0);
        for file in entries(&format!("{}/models", case.0)) {
            assert_eq!(cases[0].structure(&file), case.structure(&file), "{file} of {}", case.0);
        }
    }
}

#[test]
fn lightgbm_keeps_its_program() {
    keeps_its_program("lightgbm");
}

#[test]
fn xgboost_keeps_its_program() {
    keeps_its_program("xgboost");
}

#[test]
fn onnx_keeps_its_program() {
    keeps_its_program("onnx");
}

#[test]
fn a_pack_gives_the_embedded_answers() {
    on_big_stack(|| {
        for case in entries("").into_iter().map(Case) {
            let sql = case.text("query.sql").unwrap();
            let [embedded, pack] =
                [Storage::Embedded, Storage::Pack].map(|data| case.run(&sql, data).1);
            assert!(embedded.iter().all(Result::is_ok), "{}", case.0);
            assert_same(&pack, &embedded, &case.0);
        }
    });
}

#[test]
fn a_pack_traps_on_a_category_that_xgboost_does_not_know() {
    let calls = [
        "predict('estimator', \"Net pay\", hue, shop, city || 'see', categories := 'values')",
        "predict('estimator', \"Net pay\", hue, shop + 1, city, categories := 'values')",
        "predict('dart', list_reverse([stars + 1, hashed]), categories := 'values')",
    ];
    for call in calls {
        let (case, sql) = (Case("frames_xgboost".into()), format!("SELECT {call} FROM __THIS__"));
        let call = |data| on_big_stack(|| case.run(&sql, data).1);
        let pack = call(Storage::Pack);
        assert!(pack.iter().any(Result::is_ok) && pack.iter().any(Result::is_err), "{sql}");
        assert_same(&pack, &call(Storage::Embedded), &sql);
    }
}

#[test]
fn a_pack_takes_a_category_of_any_type() {
    let numbers = ["DECIMAL(25, 2)", "HUGEINT", "UBIGINT", "SMALLINT", "BOOLEAN", "FLOAT"];
    let calls = numbers.map(|ty| {
        let features = format!("pay, noise, TRY_CAST(kids AS {ty}), TRY_CAST(shop AS {ty}), hue");
        format!("predict('odds', {features}, categories := 'values')")
    });
    let each = |name: &str, calls: &[String]| {
        let (case, sql) = (Case(name.into()), format!("SELECT {} FROM __THIS__", calls.join(", ")));
        let [embedded, pack] =
            [Storage::Embedded, Storage::Pack].map(|data| on_big_stack(|| case.run(&sql, data).1));
        assert_same(&pack, &embedded, &sql);
    };
    // A FLOAT cannot tell the third's shops apart.
    each("retrained_lightgbm_1", &calls);
    each("retrained_lightgbm_2", &calls);
    each("retrained_lightgbm_3", &calls[..5]);
}

#[test]
fn calls_with_the_same_features_score_once() {
    for (case, arguments) in [
        ("retrained_lightgbm_1", "'odds', t"),
        ("retrained_lightgbm_1", "'listed', list_reverse([kids, pay]), categories := 'values'"),
        ("retrained_xgboost_1", "'stopped', t"),
        ("retrained_onnx_1", "'boosted', pay, kids, noise"),
    ] {
        let sql = format!("SELECT predict({arguments}), predict_raw({arguments}) FROM __THIS__ t");
        let [embedded, pack] = [Storage::Embedded, Storage::Pack].map(|data| {
            let (built, mut scores) = (on_big_stack(|| Case(case.into()).run(&sql, data).0), 0);
            built.compiled.program.body.walk(&mut |block| {
                scores += block.insts.iter().filter(|it| matches!(it.op, Op::Model { .. })).count();
            });
            scores
        });
        assert_eq!(pack, embedded, "{sql}");
    }
}

/// Packs hold these lines, so a release must not change them.
#[test]
fn a_structure_is_one_stable_line() {
    for (case, file, line) in [
        ("lightgbm", "sloped.txt", "LightGBM, 4 features, 1 output, logistic"),
        ("lightgbm", "bagged.txt", "LightGBM, 4 features, 1 output, logistic"),
        ("lightgbm", "softmax.txt", "LightGBM, 4 features, 3 outputs, softmax"),
        ("xgboost", "tweedie.json", "XGBoost, 4 features, 1 output, exponential"),
        (
            "frames_xgboost",
            "linear.ubj",
            "XGBoost, 2 named features, 3 outputs, linear, softmax (8a5a4708ca54)",
        ),
        (
            "frames_lightgbm",
            "ordered.txt",
            "LightGBM, 2 named features, 1 output, identity (2aa4218eebb0)",
        ),
        (
            "retrained_onnx_1",
            "network.onnx",
            "ONNX, 3 features, 2 outputs, steps impute subtract multiply layers (04fcc2349d48)",
        ),
        (
            "retrained_onnx_1",
            "encoded.onnx",
            "ONNX, 3 named features, 1 output, steps trunc position pick impute equals trees add (92ad7f119d28)",
        ),
    ] {
        assert_eq!(Case(case.into()).structure(file), line);
    }
}

/// Of all ONNX graphs with the same inputs, two have one line exactly if they have one program.
#[test]
fn a_structure_tells_which_graphs_share_a_program() {
    let case = Case("onnx".into());
    let calls = case.text("query.sql").unwrap();
    let each = entries("onnx/models").into_iter().filter_map(|file| {
        let name = file.strip_suffix(".onnx")?;
        calls.contains(&format!("predict('{name}', a, b, c, code)")).then_some(())?;
        let features = format!("'{name}', a, b, c, code");
        let sql = format!("SELECT predict({features}) p, predict_raw({features}) r FROM __THIS__");
        let built = on_big_stack(|| case.run(&sql, Storage::Pack).0);
        let text = code(&built.compiled.program);
        let text = text.replace(&format!("\"{name}"), "\"").replace(&format!("\n{name}"), "\n");
        Some((case.structure(&file), text.trim_start_matches(name).to_owned(), file))
    });
    let all: Vec<_> = each.collect();
    assert!(all.len() > 10);
    for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        assert_eq!(a.0 == b.0, a.1 == b.1, "{} and {}", a.2, b.2);
    }
}
