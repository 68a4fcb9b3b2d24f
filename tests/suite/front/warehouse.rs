//! Queries as a warehouse keeps them: with schemas, and under the name of the table that they make.

use specgen_duck::compile::{compile, on_big_stack};
use specgen_duck::db::Db;
use specgen_ir::sql::Quoted;

use super::{Built, Project};

const TABLES: &str = "
    CREATE SCHEMA shop;
    CREATE SCHEMA past;
    CREATE TABLE shop.orders AS FROM (VALUES (1, 10), (2, 30)) AS t(id, total);
    CREATE TABLE past.orders AS FROM (VALUES (1, 7), (3, 9)) AS t(id, total);";

fn project() -> Project {
    Project::new().with_static("s.sql", TABLES).with(|options| options.this = Some("orders".into()))
}

/// Checks that `sql` is served with the answer that DuckDB gives for `plain` on the tables.
#[track_caller]
fn check(project: &Project, sql: &str, plain: &str) {
    let tables = Project::new().with_static("s.sql", TABLES);
    let wanted = tables.built("SELECT x::INT FROM __THIS__").answer(plain);
    let built = project.built(sql);
    assert_eq!(built.served(), wanted);
    assert_eq!(built.answer(&built.prepared.reference), wanted);
}

#[test]
fn the_request_table_may_be_named_with_its_schema() {
    let keyed = project().with(|options| options.key = Some("id".into()));
    for sql in [
        "SELECT id, shop.orders.total + 1 FROM shop.orders",
        "WITH orders AS (FROM shop.orders WHERE id > 1) FROM orders JOIN SHOP.Orders AS o USING (id)",
    ] {
        check(&keyed, sql, sql);
    }
    let fitted = project().with(|options| options.fit = Some("train.csv".into()));
    fitted.write("train.csv", "id,total\n1,10\n2,30\n");
    let sql = "SELECT total - avg(total) OVER () FROM shop.orders";
    check(&fitted, sql, sql);
}

#[test]
fn a_namesake_in_a_schema_stays_static_beside_the_bare_name() {
    let project = project().with(|options| options.rows = Some("rows.csv".into()));
    project.write("rows.csv", "id\n1\n2\n");
    let sql = "SELECT p.total FROM orders LEFT JOIN past.orders AS p USING (id)";
    let plain = sql.replace("FROM orders", "FROM shop.orders");
    check(&project, sql, &plain);
    check(&project.with(|options| options.key = Some("id".into())), sql, &plain);
}

#[test]
fn the_table_that_a_query_makes_is_passed_over() {
    let sql = "SELECT id, total * 2 AS twice FROM shop.orders";
    for head in [
        "CREATE TABLE features AS",
        "-- café\ncreate or replace temp view \"my features\" as",
        "DROP TABLE IF EXISTS out.features; CREATE TABLE out.features AS",
    ] {
        check(&project(), &format!("{head}\n{sql};"), sql);
    }
    let error = project().error("CREATE TABLE features AS\nSELECT totl FROM shop.orders");
    assert!(error.contains("query:2:8"), "{error}");
    for head in ["CREATE TABLE features (a, b) AS", "DROP TABLE other; CREATE TABLE features AS"] {
        assert!(project().error(&format!("{head} {sql}")).contains("must be one SELECT"));
    }
}

/// A database as dbt leaves it, whose view names its table in three parts.
fn with_database(this: &str) -> Project {
    let project = Project::new().with(|options| {
        (options.statics, options.this) = (vec!["shop_db.duckdb".into()], Some(this.into()));
    });
    let file = project.options.base.join("shop_db.duckdb");
    let sql = format!(
        "ATTACH {}; USE shop_db; {TABLES} CREATE TABLE tiers AS SELECT 1 AS id, 'gold' AS tier;
         CREATE VIEW shop.doubled AS SELECT id, total * 2 AS total FROM shop_db.shop.orders;
         CREATE VIEW past.ranks AS FROM shop_db.main.tiers",
        Quoted(&file.to_string_lossy())
    );
    Db::open().unwrap().execute(&sql).unwrap();
    project
}

#[test]
fn names_may_start_with_the_database() {
    let sql = "SELECT total, tier FROM shop_db.shop.orders LEFT JOIN shop_db.past.ranks USING (id)";
    let plain = "SELECT total, CASE id WHEN 1 THEN 'gold' END FROM shop.orders";
    for this in ["shop_db.shop.orders", r#""shop"."orders""#, "orders"] {
        check(&with_database(this), sql, plain);
    }
    let project = with_database("shop_db.past.orders");
    assert!(project.error(sql).to_string().contains(r#"must read "past"."orders""#));
    let error = project.error("FROM shop_db.past.orders, ranks").to_string();
    assert!(error.contains(r#"did you mean "past"."ranks"?"#), "{error}");
}

#[test]
fn a_view_of_the_request_table_is_never_served_its_stored_rows() {
    let sql =
        "SELECT d.total FROM shop_db.shop.orders LEFT JOIN shop_db.shop.doubled AS d USING (id)";
    let project = with_database("shop_db.shop.orders");
    let Built { db, prepared } = project.built(sql);
    let error = on_big_stack(|| compile(&db, &prepared, &project.options).err()).unwrap();
    assert!(error.message().contains("reads the request table twice"), "{error}");
}

#[test]
fn a_static_pivot_need_not_list_its_values() {
    let sql = "WITH mine AS (FROM shop.orders),
        wide AS (WITH few AS (FROM totals WHERE total < 9) PIVOT few ON total USING count(*))
        FROM mine LEFT JOIN wide USING (id)";
    let project = project().with_static("t.sql", "CREATE TABLE totals AS FROM past.orders");
    check(&project, sql, "SELECT *, CASE id WHEN 1 THEN 1::BIGINT END FROM shop.orders");
    for sql in [
        "FROM shop.orders, (PIVOT shop.orders ON total)",
        "WITH totals AS (FROM shop.orders) FROM (PIVOT totals ON total)",
    ] {
        let error = project.error(sql).to_string();
        assert!(error.contains("only static tables"), "{error}");
    }
}
