//! The small languages inside SQL strings, on random programs that DuckDB judges.

use fastrand::Rng;
use specgen::ErrorKind;
use specgen_duck::check::{self, Oracle};
use specgen_duck::compile::on_big_stack;
use specgen_ir::options::Options;
use specgen_ir::sql::Quoted;
use specgen_ir::value::Value;
use specgen_tests::run::{Built, Session};

fn rounds() -> u64 {
    std::env::var("ROUNDS").map_or(60, |n| n.parse().unwrap())
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Up to `most` of the pieces, joined.
fn word(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| pick(rng, pieces)).collect()
}

/// Compares each select list that `trial` gives with DuckDB, on its requests.
fn agree(input: &str, trial: impl Fn(&mut Rng) -> (String, Vec<Vec<Value>>) + Send + Sync) {
    let (served, faults) = on_big_stack(|| {
        let (mut session, mut served, mut faults) = (Session::default(), 0, Vec::new());
        for seed in 0..rounds() {
            let (columns, requests) = trial(&mut Rng::with_seed(seed));
            let (db, sql) = (session.empty().unwrap(), format!("SELECT {columns} FROM __THIS__"));
            let options = Options { input: Some(input.into()), ..Options::default() };
            let Built { prepared, compiled, .. } = match Built::new(db, &sql, options) {
                Err(error) if error.kind() == ErrorKind::Refused => continue,
                built => built.unwrap(),
            };
            let ours = check::interpret(&compiled.program, &requests);
            let findings = Oracle::new(db, &prepared, &compiled).judge(&requests, &ours);
            faults.extend(findings.first().map(|found| {
                let (request, ours) = (&requests[found.request], &ours[found.request]);
                format!(
                    "{sql}\n  for {request:?}\n  DuckDB  {:?}\n  specgen {ours:?}",
                    found.theirs
                )
            }));
            served += 1;
        }
        (served, faults)
    });
    assert!(faults.is_empty(), "{} differ:\n{}", faults.len(), faults.join("\n"));
    assert!(served > rounds() * 2 / 3, "only {served} were served");
}

fn pattern(rng: &mut Rng, depth: u32) -> String {
    const SETS: &str = r"a a b b c A k é 1 . . \d \w \s \W \D [ab] [^a] [a-c] [^\d] []a] [a-] \n
        [[:upper:]] [[:^alpha:]] \pL \PL \p{Ll} [^\p{Greek}b] \x41 \141 \. { (?i:a) (?s:.) [Aa]";
    const LOOKS: [&str; 9] =
        ["^", "$", r"\b", r"\B", "(?m:^)", "(?m:$)", "(?i)", "(?U)", r"\Qa.\E"];
    const COUNTS: [&str; 10] = ["*", "+", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{2,}?"];
    let sets: Vec<&str> = SETS.split_whitespace().collect();
    let item = |rng: &mut Rng| {
        let atom = match rng.u8(..12) {
            0 => return pick(rng, &LOOKS).to_owned(),
            1 | 2 if depth > 0 => format!("({})", pattern(rng, depth - 1)),
            3 | 4 if depth > 0 => {
                let choices = [(); 2].map(|()| pattern(rng, depth - 1));
                format!("({}{})", pick(rng, &["", "?:"]), choices.join("|"))
            }
            _ => pick(rng, &sets).to_owned(),
        };
        if rng.bool() { atom + pick(rng, &COUNTS) } else { atom }
    };
    (0..rng.usize(1..=3)).map(|_| item(rng)).collect()
}

#[test]
fn regular_expressions() {
    const PIECES: [&str; 15] =
        ["a", "a", "a", "b", "b", "c", "A", "\u{212a}", "é", "É", "λ", "1", " ", "\n", "."];
    agree("s VARCHAR", |rng| {
        let (start, end) = (pick(rng, &["", "", "^"]), pick(rng, &["", "", "$"]));
        // The long tail makes a DFA too large.
        let tail = if rng.u8(..20) == 0 { ".*a.{11}|" } else { "" };
        let depth = rng.u32(..3);
        let regex =
            format!("{tail}{start}{}({}){end}", pattern(rng, depth), pattern(rng, depth / 2));
        let (p, o) = (Quoted(&regex), pick(rng, &["''", "''", "'i'", "'s'"]));
        let columns = format!(
            r"regexp_matches(s, {p}, {o}), regexp_full_match(s, {p}, {o}), regexp_extract(s, {p}, 0, {o}),
            regexp_extract(s, {p}, 2, {o}), regexp_extract_all(s, {p}, 1, {o}), regexp_extract(s, {p}, 1),
            regexp_replace(s, {p}, '<\1>', 'g'), string_split_regex(s, {p}, {o})"
        );
        (columns, (0..60).map(|at| vec![word(rng, &PIECES, 2 + at / 3).as_str().into()]).collect())
    });
}

#[test]
fn wildcards() {
    const PIECES: [&str; 8] = ["a", "a", "b", "A", "é", "%", "]", "-"];
    const SIGNS: [&str; 16] =
        ["a", "a", "b", "é", "%", "%", "_", "!%", "!a", "*", "?", "[a-c]", "[!a", "]", "[", "\\"];
    agree("s VARCHAR, p VARCHAR", |rng| {
        let constant = word(rng, &SIGNS[..9], 4);
        let c = Quoted(&constant);
        let columns = format!(
            "s LIKE {c}, s ILIKE {c}, s LIKE {c} ESCAPE '!', s LIKE p, s ILIKE p ESCAPE '\u{1}', s GLOB p"
        );
        let request = |_| vec![word(rng, &PIECES, 4), word(rng, &SIGNS, 4)];
        let texts =
            |request: Vec<String>| request.iter().map(|text| text.as_str().into()).collect();
        (columns, (0..60).map(request).map(texts).collect())
    });
}

#[test]
fn format_strings() {
    agree("i BIGINT, x DOUBLE, s VARCHAR", |rng| {
        let (value, styles): (_, &[&str]) = match rng.u8(..8) {
            0..3 => ("x", &["f", "f", "e", "g", "G", "E", "F", ""]),
            3..6 => {
                let integers = ["i", "i", "i::HUGEINT * i * -3", "hash(i)", "i > 0"];
                (pick(rng, &integers), &["d", "d", "x", "X", "o", "b", "u", "i", "f", "s", ""])
            }
            _ => ("s", &["s", "s", "", "d"]),
        };
        let width = pick(rng, &["", "", "1", "7", "24"]);
        let precision = pick(rng, &["", "", "", ".0", ".1", ".2", ".5", ".17", ".25"]);
        let field = format!("{width}{precision}{}", pick(rng, styles));
        let columns = if rng.bool() {
            let flags = word(rng, &["-", "+", " ", "0", "0", ",", "_", "#"], 2);
            format!("printf('<%{flags}{field}', {value})")
        } else {
            let align = pick(rng, &["", "", "", "<", "*>", "x^", "*="]);
            let sign = pick(rng, &["", "", "", "+", " ", ",", "t.", "#", "0", "+0"]);
            format!("format('<{{:{align}{sign}{field}}}', {value})")
        };
        let request = |at: usize| {
            let integer = if at == 0 { 0 } else { rng.i64(..) >> rng.u32(..64) };
            let float = match at {
                0..6 => [0.0, -0.0, f64::INFINITY, f64::NAN, 999.9996, 1e22][at],
                6..20 => f64::from(rng.i32(-999..999)) / 8.0,
                20..24 => f64::from_bits(rng.u64(..0x7ff << 52)),
                _ => (rng.f64() - 0.3) * 10_f64.powi(rng.i32(-9..30)),
            };
            let text = word(rng, &["a", "é", "😀"], 9);
            vec![Value::Int(integer.into()), Value::Double(float), text.as_str().into()]
        };
        (columns, (0..60).map(request).collect())
    });
}

#[test]
fn long_texts() {
    const PIECES: [&str; 9] = ["a", "a", "a", "b", "ab", "ba", "c", "é", "語"];
    agree("s VARCHAR, t VARCHAR, u VARCHAR", |rng| {
        let columns = [
            "levenshtein(s, t), damerau_levenshtein(s, t), levenshtein(u || s || u, u || t || u)",
            "jaro_similarity(s, t), jaro_winkler_similarity(s || u, u || t)",
            "trim(s || u || s, s), ltrim(s || u, s), rtrim(u || t, s), translate(s || u, u || t, s)",
            "s LIKE '%' || t[:3] || '%' || u[:2] || '%', s LIKE s[:2] || '%' || s[-70:], s GLOB '*' || t[:2]",
        ];
        let request = |_| {
            let rare: String = (0..rng.usize(..40)).map(|_| rng.char('ä'..'ÿ')).collect();
            let texts = [word(rng, &PIECES, 150), word(rng, &PIECES, 150), rare];
            texts.iter().map(|text| text.as_str().into()).collect()
        };
        let requests = (0..8).map(request).collect();
        (pick(rng, &columns).to_owned(), requests)
    });
}

#[test]
fn searches_that_read_far_past_their_matches() {
    const FAR: [&str; 6] = ["a*b", "(aa)*b", "[aé]*c", "(a|é)+?bc", r"\w*\b ", "a{2,}$"];
    const NEAR: [&str; 5] = ["a", "aa?", "", "é|a", "(a)(a)"];
    agree("s VARCHAR", |rng| {
        let regex = format!("({}|{})", pick(rng, &FAR), pick(rng, &NEAR));
        let p = Quoted(&regex);
        let columns = format!(
            r"regexp_replace(s, {p}, '<\1>', 'g'), regexp_extract_all(s, {p}), string_split_regex(s, {p})"
        );
        let run =
            |rng: &mut Rng| "a".repeat(rng.usize(..70)) + &word(rng, &["b", "c", "é", " "], 2);
        let text = |_| vec![(0..4).map(|_| run(rng)).collect::<String>().as_str().into()];
        (columns, (0..6).map(text).collect())
    });
}

#[test]
fn cuts_in_a_loop() {
    const PIECES: [&str; 8] = ["a", "b", "c", " ", "é", "e\u{301}", "\r\n", "🇳🇱"];
    const CUTS: [&str; 8] = [
        "substr(s, i, n)",
        "substr(upper(s), n, i)",
        "s[i:n] || s[n:i] || s[i]",
        "left(s, i) || '|' || right(s, i)",
        "substring_grapheme(s, i, n)",
        "CASE WHEN i > n THEN substr(s || 'é', i) END",
        "[substring_grapheme(s, j, i) FOR j IN range(n, 2)]",
        "split_part(s, ' ', i)",
    ];
    agree("s VARCHAR, n BIGINT", |rng| {
        let columns = format!("[{} FOR i IN range(-9, 10)]", pick(rng, &CUTS));
        let request = |at: usize| {
            let text = word(rng, &PIECES[..3 + at % 6], 7);
            vec![
                if at == 0 { Value::Null } else { text.as_str().into() },
                Value::Int(rng.i128(-6..7)),
            ]
        };
        (columns, (0..18).map(request).collect())
    });
}
