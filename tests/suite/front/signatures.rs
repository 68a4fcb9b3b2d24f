//! The rules of `docs/reference.md` for shapes and `Opt`. They are API, and must never change.

use specgen::Shape;

use super::Project;

/// Its static has one row, with no NULL, so the data would allow more than the rules do.
fn project() -> Project {
    let input = "a INT NOT NULL, b INT, s TEXT NOT NULL, d DATE NOT NULL";
    Project::new().with_static("t.csv", "k\n1\n").with(|options| options.input = Some(input.into()))
}

#[test]
fn the_shape_follows_the_text() {
    let project = project();
    for (shape, rest) in [
        (Shape::Map, "LEFT JOIN t ON k = a"),
        (Shape::Map, "ASOF LEFT JOIN t ON a >= k"),
        (Shape::Map, "LEFT JOIN LATERAL (FROM t WHERE k < a LIMIT 1) ON true"),
        (Shape::Filter, "WHERE true"),
        (Shape::Filter, "ANTI JOIN t ON k = a"),
        (Shape::Filter, ", (SELECT max(k) FROM t)"),
        (Shape::Filter, ", LATERAL (SELECT a + 1)"),
        (Shape::Many, ", unnest([a])"),
        (Shape::Many, "UNION ALL FROM __THIS__"),
    ] {
        let compiled = project.built(&format!("FROM __THIS__ {rest}")).compiled(false);
        assert_eq!(compiled.shape, shape, "{rest}");
    }
}

#[test]
fn a_field_is_opt_unless_the_text_rules_out_null() {
    let never = "a, 1, DATE '2020-01-01', b IS NULL, b IS DISTINCT FROM 1, b > 1 IS TRUE, \
                 coalesce(b, a), CASE WHEN b > 1 THEN a ELSE 0 END, d > d AND NOT a IN (1, 2), \
                 a BETWEEN 1 AND 2, -a + a * 1.5 - abs(a), xor(a & 1, ~a | a << 1 >> 1), a::DOUBLE, \
                 upper(lower(trim(ltrim(rtrim(s))))) || concat(substr(s, 1), substring(s, 2))";
    let maybe = "b, NULL::INT, k, CASE WHEN a > 1 THEN a END, a / 2, a // 2, a % 2, d + 1, d::TEXT, \
                 TRY_CAST(a AS DOUBLE), concat(b, s), round(a), length(s), s LIKE 'a%', [a], \
                 EXISTS (FROM t WHERE k = a), (SELECT count(*) FROM t)";
    for (nullable, list) in [(false, never), (true, maybe)] {
        let built = project().built(&format!("SELECT {list} FROM __THIS__ JOIN t ON k = a"));
        for output in &built.compiled(false).program.outputs {
            assert_eq!(output.nullable, nullable, "{}", output.name);
        }
    }
}
