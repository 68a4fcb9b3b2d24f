//! The nearest rows of a static table.

use fastrand::Rng;
use specgen_ir::weights::{Measure, Nearest};
use specgen_pack::models as layout;
use specgen_runtime::__v1::model::{self as runtime, Level};
use specgen_runtime::Arena;

use super::{Trial, input};

/// A small grid, so that distances tie, with a few rows that cannot be measured.
const SETUP: &str = "CREATE TABLE points AS SELECT n, a, b, [coalesce(a, 0), b, 1]::FLOAT[3] AS e FROM (
    SELECT n, CASE n WHEN 9 THEN NULL WHEN 20 THEN 'nan'::DOUBLE WHEN 31 THEN 1e30 ELSE n * 7 % 11 / 10 END AS a,
    (n % 5)::INTEGER AS b FROM range(80) t(n))";

const REQUESTS: &str = "SELECT x::DOUBLE, i::INTEGER, v::FLOAT[3] FROM (VALUES (0.35, 2, [0.3, 1, 1]), (0, 0, [0, 0, 0]),
    (NULL, 1, NULL), ('nan'::DOUBLE, 9, [1, NULL, 1]), (1e200, -2147483647, [1e30, 1, 1]), (-5, 50000, [-1, -2, 1e-30])) t(x, i, v)";

#[test]
fn neighbours_are_sqls() {
    let list = |order: &str| {
        format!(
            "SELECT (SELECT list(n ORDER BY n) FROM (SELECT n FROM points {order})) FROM __THIS__"
        )
    };
    let queries = [
        (1, list("ORDER BY array_distance(e, v), n LIMIT 5")),
        (1, list("WHERE b > 0 ORDER BY array_cosine_similarity(v, e) DESC, n DESC LIMIT 3 OFFSET 2")),
        (1, list("ORDER BY array_negative_inner_product(e, v) NULLS FIRST, n LIMIT 4")),
        (1, list("ORDER BY sqrt(pow((a - x) / 0.1, 2) + 3 * pow(i - b, 2)), n LIMIT 7")),
        (1, "SELECT n, d FROM __THIS__, LATERAL (SELECT n, abs(a - x) + abs(b - i) AS d FROM points ORDER BY d, n LIMIT 2)".into()),
        (1, "SELECT (SELECT arg_min(n, (b - i) * (b - i)) FROM points) FROM __THIS__".into()),
        (1, "SELECT (SELECT min(abs(a - x)) + count(*) FROM points WHERE b > 0) FROM __THIS__".into()),
        (0, list("ORDER BY array_distance(e, v) DESC, n LIMIT 5")),
        (0, list("WHERE b <> i ORDER BY abs(a - x), n LIMIT 5")),
    ];
    Trial { setup: SETUP, options: input("x DOUBLE, i INTEGER, v FLOAT[3]"), requests: REQUESTS }
        .passes(&queries);
}

/// The points are far from the origin and close together, which `f32` alone would not tell apart.
#[test]
fn the_kernel_keeps_the_nearest_and_few_others() {
    let (rng, arena, k) = (&mut Rng::with_seed(2), Arena::new(), 5);
    let mut point = || (0..3).map(|_| 1e9 + rng.f64()).collect::<Vec<f64>>();
    let points: Vec<Vec<f64>> = (0..1000).map(|_| point()).collect();
    let all = points.iter().cloned().map(Some).collect();
    let nearest = Nearest {
        measure: Measure::Squares,
        k,
        scales: vec![1.0; 3],
        most: f64::INFINITY,
        points: all,
    };
    let laid = layout::nearest(&nearest);
    let view = runtime::Nearest::<{ runtime::SQUARES }>::new(&laid.bytes);
    for x in (0..10).map(|_| point()) {
        let distance = |row: &i64| {
            points[*row as usize - 1].iter().zip(&x).map(|(a, b)| (a - b) * (a - b)).sum::<f64>()
        };
        let mut rows: Vec<i64> = (1..=1000).collect();
        rows.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        for level in Level::available() {
            let kept = view.score_on(level, &arena, &x).unwrap().as_slice().unwrap();
            assert!(
                kept.len() <= k + 1 && rows[..k].iter().all(|row| kept.contains(row)),
                "{kept:?}"
            );
        }
    }
}
