use specgen_ir::types::Type;
use specgen_runtime::TrapKind;

use super::*;

/// The least, the greatest and a NULL of each type that the request path can hold.
pub(crate) fn extremes(db: &Db) -> Rows {
    let all = db.describe("FROM test_all_types()").unwrap();
    let held = all.iter().filter(|column| column.ty.unsupported().is_none());
    let held: Vec<_> = held.map(|column| Ident(&column.name).to_string()).collect();
    assert!(held.len() > 40);
    let more = "(int, varchar) AS pair, to_microseconds(bigint) AS long, -0.0::DOUBLE AS zero";
    db.execute(&format!(
        "CREATE TABLE t AS SELECT {}, {more} FROM test_all_types()",
        held.join(",")
    ))
    .unwrap();
    db.query("FROM t").unwrap()
}

#[test]
fn every_type_is_stored_as_it_was_read() {
    let db = Db::open().unwrap();
    let rows = extremes(&db);
    db.insert("copy", &rows.columns, &rows.rows()).unwrap();
    let mut batch = Some(Ok(rows.clone()));
    db.source("fed", &rows.columns, move || batch.take()).unwrap();
    let text = |table| db.query(&format!("SELECT COLUMNS(*)::VARCHAR FROM {table}")).unwrap();
    assert_eq!(text("copy"), text("t"));
    assert_eq!(text("fed()"), text("t"));
    assert_eq!(db.query("FROM test_all_types()").unwrap().len, 3);
}

#[test]
fn literals_keep_the_type_and_the_bits() {
    let db = Db::open().unwrap();
    let rows = extremes(&db);
    for (column, values) in rows.columns.iter().zip(&rows.values) {
        for value in values {
            let sql = literal(&column.ty, value);
            let back = db.query(&format!("SELECT {sql}")).unwrap();
            assert_eq!((&back.columns[0].ty, &back.values[0][0]), (&column.ty, value), "{sql}");
        }
    }
}

#[test]
fn errors_keep_their_class_and_place() {
    let db = Db::open().unwrap();
    let sql = "SELECT fooo FROM (SELECT 1 AS foo)";
    for error in [db.query(sql).unwrap_err(), db.plan(sql).unwrap_err()] {
        assert!(error.message().starts_with("Binder Error: Referenced column"), "{error}");
        assert_eq!(trap_kind(&error), None);
    }
    let kind = |sql| trap_kind(&db.query(sql).unwrap_err());
    assert_eq!(kind("SELECT 2147483647 + 1"), Some(TrapKind::OutOfRange));
    assert_eq!(kind("SELECT 'x'::INTEGER"), Some(TrapKind::Conversion));
    assert_eq!(kind("SELECT error('no')"), Some(TrapKind::InvalidInput));
    let endless = || db.query("SELECT count(*) FROM range(1000000000000)").unwrap_err();
    assert!(db.within(Duration::ZERO, endless).message().starts_with("INTERRUPT Error"));
}

#[test]
fn a_parse_tree_prints_back() {
    let db = Db::open().unwrap();
    let sql = r#"SELECT 1e400 AS a, 'inf' AS b, ',"value":NAN}' AS c, NULL AS d"#;
    let tree = db.parse(sql).unwrap();
    for part in [&tree, &tree["statements"][0], &tree["statements"][0]["node"]] {
        assert_eq!(db.query(&db.print(part).unwrap()).unwrap(), db.query(sql).unwrap());
    }
    assert_eq!(db.describe("SELECT '1'::JSON").unwrap()[0].ty, Type::Json);
}
