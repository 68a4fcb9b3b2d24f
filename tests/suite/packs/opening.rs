//! Packs of earlier releases, of other code, and damaged ones.

use std::fs;

use specgen::Storage;
use specgen_duck::compile::on_big_stack;
use specgen_ir::options::Options;
use specgen_runtime::__v1::INTERFACE;
use specgen_runtime::__v1::pack::MAGIC;
use specgen_tests::packs::{QUERIES, Refit, Sample, Victim, mutate, seal, trained};
use specgen_tests::path;

use super::{SMALL, SMALL_POSITION, SMALL_TABLE, assert_right, build, options, pack, start};

fn small(table: &str, sql: &str, options: Options) -> Vec<u8> {
    on_big_stack(|| build(table, sql, options).and_then(|(db, built)| pack(&db, &built)).unwrap())
}

#[track_caller]
fn assert_refused(position: usize, pack: &[u8], words: &str) {
    let error = start(position).load(pack).unwrap().unwrap_err();
    assert!(error.contains(words), "{error}");
}

/// The pack with other text of the same length, and the right checksum.
fn edited(pack: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut fields = pack[..pack.len() - 8].to_vec();
    let at = fields.windows(old.len()).position(|text| text == old.as_bytes()).unwrap();
    fields[at..][..old.len()].copy_from_slice(new.as_bytes());
    seal(fields)
}

/// If this release's own pack was "compiled in another way", raise the runtime's `INTERFACE`. If a
/// term differs, users' packs no longer open: keep the term as it was.
#[test]
fn the_pack_of_each_release_opens() {
    let (sample, folder) = (Sample::new(Refit::STORED).unwrap(), path("data/packs/stored"));
    on_big_stack(|| {
        let built = sample.build(QUERIES[0], Storage::Pack).unwrap();
        let own = folder.join(format!("{INTERFACE}.pack"));
        if !own.exists() && std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always") {
            fs::write(&own, pack(&built.0, &built.1).unwrap()).unwrap();
        }
        assert!(own.exists(), "{own:?} is missing: run this test with INSTA_UPDATE=always");
        for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            assert_right(&mut start(0), &fs::read(&file).unwrap(), &sample, &built);
            assert!(specgen::explain::packs(&file, None).unwrap().contains("bands: 10 rows"));
        }
    });
}

#[test]
fn a_pack_for_other_code_says_what_differs() {
    let refused = |pack: Vec<u8>, words| assert_refused(SMALL_POSITION, &pack, words);
    refused(small(SMALL_TABLE, &SMALL.replace('+', "-"), options()), "the query's text differs");
    let other = Options { input: Some("n INTEGER NOT NULL".into()), ..options() };
    let words = "the input differs\n  in the pack: n INTEGER NOT NULL\n  in the code: n INTEGER\n";
    refused(small(SMALL_TABLE, SMALL, other), words);
    let other = Options { time_zone: Some("Asia/Tokyo".into()), ..options() };
    refused(small(SMALL_TABLE, SMALL, other), "the time zone differs\n  in the pack: Asia/Tokyo");
    let other = Options { shape: Some(specgen::Shape::Many), ..options() };
    refused(small(SMALL_TABLE, SMALL, other), "many rows with (v INTEGER)");
    let words =
        "the table `s` differs\n  in the pack: for a key (n INTEGER), one row with (v BIGINT)";
    refused(small(&SMALL_TABLE.replace('2', "2::BIGINT"), SMALL, options()), words);
    let script = format!("{SMALL_TABLE}; CREATE MACRO \"+\"(a, b) AS a * b");
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("s.sql"), script).unwrap();
    let other = Options { statics: vec![folder.path().join("s.sql")], ..options() };
    refused(small("SELECT 1", SMALL, other), "the logic");
}

#[test]
fn a_pack_for_another_graph_says_which_model_differs() {
    let folder = path("data/trained/retrained_onnx_1");
    let named = ["boosted", "forest", "network", "selected", "encoded"].map(|name| {
        let file = folder.join("models").join(name.replace("network", "selected"));
        format!("{name}={}.onnx", file.display()).into()
    });
    let rows = Some(folder.join("requests.parquet"));
    let other = Options { models: named.into(), rows, input: None, ..options() };
    let pack = small("SELECT 1", &fs::read_to_string(folder.join("query.sql")).unwrap(), other);
    assert_refused(SMALL_POSITION - 1, &pack, "the model 'network' differs\n  in the pack: ONNX");
}

#[test]
fn another_release_needs_only_the_same_terms() {
    let (db, built) = on_big_stack(|| build(SMALL_TABLE, SMALL, options()).unwrap());
    let program = &built.compiled.binding.as_ref().unwrap().contract.program;
    let other = edited(&pack(&db, &built).unwrap(), program, &"0".repeat(program.len()));
    assert_refused(SMALL_POSITION, &other, "compiled in another way");
    let release = "9".repeat(INTERFACE.len());
    let earlier = edited(&other, INTERFACE, &release);
    start(SMALL_POSITION).load(&earlier).unwrap().unwrap();
    let words = format!("the pack is from specgen {release}, and the code from {INTERFACE}");
    assert_refused(SMALL_POSITION, &edited(&earlier, "one row", "two row"), &words);
}

#[test]
fn any_cut_or_changed_byte_is_found() {
    let (pack, mut process) = (small(SMALL_TABLE, SMALL, options()), start(SMALL_POSITION));
    for at in 0..pack.len() {
        let mut changed = pack.clone();
        changed[at] ^= 2 << (at % 7);
        let words = match at.checked_sub(MAGIC.len()) {
            None => ["not a pack"; 2],
            Some(..8) => ["damaged", "and this program reads up to 1"],
            Some(_) => ["damaged"; 2],
        };
        for (bytes, words) in [&pack[..at], &changed].into_iter().zip(words) {
            let error = process.load(bytes).unwrap().unwrap_err();
            assert!(error.contains(words), "at {at}: {error}");
        }
    }
}

/// `prove packs` is the long run.
#[test]
fn a_damaged_pack_with_the_right_checksum_is_refused_or_answers() {
    on_big_stack(|| {
        let sample = Sample::new(Refit { is_odd: true, ..Refit::STORED }).unwrap();
        let queries = QUERIES
            .map(|query| (sample.build(query, Storage::Pack).unwrap().1, sample.requests.clone()));
        let all = queries.into_iter().chain([trained("retrained_lightgbm_1").unwrap()]);
        for (at, (built, requests)) in all.enumerate() {
            let (program, binding) = (&built.compiled.program, built.compiled.binding.as_ref());
            let pack = &binding.unwrap().pack(program, "").unwrap();
            let opened = mutate(Victim { process: start(at), pack, requests: &requests }, 0..150);
            assert!((20..140).contains(&opened.unwrap()));
        }
    });
}
