//! Sums of CASE expressions.

use fastrand::Rng;

use super::{Trial, input};

const TESTS: [&str; 12] = [
    "x <= #e0",
    "x > #e0",
    "#e0 >= y",
    "i < #",
    "i = #",
    "i IN (#, 3)",
    "NOT y <> #e0",
    "x IS NULL OR x < #e0",
    "y BETWEEN -1 AND #",
    "i > 0 AND x < #e0",
    "s = 'a'",
    "i IS DISTINCT FROM #",
];

struct Writer<'a> {
    rng: Rng,
    tests: &'a [&'a str],
    leaf: fn(&mut Rng) -> String,
}

impl Writer<'_> {
    fn test(&mut self) -> String {
        self.rng.choice(self.tests).unwrap().replace('#', &self.rng.i8(-2..3).to_string())
    }

    fn tree(&mut self, depth: u8) -> String {
        if depth == 0 {
            return (self.leaf)(&mut self.rng);
        }
        let arms: String = (0..self.rng.u8(1..3))
            .map(|_| format!("WHEN {} THEN {} ", self.test(), self.tree(depth - 1)))
            .collect();
        format!("CASE {arms}ELSE {} END", self.tree(depth - 1))
    }
}

/// A sum of trees, each written into `term` at its `@`.
fn sum(tests: &[&str], term: &str, leaf: fn(&mut Rng) -> String) -> String {
    let mut writer = Writer { rng: Rng::with_seed(term.len() as u64), tests, leaf };
    let terms: String = (0..14).map(|_| term.replace('@', &writer.tree(2))).collect();
    format!("SELECT 1 {terms} FROM __THIS__")
}

fn double(rng: &mut Rng) -> String {
    format!("{:e}", (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-5..5)))
}

#[test]
fn sums_of_cases_give_sqls_answer() {
    let requests = "SELECT xs[1 + n % 11], xs[1 + n % 7]::FLOAT, nullif(n % 6 - 2, 3)::INTEGER, ['a', 'b', NULL, '1'][1 + n % 4]
        FROM range(90) t(n), (SELECT '[NULL, nan, inf, -0.0, 1, -1, 0.5, 2, -2, -inf, 1e300]'::DOUBLE[] AS xs)";
    // Each is tested by a lone list of rules, as some exporters write a tree.
    let rules = (0..20).map(|n| {
        format!("CASE WHEN x < {n}e-1 AND y < 1 THEN 1e0 WHEN x < {n}e-1 AND y >= 1 THEN 2e0 WHEN x >= {n}e-1 THEN {n}e-3 END")
    });
    let queries = [
        (1, sum(&TESTS, " + @", double)),
        (1, sum(&TESTS, " - (@)::FLOAT * 0.1::FLOAT", double)),
        (1, sum(&TESTS, " + @", |rng| if rng.u8(..40) == 0 { "NULL".into() } else { double(rng) })),
        (1, sum(&TESTS, " - @", |rng| rng.i16(..).to_string())),
        (1, sum(&TESTS, " + @", |rng| format!("{:.*}", rng.usize(15..21), rng.f64() - 0.5))),
        (1, format!("SELECT {} FROM __THIS__", rules.collect::<Vec<_>>().join(" + "))),
        // These features fail on some requests, where a branch may or may not need them.
        (1, sum(&["s = '1' AND s::INTEGER > #", "i > 0 AND x::FLOAT < #"], " + @", double)),
        // This sum can overflow.
        (0, sum(&TESTS, " + @", |rng| rng.i32(-900_000_000..900_000_000).to_string())),
    ];
    Trial { setup: "", options: input("x DOUBLE, y FLOAT, i INTEGER, s VARCHAR"), requests }
        .passes(&queries);
}
