//! One look-up, beside `FxHashMap` and `phf::Map`. The race is a program of its own, since its
//! largest tables would slow every build of this one.

#[path = "probes/race.rs"]
#[expect(dead_code, unused_macros, reason = "it is compiled here only to be linted")]
mod race;

use std::fmt::Write;
use std::fs;
use std::process::Command;

use specgen::Query;
use specgen::backend::cargo::{Package, Profile};
use specgen::db::Db;

use crate::by_hand::Setup;
use crate::header;

const SIZES: [usize; 3] = [16, 3000, 1_000_000];
/// rustc cannot build a `phf::Map` of the largest size in reasonable time.
const LARGEST_PHF: usize = 3000;

/// Each is a name, a SQL type, and the `i`th key. No two keys are equal, and none are dense.
const KEYS: [(&str, &str, &str); 2] = [
    ("integer", "BIGINT", "i * 2654435761 % 1099511627689"),
    ("string", "VARCHAR", "'u' || (i * 2654435761 % 900000011 + 1000000)"),
];

pub fn run() -> Setup<()> {
    let folder = tempfile::tempdir()?;
    let mut files = vec![("src/race.rs".to_owned(), include_str!("probes/race.rs").to_owned())];
    let (mut modules, mut races) = (String::new(), String::new());
    for ((kind, ty, key), size) in KEYS.into_iter().flat_map(|key| SIZES.map(|size| (key, size))) {
        let script = folder.path().join(format!("{kind}_{size}.sql"));
        let table = format!("SELECT {key} AS key, i::DOUBLE AS value FROM range({size}) AS r(i)");
        fs::write(&script, format!("CREATE TABLE t AS {table}"))?;
        let query =
            Query::sql("SELECT coalesce(value, -1) AS value FROM __THIS__ LEFT JOIN t USING (key)");
        let query = query.input(format!("key {ty} NOT NULL")).statics(script);

        let mut names = Vec::new();
        for layout in ["auto", "phf"].into_iter().take(1 + usize::from(size <= LARGEST_PHF)) {
            let name = format!("{kind}_{size}_{layout}");
            files.push((format!("src/{name}.rs"), query.clone().layout(layout).to_source()?));
            writeln!(modules, "mod {name};")?;
            names.push(name);
        }
        // The keys of the table, and then as many that are not in it.
        let all =
            format!("SELECT string_agg(({key})::VARCHAR, ' ') FROM range(2 * {size}) AS r(i)");
        let all = Db::open()?.query(&all)?.values[0][0].as_text().map(str::to_owned);
        files.push((format!("src/{kind}_{size}.txt"), all.ok_or("no keys")?));
        writeln!(
            races,
            "race!({kind}, include_str!(\"{kind}_{size}.txt\"), {});",
            names.join(", ")
        )?;
    }
    let main = format!("#[macro_use]\nmod race;\n{modules}fn main() {{\n{races}}}\n");
    files.push(("src/main.rs".to_owned(), main));

    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    let (manifest, profile) = ("rustc-hash = \"2\"", Profile::Fastest);
    let package = Package { manifest, runtime_features: &["phf"], files: &files, profile };
    let program = package.build(&[&format!("query{}", std::env::consts::EXE_SUFFIX)])?.remove(0);
    header(3, &["Key", "Keys", "Probes", "specgen", "`FxHashMap`", "`phf::Map`"]);
    if Command::new(program).status()?.success() { Ok(()) } else { Err("the race failed".into()) }
}
