//! Files as people save them give the clean file's answer, or a message that names the cause.

use std::fs;

use specgen_duck::db::Db;
use specgen_ir::sql::Quoted;

use super::Project;

const CLEAN: &str = "code,rate\n007,1.5\n#12,\n";
const VALUES: &str = "(VALUES ('007', 1.5::DOUBLE), ('#12', NULL)) AS t(code, rate)";
const JOIN: &str = "SELECT code, rate FROM __THIS__, t";

/// Reads a file as a static, as declared rows, and as the rows that give the columns.
#[track_caller]
fn check(project: Project, path: &str) {
    let read = |project: &Project, sql| {
        let built = project.built(sql);
        let expected = built.answer(&format!("FROM {VALUES}"));
        if built.db.query("FROM __THIS__").unwrap().len == 0 {
            built.db.execute("INSERT INTO __THIS__ VALUES (1)").unwrap();
        }
        assert_eq!(built.answer(&built.prepared.reference), expected, "{path}");
    };
    let project = project.with(|options| options.rows = Some(path.into()));
    read(&project, "SELECT code, rate FROM __THIS__");
    let project = project.with(|options| options.input = Some("code VARCHAR, rate DOUBLE".into()));
    read(&project, "FROM __THIS__");
    let project = project.with(|options| {
        (options.rows, options.input) = (None, Some("x INT".into()));
        options.statics = vec![format!("t={path}").into()];
    });
    read(&project, JOIN);
}

#[track_caller]
fn check_text(name: &str, content: &str) {
    let project = Project::new();
    project.write(name, content);
    check(project, name);
}

/// Has DuckDB write the rows that pass `filter`.
fn write(project: &Project, name: &str, select: &str, filter: &str) {
    let path = project.write(name, "");
    let path = Quoted(path.to_str().unwrap());
    let copy = format!("COPY (SELECT {select} FROM {VALUES} WHERE {filter}) TO {path}");
    Db::open().unwrap().execute(&copy).unwrap();
}

fn static_error(name: &str, content: impl AsRef<[u8]>) -> String {
    let project = Project::new().with_static(name, content);
    project.with(|options| options.input = Some("x INT".into())).error(JOIN)
}

fn rows_error(name: &str, content: &str) -> String {
    let project = Project::new().with(|options| {
        (options.rows, options.input) =
            (Some(name.into()), Some("code VARCHAR, rate DOUBLE".into()));
    });
    project.write(name, content);
    project.error("FROM __THIS__")
}

#[test]
fn csv_with_any_separator() {
    for separator in [",", ";", "|", "\t"] {
        check_text("t.csv", &CLEAN.replace(',', separator));
    }
    check_text("t.TSV", &CLEAN.replace(',', "\t"));
}

#[test]
fn csv_with_a_byte_order_mark_or_crlf() {
    check_text("t.csv", &format!("\u{feff}{CLEAN}"));
    check_text("t.csv", &CLEAN.replace('\n', "\r\n"));
}

#[test]
fn csv_with_blank_rows() {
    check_text("t.csv", &format!("\n{}\n", CLEAN.replace('\n', "\n\n")));
}

#[test]
fn csv_with_a_title() {
    check_text("t.csv", &format!("Rates for 2024\n\n{CLEAN}"));
    check_text("t.csv", &format!("Rates for 2024,\n,\n{CLEAN}"));
}

#[test]
fn csv_with_headers_in_another_case_and_order() {
    check_text("t.csv", "RATE,other,Code\n1.5,x,007\n,y,#12\n");
}

#[test]
fn codes_keep_their_zeros() {
    let project = Project::new().with_static("t.csv", "code\n007\n010\n").with(|options| {
        (options.rows, options.input) = (Some("rows.csv".into()), Some("v VARCHAR".into()));
    });
    project.write("rows.csv", "v\n1.10\n");
    let built = project.built("FROM __THIS__, t");
    let expected = built.answer("VALUES ('1.10', '007'), ('1.10', '010')");
    assert_eq!(built.answer(&built.prepared.reference), expected);
}

#[test]
fn json_arrays_and_lines() {
    let (one, two) = (r#"{"code": "007", "rate": 1.5}"#, r##"{"code": "#12"}"##);
    check_text("t.json", &format!("[\r\n  {one},\r\n  {two}\r\n]"));
    check_text("t.jsonl", &format!("{one}\n\n{two}"));
    let wide: String = (0..300).map(|n| format!("\"f{n}\": \"\", ")).collect();
    let project = Project::new().with_static("t.json", format!("{{{wide}\"code\": \"a\"}}"));
    assert_eq!(project.built("FROM __THIS__ JOIN t USING (code)").prepared.names.len(), 301);
}

#[test]
fn parquet_from_pandas_and_polars() {
    for name in ["pandas.parquet", "polars.parquet"] {
        let project = Project::new();
        project.write(name, fs::read(specgen_tests::path("data/files").join(name)).unwrap());
        check(project, name);
    }
}

#[test]
fn a_folder_of_parts() {
    let project = Project::new();
    write(&project, "data/t/part-00000-a1-c000.snappy.parquet", "*", "rate > 0");
    write(&project, "data/t/part-00001-a1-c000.snappy.parquet", "*", "rate IS NULL");
    project.write("data/t/_SUCCESS", "");
    project.write("data/t/.part-00000-a1-c000.snappy.parquet.crc", "crc");
    let project = project.with(|options| options.statics = vec!["data".into()]);
    assert_eq!(project.built("FROM __THIS__ JOIN t USING (code)").prepared.read.len(), 4);
    check(project.with(|options| options.statics.clear()), "data/t");
}

#[test]
fn a_folder_of_partitions() {
    let project = Project::new();
    write(&project, "t/code=007/0.parquet", "rate", "rate > 0");
    write(&project, "t/code=%2312/0.parquet", "rate", "rate IS NULL");
    check(project, "t");
}

#[test]
fn compressed_text() {
    let project = Project::new();
    write(&project, "t.csv.gz", "*", "true");
    check(project, "t.csv.gz");
}

#[test]
fn paths_with_spaces_quotes_and_patterns() {
    let project = Project::new();
    project.write("a=b/o'k \"é\" 1.csv", "code,rate\nwrong,0\n");
    project.write("a=b/o'k \"é\" [1].csv", CLEAN);
    check(project, "a=b/o'k \"é\" [1].csv");
}

#[test]
fn queries_with_comments_a_semicolon_and_crlf() {
    let project = Project::new().with(|options| options.input = Some("x INT".into()));
    let built = project.built("\u{feff}-- a; b\r\nSELECT /* ' */ x\r\nFROM __THIS__; -- end\r\n");
    assert_eq!(built.answer(&format!("FROM ({})", built.prepared.reference)), ["INTEGER"]);
}

#[test]
fn a_database_gives_its_tables_views_and_macros() {
    let project = Project::new().with(|options| options.statics = vec!["my db.duckdb".into()]);
    let path = project.folder.path().join("my db.duckdb");
    let script = format!(
        "ATTACH {} AS d; USE d; CREATE TYPE mood AS ENUM ('a'); CREATE TABLE t AS SELECT *, 'a'::mood FROM {VALUES};
         CREATE VIEW v AS FROM t WHERE rate > 0; CREATE MACRO twice(x) AS 2 * x",
        Quoted(path.to_str().unwrap())
    );
    Db::open().unwrap().execute(&script).unwrap();
    assert_eq!(
        project.built("SELECT twice(rate) FROM __THIS__ JOIN v USING (code)").frozen(),
        "v:1"
    );
}

#[test]
fn a_folder_may_hold_files_that_the_query_does_not_use() {
    let project = Project::new().with(|options| options.statics = vec!["data".into()]);
    project.write("data/t.csv", CLEAN);
    project.write("data/broken.parquet", "no");
    project.write("data/notes.txt", "no");
    assert_eq!(project.built("FROM __THIS__ JOIN t USING (code)").prepared.names, ["code", "rate"]);
}

#[test]
fn a_script_may_restate_a_setting() {
    let project =
        Project::new().with_static("s.sql", "SET TimeZone = 'UTC'; CREATE TABLE t (k INT)");
    assert_eq!(project.built("FROM __THIS__ JOIN t USING (k)").prepared.names, ["k"]);
}

#[test]
fn what_cannot_be_read_is_named() {
    let missing = Project::new().with(|options| options.statics = vec!["gone.csv".into()]);
    let shown = [
        missing.error(JOIN),
        static_error("t.xlsx", "PK"),
        static_error("t.parquet", "code,rate\n1,2\n3,4\n"),
        static_error("t.duckdb", "no"),
        static_error("t.csv", ""),
        static_error("t.csv", b"code,rate\n\xe9,1\n"),
        static_error("t.csv", "code,rate\n1\n2,3,4\n"),
        static_error("t.json", "[{\"code\": }]"),
        static_error("t.json", "[1, 2]"),
        static_error("s.sql", "CREATE TABLE t (code INT);\nINSERT INTO t SELECT nope;"),
        static_error("s.sql", "SET default_order = 'DESC'"),
        static_error("s.sql", "CREATE TABLE t AS FROM 'other.csv'"),
        static_error("s.sql", "COPY (SELECT 1) TO 's.sql'"),
        static_error("t.csv", "a,1\nb,2\n"),
        static_error("t.csv", "code,rate\na,01/02/2024\n"),
        static_error("t.csv", "code,rate\na,\"1,234\"\n"),
        rows_error("t.csv", "code,rate\na,12%\n"),
        rows_error("t.csv", "kode,rate\n1,2\n"),
    ];
    insta::assert_snapshot!(shown.join("\n\n"));
}

#[test]
fn a_column_that_is_text_by_mistake_shows_the_value() {
    for (rows, cause) in [
        ("a;1.5\nb;ten\n", "holds 'ten'"),
        ("a;1\nb;02\n", "is VARCHAR, since it holds the code '02'"),
        ("", "is VARCHAR, since it has no values"),
    ] {
        let project = Project::new().with_static("t.csv", format!("code;rate\n{rows}"));
        let error = project.error("SELECT sqrt(rate) FROM __THIS__ JOIN t USING (code)");
        assert!(error.contains(&format!("\"rate\" of t.csv {cause}")), "{error}");
        assert_eq!(error.contains("\"code\""), rows.is_empty(), "{error}");
    }
}

#[test]
fn a_script_fills_its_tables_alike_in_each_build() {
    let project = Project::new().with_static("s.sql", "CREATE TABLE t AS SELECT random() AS k");
    let table = || project.built("FROM __THIS__ JOIN t USING (k)").answer("FROM t");
    assert_eq!(table(), table());
}
