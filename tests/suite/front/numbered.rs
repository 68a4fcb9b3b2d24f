//! A query can give each row's request, and is otherwise as it was.

use specgen_duck::front;

use super::Project;

fn project() -> Project {
    let project = Project::new().with_static("dim.csv", "g,zone\na,1\nb,2\n");
    project.write("rows.csv", "id,g,x\n0,c,1.5\n1,a,2.5\n2,b,8\n3,a,4\n");
    project.with(|options| {
        (options.fit, options.rows) = (Some("rows.csv".into()), Some("rows.csv".into()));
        options.this = Some("birds".into());
    })
}

#[test]
fn each_row_gets_its_requests_number() {
    for sql in [
        "SELECT * FROM birds LEFT JOIN dim USING (g)",
        "SELECT id, t FROM dim RIGHT JOIN __THIS__ t USING (g)",
        "SELECT *, x - avg(x) OVER (PARTITION BY g) FROM birds WHERE x > 2",
        "WITH a AS (FROM birds), b AS (SELECT a.*, zone FROM a NATURAL JOIN dim) FROM b",
        "SELECT * REPLACE (x + 1 AS x), least(*COLUMNS(*)) FROM (SELECT id, x FROM birds)",
        "SELECT p, (SELECT count(*) FROM (SELECT * FROM dim) WHERE g < q) FROM (FROM birds) t(p, q)",
        "SELECT id, (SELECT [*COLUMNS(t.*)]) FROM (SELECT id, x FROM birds) t",
        "SELECT COLUMNS(['id', 'x']) FROM (FROM birds)",
    ] {
        let built = project().built(sql);
        let numbered = front::numbered(&built.db, &built.prepared).expect(sql);
        let without = format!("SELECT * EXCLUDE (\"request number\") FROM ({numbered})");
        assert_eq!(built.answer(&without), built.answer(sql), "{sql}");
        let is_right = format!("SELECT bool_and(#1 = \"request number\") FROM ({numbered})");
        assert_eq!(built.answer(&is_right), built.answer("SELECT true"), "{sql}");
    }
}

#[test]
fn a_query_that_could_notice_gets_none() {
    for sql in [
        "SELECT t FROM (FROM birds) t",
        "SELECT unnamed_subquery FROM (FROM birds)",
        "SELECT COLUMNS('.*') FROM (FROM birds)",
        "SELECT #4 FROM (FROM birds), dim",
        "FROM birds UNION ALL FROM birds",
    ] {
        let built = project().built(sql);
        assert_eq!(front::numbered(&built.db, &built.prepared), None, "{sql}");
    }
}
