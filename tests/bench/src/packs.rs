//! What a pack costs: beside embedded data on each call, and to write and open at scale.

use std::fs;
use std::process::Command;

use specgen::{Query, Storage};
use specgen_duck::db::Db;
use specgen_ir::sql::Quoted;

use crate::app::{App, Used, install_cli};
use crate::by_hand::Setup;
use crate::report::{Report, count, figure};
use crate::scale::{LOOK_UP, RAW_BYTES, megabytes, table};
use crate::workload::{Timings, Workload};
use crate::workloads::NAMES;

const ROWS: [usize; 2] = [2_000_000, 20_000_000];
const WRITES: usize = 2;

/// Prints the least seconds that it takes to read a file, and to open it as a pack.
const OPENER: &str = r#"
fn main() {
    let path = &std::env::args().nth(1).unwrap();
    let mut best = [f64::INFINITY; 2];
    for at in [0, 1].repeat(5) {
        let start = std::time::Instant::now();
        let read = (at == 0).then(|| std::fs::read(path).unwrap());
        let opened = (at == 1).then(|| query::Data::open(path).unwrap());
        best[at] = best[at].min(start.elapsed().as_secs_f64());
        std::hint::black_box((read, opened));
    }
    print!("{} {}", best[0], best[1]);
}"#;

pub fn calls(asked: &[Workload]) -> Setup<Report> {
    let mut report = Report::new(&["Workload"], &["n = 1", "n = 1024"]);
    for workload in Workload::or_named(asked, &NAMES)? {
        let sides = workload.race_pack()?;
        let alone = sides.each_ref().map(|side| side.warm[0][2]);
        let pairs = [alone, sides.each_ref().map(Timings::per_row_in_largest_batch)];
        let figures = pairs.into_iter().map(|[embedded, pack]| pack / embedded);
        report.row(&[&format!("`{}`", workload.name)], figures.map(figure));
    }
    Ok(report)
}

pub fn large(_: &[Workload]) -> Setup<Report> {
    let columns = [
        "Raw data, MB",
        "Pack, MB",
        "Write, CPU s",
        "Peak memory, MB",
        "Open, ms",
        "Read the file, ms",
    ];
    let mut report = Report::new(&["Rows"], &columns);
    let cli = install_cli()?;
    let app = App::new("opener", "")?;
    app.write("query.sql", LOOK_UP)?;
    let [query, users, pack] =
        ["query.sql", "users.parquet", "users.pack"].map(|it| app.folder.join(it));
    for rows in ROWS {
        let file = Quoted(&users.to_string_lossy()).to_string();
        Db::open()?.execute(&format!("COPY ({}) TO {file}", table(rows)))?;
        if rows == ROWS[0] {
            let source = Query::file(&query).statics(&users).data(Storage::Pack).to_source()?;
            app.write("src/main.rs", format!("mod query {{\n{source}}}\n{OPENER}"))?;
        }
        let mut write = Command::new(&cli);
        write.arg("pack").arg(&query).arg("--statics").arg(&users).arg("-o").arg(&pack);
        let writes = (0..WRITES).map(|_| Used::by(&mut write)).collect::<Setup<Vec<_>>>()?;
        let used =
            writes.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).ok_or("no write")?;

        let said = Command::new(app.build("release")?.program).arg(&pack).output()?.stdout;
        let said = String::from_utf8(said)?;
        let (read, open) = said.split_once(' ').ok_or("the pack did not open")?;
        let sizes = [(rows * RAW_BYTES) as u64, fs::metadata(&pack)?.len()].map(megabytes);
        let costs = [figure(used.seconds), megabytes(used.memory_bytes)];
        let times = [open.parse::<f64>()?, read.parse()?].map(|seconds| figure(seconds * 1e3));
        report.row(&[&count(rows)], sizes.into_iter().chain(costs).chain(times));
    }
    fs::remove_file(users).and(fs::remove_file(pack))?;
    Ok(report)
}
