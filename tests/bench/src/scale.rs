//! How the build grows with a static's rows, and with a query's length.

use specgen::Query;
use specgen_duck::db::Db;
use specgen_ir::sql::Quoted;

use crate::app::{App, Build, KEEPS_QUERY, dependency};
use crate::by_hand::Setup;
use crate::report::{Report, count, figure};
use crate::workload::{Workload, generate};

const ROWS: [usize; 2] = [200_000, 2_000_000];
const TABLE: &str = "SELECT 'u' || (i * 2654435761 % 900000011 + 100000000) AS key,
    (i % 1000)::INTEGER AS visits, i / 7 AS spend FROM range($rows) AS r(i)";
/// Of one of its rows: the key's text, an INTEGER and a DOUBLE.
pub const RAW_BYTES: usize = 10 + 4 + 8;
pub const LOOK_UP: &str = "SELECT visits, spend FROM __THIS__ JOIN users USING (key)";

const TERMS: [usize; 2] = [300, 3000];
const INPUT: &str = "a BIGINT, b DOUBLE, c VARCHAR";

pub fn table(rows: usize) -> String {
    TABLE.replace("$rows", &rows.to_string())
}

pub fn megabytes(bytes: u64) -> String {
    figure(bytes as f64 / 1e6)
}

pub fn statics(_: &[Workload]) -> Setup<Report> {
    let columns = ["Rows", "CPU seconds", "Peak memory, MB", "Raw data, MB", "Binary, MB more"];
    let mut report = Report::new(&["Through"], &columns);
    let mut add = |door: &str, rows: usize, (build, bytes): (Build, u64)| {
        let sizes = [build.used.memory_bytes, (rows * RAW_BYTES) as u64, bytes].map(megabytes);
        report.row(&[door], [count(rows), figure(build.used.seconds)].into_iter().chain(sizes));
    };

    let by_macro = App::new("by-macro", &dependency("specgen-macros", "specgen-macros"))?;
    let call = format!("specgen_macros::specialize!({LOOK_UP:?}, statics = \"users.parquet\");");
    let main = format!("mod query {{ {call} }}\n{KEEPS_QUERY}");
    let by_macro = (by_macro, "`specialize!`", vec![("src/main.rs", main)]);

    let needs = format!("[build-dependencies]\n{}", dependency("specgen", "specgen"));
    let script = format!(
        "fn main() {{
            let query = specgen::Query::sql({LOOK_UP:?}).statics(\"users.parquet\");
            query.write_to_out_dir(\"query\").unwrap();
        }}"
    );
    let module = r#"mod query { include!(concat!(env!("OUT_DIR"), "/query.rs")); }"#;
    let files = vec![("build.rs", script), ("src/main.rs", format!("{module}\n{KEEPS_QUERY}"))];
    let by_script = (App::new("by-script", &needs)?, "build.rs", files);

    for (app, door, files) in [by_macro, by_script] {
        for rows in ROWS {
            let file = app.folder.join("users.parquet").to_string_lossy().into_owned();
            Db::open()?.execute(&format!("COPY ({}) TO {}", table(rows), Quoted(&file)))?;
            add(door, rows, app.build_afresh("dev", &files)?);
        }
    }
    let files = [("src/main.rs", phf_program(&table(ROWS[0]))?)];
    add(
        "`phf_codegen`, rustc alone",
        ROWS[0],
        App::new("by-phf", "")?.build_afresh("dev", &files)?,
    );
    Ok(report)
}

/// A program that holds the table as a `phf::Map`.
fn phf_program(table: &str) -> Setup<String> {
    let sql = format!("SELECT key, format('({{}}, {{:.17e}})', visits, spend) FROM ({table})");
    let rows = Db::open()?.query(&sql)?;
    let mut map = phf_codegen::Map::new();
    for (key, value) in rows.values[0].iter().zip(&rows.values[1]) {
        let (key, value) = key.as_text().zip(value.as_text()).ok_or("a NULL in the table")?;
        map.entry(key, value);
    }
    Ok(format!(
        "use specgen_runtime::__v1::table::phf;
        static USERS: phf::Map<&str, (i32, f64)> = {};
        fn main() {{ std::hint::black_box(&USERS); }}",
        map.phf_path("phf").build()
    ))
}

fn columns(terms: usize) -> String {
    let column = |at: usize| match at % 4 {
        0 => format!("a * {at} + 1 AS c{at}"),
        1 => format!("(b - {at}) / {at}.5 AS c{at}"),
        2 => format!("CASE WHEN a > {at} THEN b ELSE {at} END AS c{at}"),
        _ => format!("c || '{at}' AS c{at}"),
    };
    (0..terms).map(column).collect::<Vec<_>>().join(", ")
}

fn arms(terms: usize) -> String {
    let arm = |at: usize| format!("WHEN a < {at} AND b > {} THEN a * {at}", at * 7 % 100);
    format!("CASE {} END AS chosen", (0..terms).map(arm).collect::<Vec<_>>().join(" "))
}

fn sum_of_cases(terms: usize) -> String {
    let term = |at: usize| format!("CASE WHEN c = 'k{at}' THEN b ELSE a * {at}.5::DOUBLE END");
    format!("{} AS total", (0..terms).map(term).collect::<Vec<_>>().join(" + "))
}

fn mapping(terms: usize) -> String {
    let arm = |at: usize| format!("WHEN 'k{at}' THEN {}", at * 37 % 101);
    format!("CASE c {} END AS code", (0..terms).map(arm).collect::<Vec<_>>().join(" "))
}

pub fn queries(_: &[Workload]) -> Setup<Report> {
    let figures = ["Terms", "specgen, s", "rustc, dev, s", "rustc, release, s"];
    let mut report = Report::new(&["Query"], &figures);
    type Writer = fn(usize) -> String;
    let kinds: [(_, Writer); 4] = [
        ("columns", columns),
        ("arms of one CASE", arms),
        ("a CASE of constants", mapping),
        ("a sum of CASEs", sum_of_cases),
    ];
    let app = App::new("long", "")?;
    for (kind, select) in kinds {
        for terms in TERMS {
            let query = Query::sql(format!("SELECT {} FROM __THIS__", select(terms))).input(INPUT);
            let (source, generating) = generate(&query)?;
            let files = [("src/main.rs", format!("mod query {{\n{source}}}\n{KEEPS_QUERY}"))];
            let (dev, _) = app.build_afresh("dev", &files)?;
            let (release, _) = app.build_afresh("release", &files)?;
            let seconds = [generating, dev.used.seconds, release.used.seconds].map(figure);
            report.row(&[kind], [count(terms)].into_iter().chain(seconds));
        }
    }
    Ok(report)
}
