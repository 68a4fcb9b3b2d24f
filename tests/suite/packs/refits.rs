//! The code depends on no value, and any refit loads into it.

use sha2::{Digest, Sha256};
use specgen::Storage;
use specgen_duck::check::{self, same_answer};
use specgen_duck::compile::on_big_stack;
use specgen_duck::digest::hex;
use specgen_ir::options::Options;
use specgen_pack::file::{self, Contract, Held};
use specgen_tests::packs::{QUERIES, Refit, Sample, trained};

use super::{CODE, LIBRARIES, SMALL, SMALL_POSITION, assert_right, build, options, pack, start};

#[test]
fn each_refit_has_the_same_code_and_duckdbs_answers() {
    let refits = [(0, false, 1), (1, true, 2), (40, true, 3), (600, false, 2)];
    on_big_stack(|| {
        let mut processes = [0, 1].map(start);
        for (rows, is_odd, training) in refits {
            let sample = Sample::new(Refit { rows, is_odd, training }).unwrap();
            for ((query, code), process) in QUERIES.iter().zip(&*CODE).zip(&mut processes) {
                let built = sample.build(query, Storage::Pack).unwrap();
                assert!(built.1.emit().unwrap().source == code.source, "{query}, {rows} rows");
                assert_right(process, &pack(&built.0, &built.1).unwrap(), &sample, &built);
            }
        }
    });
}

/// The workloads' tests hold the interpreter to the libraries' own scores.
#[test]
fn retrained_models_have_the_same_code_and_their_own_scores() {
    on_big_stack(|| {
        for (at, library) in (QUERIES.len()..).zip(LIBRARIES) {
            let mut process = start(at);
            for name in [2, 3].map(|number| format!("retrained_{library}_{number}")) {
                let (built, requests) = trained(&name).unwrap();
                assert!(built.emit().unwrap().source == CODE[at].source, "{name}");
                let (program, binding) = (&built.compiled.program, &built.compiled.binding);
                let pack = binding.as_ref().unwrap().pack(program, "").unwrap();
                process.load(&pack).unwrap().unwrap();
                let ours = process.answers(&requests).unwrap();
                let plain = check::interpret(program, &requests);
                assert!(ours.iter().zip(&plain).all(|(a, b)| same_answer(a, b)), "{name}");
            }
        }
    });
}

#[test]
fn a_table_too_large_to_hold_has_the_same_code_and_the_same_pack() {
    let table =
        "CREATE TABLE s AS SELECT i::INTEGER * 7 AS n, i::INTEGER AS v FROM range(270000) r(i)";
    on_big_stack(|| {
        let [held, streamed] = [false, true].map(|skips_large| {
            let (db, built) = build(table, SMALL, Options { skips_large, ..options() }).unwrap();
            assert_eq!(built.compiled.binding.as_ref().unwrap().has_values, !skips_large);
            assert!(built.emit().unwrap().source == CODE[SMALL_POSITION].source);
            pack(&db, &built).unwrap()
        });
        assert!(held == streamed);
        let mut process = start(SMALL_POSITION);
        process.load(&streamed).unwrap().unwrap();
        let row = |number| vec![specgen_ir::value::Value::Int(number)];
        let answers = process.answers(&[row(7 * 269_999), row(8)]).unwrap();
        assert_eq!(answers, [Ok(vec![row(8 * 269_999)]), Ok(Vec::new())]);
    });
}

#[test]
fn the_same_inputs_give_the_same_bytes_held_or_streamed() {
    let sample = Sample::new(Refit { rows: 30, is_odd: true, training: 2 }).unwrap();
    for query in QUERIES {
        on_big_stack(|| {
            let [(db, built), again] =
                [(); 2].map(|()| sample.build(query, Storage::Pack).unwrap());
            assert!(pack(&db, &built).unwrap() == pack(&again.0, &again.1).unwrap());
            let (program, mut held) = (&built.compiled.program, Vec::new());
            file::write(program, (&Contract::default(), ""), &Held, &mut held).unwrap();
            let streamed = built.compiled.binding.as_ref().unwrap().digest(&db, program).unwrap();
            assert_eq!(streamed, hex(Sha256::new_with_prefix(held)));
        });
    }
}
