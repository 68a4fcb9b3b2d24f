//! One look-up, beside `FxHashMap` and `phf::Map`.

#[expect(dead_code, unused_macros, reason = "it is compiled here only to be linted")]
mod race;

use std::fmt::Write;
use std::process::{Command, Stdio};

use specgen::Query;
use specgen_duck::db::Db;

use crate::app::App;
use crate::by_hand::Setup;
use crate::report::{Report, count};
use crate::workload::Workload;

const SIZES: [usize; 3] = [16, 3000, 1_000_000];
/// rustc cannot build a `phf::Map` of the largest size in reasonable time.
const LARGEST_PHF: usize = 3000;

/// Each is a name, a SQL type, and the `i`th key. No two keys are equal, and none are dense.
const KEYS: [(&str, &str, &str); 2] = [
    ("integer", "BIGINT", "i * 2654435761 % 1099511627689"),
    ("string", "VARCHAR", "'u' || (i * 2654435761 % 900000011 + 1000000)"),
];

pub fn run(_: &[Workload]) -> Setup<Report> {
    let app = App::new("probes", "rustc-hash = \"2\"")?;
    let (mut modules, mut races) = (String::new(), String::new());
    for ((kind, ty, key), size) in KEYS.into_iter().flat_map(|key| SIZES.map(|size| (key, size))) {
        let table = format!("SELECT {key} AS key, i::DOUBLE AS value FROM range({size}) AS r(i)");
        app.write("t.sql", format!("CREATE TABLE t AS {table}"))?;
        let query =
            Query::sql("SELECT coalesce(value, -1) AS value FROM __THIS__ LEFT JOIN t USING (key)");
        let query = query.input(format!("key {ty} NOT NULL")).statics(app.folder.join("t.sql"));

        let mut names = Vec::new();
        for layout in ["auto", "phf"].into_iter().take(1 + usize::from(size <= LARGEST_PHF)) {
            let name = format!("{kind}_{size}_{layout}");
            app.write(format!("src/{name}.rs"), query.clone().layout(layout).to_source()?)?;
            writeln!(modules, "mod {name};")?;
            names.push(name);
        }
        // The keys of the table, and then as many that are not in it.
        let all =
            format!("SELECT string_agg(({key})::VARCHAR, ' ') FROM range(2 * {size}) AS r(i)");
        let (all, file) = (Db::open()?.query(&all)?, format!("{kind}_{size}.txt"));
        app.write(format!("src/{file}"), all.values[0][0].as_text().ok_or("no keys")?)?;
        writeln!(races, "race!({kind}, include_str!({file:?}), {});", names.join(", "))?;
    }
    app.write(
        "src/main.rs",
        format!("#[macro_use]\nmod race;\n{modules}fn main() {{\n{races}}}\n"),
    )?;
    app.include("tests/bench/src/probes/race.rs")?;

    let output = Command::new(app.build("fastest")?.program).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err("the race failed".into());
    }
    let mut report = Report::new(
        &["Key", "Probes"],
        &["Keys", "`run_one`", "`run`", "`FxHashMap`", "`phf::Map`"],
    );
    for line in String::from_utf8(output.stdout)?.lines() {
        let cells: Vec<&str> = line.split(',').collect();
        let figures = cells[3..].iter().map(ToString::to_string);
        report.row(&cells[..2], [count(cells[2].parse()?)].into_iter().chain(figures));
    }
    Ok(report)
}
