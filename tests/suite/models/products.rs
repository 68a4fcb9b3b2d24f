//! Joins that multiply a matrix and a vector.

use super::{Trial, input};

const SETUP: &str = "
    CREATE TABLE dense AS SELECT z, y, sin(z * 7 + y) AS w, y / 8 AS bias FROM range(1, 5) a(z), range(5, 0, -1) b(y);
    CREATE TABLE sparse AS FROM dense WHERE (z + y) % 3 > 0 AND (y <> 2 OR z = 3);
    CREATE TABLE doubled AS FROM dense UNION ALL FROM dense WHERE z = 2;
    CREATE TABLE gaps AS SELECT z, y, CASE WHEN z <> y THEN w END AS w FROM dense;
    CREATE TABLE second AS SELECT y AS z, 'unit ' || z AS y, w::FLOAT AS w FROM dense";

const REQUESTS: &str = "SELECT n::INTEGER, v::DOUBLE[] FROM unnest([[0.1, 0.2, -3, 4], [1, 2], [], NULL, [1, 2, 3, 4, 5],
    [1, NULL, 3, 4], [NULL, NULL, NULL, NULL], [1, 'inf'::DOUBLE, 3, 4], ['nan'::DOUBLE, 0, 0, 0], [0, 0, 0, 0],
    [1e38, 1e38, 1e38, 1e38]]) WITH ORDINALITY t(v, n)";

#[test]
fn products_give_sqls_answer() {
    let cells = "(SELECT id, generate_subscripts(v, 1) AS z, unnest(v) AS x FROM __THIS__)";
    let layer = |table| {
        format!(
            "SELECT id, y, sum(x * w) FROM {cells} JOIN {table} USING (z) GROUP BY id, y ORDER BY id, y"
        )
    };
    let queries = [
        (1, layer("dense")),
        (1, layer("sparse")),
        (0, layer("doubled")),
        (0, layer("gaps")),
        (2, "SELECT id, y, sum(w * x), sum(x * (w * w)) FROM __THIS__, unnest(v) WITH ORDINALITY c(x, z)
            JOIN dense USING (z) WHERE y > 1 GROUP BY id, y ORDER BY id, y DESC".into()),
        (2, format!("WITH hidden AS (SELECT id, y AS z, greatest(sum(x * w) + any_value(bias), 0)::FLOAT AS x
            FROM {cells} JOIN dense USING (z) GROUP BY id, y)
            SELECT id, y, sum(x * w) FROM hidden JOIN second USING (z) GROUP BY id, y ORDER BY id, y")),
    ];
    Trial { setup: SETUP, options: input("id INTEGER, v DOUBLE[]"), requests: REQUESTS }
        .passes(&queries);
}
