//! A text file means the same as a static, as training rows and as requests.

use super::Project;

/// A project that reads `name` in each way: as a static, as the training rows, and as the requests.
fn ways(name: &str, content: &str) -> [(Project, &'static str); 3] {
    let project = || {
        let project = Project::new();
        project.write(name, content);
        project
    };
    let with_static = project().with(|options| {
        (options.statics, options.input) = (vec![name.into()], Some("nothing INT".into()));
    });
    [
        (with_static, "t"),
        (project().with(|options| options.fit = Some(name.into())), "__training"),
        (project().with(|options| options.rows = Some(name.into())), "__THIS__"),
    ]
}

fn query(list: &str, table: &str) -> String {
    format!("SELECT {list} FROM __THIS__{}", if table == "t" { ", t" } else { "" })
}

/// Checks the column `x` against SQL values, in each way and as a declared input.
#[track_caller]
fn reads(name: &str, content: &str, ty: &str, values: &str) {
    let expected = format!("SELECT CAST(unnest([{values}]) AS {ty})");
    let mut project = Project::new().with_static(name, content);
    (project.options.fit, project.options.rows) = (Some(name.into()), Some(name.into()));
    let check = |project: &Project, tables: &[&str]| {
        let built = project.built("SELECT t.x FROM __THIS__, t");
        for table in tables {
            let found = built.answer(&format!("SELECT x FROM {table}"));
            assert_eq!(found, built.answer(&expected), "{content:?} as {table}");
        }
    };
    check(&project, &["t", "__training", "__THIS__"]);
    (project.options.fit, project.options.input) = (None, Some(format!("x {ty}")));
    check(&project, &["__THIS__"]);
}

/// Checks that `list` is refused in each way, with these words in the message.
#[track_caller]
fn refuses(name: &str, content: &str, list: &str, words: &str) {
    for (project, table) in ways(name, content) {
        let error = project.error(&query(list, table));
        let message = error.lines().next().unwrap();
        assert!(message.contains(name) && message.contains(words), "{content:?}: {error}");
    }
}

/// What `list` gives for a file of requests.
#[track_caller]
fn gives(content: &str, list: &str, values: &str) {
    let [.., (project, table)] = ways("t.csv", content);
    let built = project.built(&query(list, table));
    let expected = built.answer(&format!("SELECT unnest([{values}])"));
    assert_eq!(built.answer(&built.prepared.reference), expected, "{content:?}");
}

#[test]
fn clean_columns_have_the_types_and_values_of_duckdbs_own_reader() {
    let columns = [
        ["true", "False"],
        ["yes", "no"],
        ["y", "n"],
        ["0", "-9223372036854775808"],
        ["9223372036854775808", "1"],
        ["0x1F", "2"],
        ["1.234", ""],
        [".5", "1e5"],
        ["nan", "-inf"],
        [" 1", "2 "],
        ["007", "1"],
        ["+44", "+1"],
        ["NA", "US"],
        ["12345", "A/5 21171"],
        [" a", "b "],
        ["", ""],
        ["18:30", "1:02:03.5"],
        ["2024-01-02", "infinity"],
        ["2024-01-02 10:00", "2024-01-02T10:00:00.25"],
        ["2024-01-02T10:00:00Z", "2024-01-02 10:00:00+02"],
    ];
    let names: Vec<String> = (0..columns.len()).map(|at| format!("c{at}")).collect();
    let row = |at: usize| columns.map(|column| column[at]).join(",");
    let content = format!("{},,c0\n{},a,b\n{},c,d\n", names.join(","), row(0), row(1));
    let [.., (project, _)] = ways("t.csv", &content);
    let built = project.built("FROM __THIS__");
    let theirs = format!("FROM read_csv('{}')", project.folder.path().join("t.csv").display());
    assert_eq!(built.prepared.inputs, built.db.describe(&theirs).unwrap());
    assert_eq!(built.answer("FROM __THIS__"), built.answer(&theirs));
}

#[test]
fn rows_and_quotes() {
    for content in [
        "k,x\na,1\n,\n  \nb,2\n,\n",
        "\nx\n1\n\n\"\"\n2\n\n",
        "k,x\r\n\"a, b\",1\nb,2\r\n",
        "k,x\ra,1\rb,2",
        "k,x,\n'tis,1,\nparents',2,\n",
        "k,x\n\"say \\\"hi\\\", you\",1\nb,2\n",
        "Rates for 2024,\n,\nk,x\n\"a\nb\",1\nc,2\n",
        "sep=;\nk;x\na;1\nb;2\n",
        "Rates\n\nk|x\na|1\nb|2\n",
        "# Source: a, b, c\nk,x\na,1\nk,x\nb,2\n",
    ] {
        reads("t.csv", content, "BIGINT", "1, 2");
    }
    reads("t.csv", "k, x\n1, \"a, b\"\n2,  \"c\"\n3, d\n", "VARCHAR", "'a, b', 'c', 'd'");
    reads("t.csv", "k,x,y\n1, a,2\n3, b,4\n", "VARCHAR", "'a', 'b'");
    reads("t.csv", "x\na|b\nc, d\n", "VARCHAR", "'a|b', 'c, d'");
    reads("t.tsv", "k;x\na;1\n", "BIGINT", "1");
    reads("t.tsv", "k\tx\n1\t\"a\" b\n2\t\"c\n", "VARCHAR", "'\"a\" b', '\"c'");
}

#[test]
fn no_row_vanishes_or_slips_in() {
    for (content, words) in [
        ("k,x\na,1\n\nk,x,y\nb,2,3\n", "'k,x,y' has more fields"),
        ("k,x\na,1\nb\n", "'b' has fewer fields"),
        ("k\na\n\nk,x\nb,1\n", "rows above the header"),
        ("k,x\n\"a,1\nb,2\n", "quote is not closed"),
        ("A title\nk,x\na,1\n\"b,2\nc,3\n", "quote is not closed"),
        ("k,x\n\"a\" b,1\n", "quote or a line end"),
        ("k,x\na,1\nb,2.5\nTotal,3.5\n", "total"),
        ("k,x\n,kg\na,1\nb,2\n", "two rows"),
        ("Keys,,Values\nk,j,x\na,b,1\n", "two rows"),
        ("a,1\nb,2\n", "no header"),
    ] {
        refuses("t.csv", content, "*", words);
    }
    reads("t.csv", "k,x\na,1\nb,2\ntotal,7\n", "BIGINT", "1, 2, 7");
}

#[test]
fn a_list_keeps_its_first_entry() {
    let list = |content| ways("t.csv", content).into_iter().next().unwrap().0;
    let sql = "SELECT NULL IN (FROM t) FROM __THIS__";
    for content in ["alice\nbob\n", "New York\nParis\n", "7\n8\n", "a@b.example\n"] {
        assert!(list(content).error(sql).contains("may have no header"), "{content}");
    }
    assert_eq!(list("domain\nbad.example\n").built(sql).answer("FROM t").len(), 2);
    let named = "SELECT nothing::VARCHAR IN (SELECT login FROM t) FROM __THIS__";
    assert_eq!(list("login\nbob\n").built(named).answer("FROM t").len(), 2);
}

#[test]
fn numbers_as_people_write_them() {
    for (content, ty, values) in [
        ("k,x\na,NA\nb,#N/A\nc,\\N\nd,-\ne,9\n", "BIGINT", "NULL, NULL, NULL, NULL, 9"),
        ("k,x\na,NA\nb,TRUE\n", "BOOLEAN", "NULL, true"),
        ("x\n1,5\n25\n", "DOUBLE", "1.5, 25"),
        ("k;x\na;1,234\n", "DOUBLE", "1.234"),
        ("k;x\na;1.234\nb;1.234,5 €\nc;1\u{a0}000,25\n", "DOUBLE", "1234, 1234.5, 1000.25"),
        ("k;x\n0,5;1.234\n", "BIGINT", "1234"),
        ("k,x\n0.5,\"1,234\"\n", "BIGINT", "1234"),
        ("k,x\na,\"$1,200\"\nb,($3)\nc,-$4\n", "BIGINT", "1200, -3, -4"),
        ("k,x\na,−1.5\nb,2.5-\nc,+3\nd,\"1,234.5\"\n", "DOUBLE", "-1.5, -2.5, 3, 1234.5"),
    ] {
        reads("t.csv", content, ty, values);
    }
    reads("t.jsonl", "{\"x\": 1.5}\n{\"x\": \"n/a\"}\n", "DOUBLE", "1.5, NULL");
    refuses("t.csv", "k,x\na,\"1,234\"\n", "x", "\"x\" holds '1,234'");
    refuses("t.csv", "k;x\na;1.234\n", "*", "\"x\" holds '1.234'");
    gives("k,x\na,\"1,234\"\n", "replace(x, ',', '')::DOUBLE", "1234::DOUBLE");
    gives("k;x\na;1.234\n", "replace(x, '.', '')::INT", "1234");
    gives("k;x\na;1,5\n", "replace(x, ',', '.')::DOUBLE", "1.5::DOUBLE");
}

#[test]
fn numbers_that_stay_text_are_not_ranked() {
    for (content, list, value) in [
        ("x\n9 kg\n10 kg\n", "max(x) OVER ()", "kg'"),
        ("x\n9%\n10%\n", "avg(x) OVER ()", "%'"),
        ("x\n9\n10\nabout 8\n", "coalesce(x, '0') < '5'", "'about 8'"),
        ("x\n$9\n€10\n", "x AS y, rank() OVER (ORDER BY y)", "'€10'"),
        ("x\n13/01/2024\nsoon\n", "min(x) OVER ()", "'soon'"),
    ] {
        refuses("t.csv", content, list, value);
    }
    refuses("t.json", "[{\"x\": \"9\"}, {\"x\": \"10\"}]", "max(x) OVER ()", "\"x\" holds '9'");
    gives("x\n9\nXL\n", "x = 'XL'", "false, true");
    gives("x\n9\nXL\n", "x::VARCHAR < 'A'", "true, false");
    gives("x\n9\nXL\n", "TRY_CAST(x AS INT) + 1", "10, NULL");
    gives("x\n9 kg\n", "replace(x, 'kg', '')::INT + 1", "10");
}

#[test]
fn dates_with_one_reading() {
    for dates in [
        "13/02/2024\n01/03/2024",
        "2/13/2024\n3/1/2024",
        "13.02.2024\n2024-03-01",
        "2024/02/13\n2024.3.1",
        "13 Feb 2024\n\"March 1, 2024\"",
    ] {
        reads("t.csv", &format!("x\n{dates}\nNA\n"), "DATE", "'2024-02-13', '2024-03-01', NULL");
    }
    reads("t.csv", "k,x\n2/13/2024,3/1/2024 6:05 PM\n", "TIMESTAMP", "'2024-03-01 18:05:00'");
    reads("t.csv", "x\n05/05/2024\n", "DATE", "'2024-05-05'");
    let nanos = "2024-01-02 03:04:05.123456789";
    reads("t.csv", &format!("x\n{nanos}\n"), "TIMESTAMP_NS", &format!("'{nanos}'"));
    reads("t.json", "\u{feff}[{\"x\": \"02-13-2024\"}]", "DATE", "'2024-02-13'");
}

#[test]
fn dates_with_two_readings() {
    for date in ["01/02/2024", "1.2.2024 18:30", "15/03/24", "15-03-24", "15-Mar-24"] {
        let words = format!("\"x\" holds '{date}'");
        refuses("t.csv", &format!("x\n{date}\n"), "x", &words);
        refuses("t.jsonl", &format!("{{\"x\": \"{date}\"}}"), "*", &words);
    }
    refuses("t.csv", "x\n13/01/2024\n01/13/2024\n", "x", "'01/13/2024'");
    gives("k,x\n1,01/02/2024\n", "k", "1::BIGINT");
    gives("x\n01/02/24\n", "strptime(x, '%m/%d/%y')", "TIMESTAMP '2024-01-02'");
}

#[test]
fn json_keys_in_two_cases() {
    let content = "{\"x\": 1, \"a/b\": [1]}\n{\"X\": 2}\n{\"x\": null}\n";
    reads("t.jsonl", content, "BIGINT", "1, 2, NULL");
    reads("t.jsonl", "{\"x\": \"a\"}\n{\"X\": \"b\"}\n", "VARCHAR", "'a', 'b'");
    let content = "{\"k\": 1, \"k_1\": 2, \"x\": 1, \"X\": 2}\n";
    refuses("t.jsonl", content, "x", "\"X\" and \"x\"");
    let [.., (project, _)] = ways("t.jsonl", content);
    assert_eq!(project.built("SELECT k, k_1 FROM __THIS__").prepared.names, ["k", "k_1"]);
}
