//! Has DuckDB count, in one pass, the forms in which each column's values are written.

use specgen_ir::error::Result;
use specgen_ir::sql::Quoted;

use super::exact::SHOWN;
use crate::db::Db;

/// What R, pandas, databases, spreadsheets and people write for no value, in lower case.
pub const MISSING: &[&str] = &[
    "", "na", "n/a", "n.a.", "<na>", "nat", "null", "(null)", "none", "\\n", "-", "--", "–", "—",
    ".", "..", "?", "#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
];

pub const CURRENCY: &str = "[$€£¥₹]";
/// What may stand between groups of digits, apart from a point or a comma.
pub const GAP: &str = r"[\x{a0}\x{202f}\x{2009}'’]";
/// What stands between the parts of a date and a time.
const DATE_GAP: &str = "[-/., T]+";
const MONTH: &str = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Missing,
    Text,
    TrueOrFalse,
    YesOrNo,
    NaN,
    Infinity,
    // Numbers as DuckDB reads them.
    Integer,
    Hex,
    Huge,
    Vast,
    Decimal,
    /// `1.234`, which is a thousand times more in much of Europe.
    ThreeDecimals,
    /// `007` or `+4915112345678`.
    Code,
    /// `12%`, `5 kg` or `6:30 PM`.
    Measure,
    // Dates and times as DuckDB reads them.
    Date,
    Timestamp,
    Nanos,
    Zoned,
    Time,
    // Numbers as people write them, perhaps with a currency or another sign.
    Whole,
    /// `$1.234`.
    PointOrGroup,
    /// `1,234`.
    CommaOrGroup,
    /// `1,234.5`.
    Point,
    /// `1.234,5`.
    Comma,
    /// `1,234,567`.
    CommaGroups,
    /// `1.234.567`.
    PointGroups,
    // Dates as people write them, perhaps with a time.
    YearFirst,
    MonthName,
    DayFirst,
    MonthFirst,
    /// `05/05/2024`.
    BothOrders,
    /// `01/02/2024`.
    EitherOrder,
    ShortYear,
}

use Form::*;

/// The values of one column that have one form and the same marks.
#[derive(Debug)]
pub struct Count {
    pub form: Form,
    /// Those of a form that people write: its currency, `+` for any sign but a minus in front, and
    /// `:` for a time.
    pub marks: String,
    pub values: u64,
    pub example: String,
    pub lengths: (u64, u64),
    pub has_spaces: bool,
}

/// What one column holds, but for its NULLs.
#[derive(Debug, Default)]
pub struct Tally(pub Vec<Count>);

/// A tally for each of `values`, which are expressions of text over `from`.
pub fn survey(db: &Db, from: &str, values: &[String]) -> Result<Vec<Tally>> {
    // All columns go through one expression, so that a wide file costs no more for each.
    let cells = format!(
        "SELECT unnest([{}]::VARCHAR[]) AS cell, unnest(range({})) AS place FROM {from} AS file",
        values.join(", "),
        values.len()
    );
    let marks = format!(
        "CASE WHEN form >= {} THEN concat(regexp_extract(v, '{CURRENCY}'), \
         if(regexp_matches(v, '[+(]|-$'), '+', ''), if(contains(v, ':'), ':', '')) END",
        Whole as u8
    );
    let (words, others) = tests();
    let form = format!(
        "CASE WHEN v >= 'A' AND v < '{{' THEN {} ELSE {} END",
        choice(&words),
        choice(&others)
    );
    let rows = db.query(&format!(
        "SELECT place, form, {marks} AS marks, count(*), left(first(v), {SHOWN}), min(strlen(v)), \
         max(strlen(v)), bool_or(strlen(v) < strlen(cell)) FROM (SELECT *, {form} AS form FROM \
         (SELECT *, trim(cell) AS v FROM ({cells}) WHERE cell IS NOT NULL)) \
         GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"
    ))?;
    let mut tallies: Vec<Tally> = values.iter().map(|_| Tally::default()).collect();
    for row in rows.into_rows() {
        let number = |at: usize| row[at].as_int().unwrap_or_default() as u64;
        let text = |at: usize| row[at].as_text().unwrap_or_default().to_owned();
        let mut forms = words.iter().chain(&others).map(|(form, _)| *form);
        tallies[number(0) as usize].0.push(Count {
            form: forms.find(|form| *form as u64 == number(1)).unwrap_or(Text),
            marks: text(2),
            values: number(3),
            example: text(4),
            lengths: (number(5), number(6)),
            has_spaces: row[7].as_bool() == Some(true),
        });
    }
    Ok(tallies)
}

/// A test for text that is one of `words`, in any case.
pub fn is_among(value: &str, words: &[&str]) -> String {
    let words: Vec<String> = words.iter().map(|word| Quoted(word).to_string()).collect();
    format!("lower({value}) IN ({})", words.join(", "))
}

/// The TIMESTAMP of a date as people write it, or NULL. `dates` are formats with single spaces.
pub fn moment(value: &str, dates: &[&str], has_time: bool) -> String {
    let times = [" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %f"];
    let times = [""].iter().chain(if has_time { &times[..] } else { &[] });
    let formats = times.flat_map(|time| dates.iter().map(move |date| format!("'{date}{time}'")));
    let spaced = format!(r"regexp_replace({value}, '(\d){DATE_GAP}|[-/., ]+', '\1 ', 'g')");
    format!("try_strptime({spaced}, [{}])", formats.collect::<Vec<_>>().join(", "))
}

pub const YEAR_FIRST: &str = "%Y %m %d";
pub const DAY_FIRST: &str = "%d %m %Y";
pub const MONTH_FIRST: &str = "%m %d %Y";
pub const MONTH_NAMES: [&str; 4] = ["%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y"];

fn is(pattern: &str) -> String {
    format!("regexp_full_match(v, {})", Quoted(pattern))
}

fn casts(ty: &str) -> String {
    format!("TRY_CAST(v AS {ty}) IS NOT NULL")
}

/// Tests of `v`, each with the form that it shows.
type Tests = Vec<(Form, String)>;

/// The number of the form whose test passes first.
fn choice(tests: &Tests) -> String {
    let arms = tests.iter().map(|(form, test)| format!("WHEN {test} THEN {}", *form as u8));
    format!("CASE {} ELSE {} END", arms.collect::<Vec<_>>().join(" "), Text as u8)
}

/// The tests for values that start with a letter, and for the others. Common forms come first.
fn tests() -> (Tests, Tests) {
    let named_date = format!(r"(\d\d?[-/. ]+{MONTH}|{MONTH}[-/. ]+\d\d?)[-/., ]+");
    let words = vec![
        (
            Text,
            format!("strlen(v) > 9 AND NOT regexp_matches(v, '^({MONTH}[-/. ]|[A-Z]{{1,3}}[$ ])')"),
        ),
        (Missing, is_among("v", MISSING)),
        (TrueOrFalse, is_among("v", &["true", "false"])),
        (YesOrNo, is_among("v", &["yes", "no", "t", "f"])),
        (NaN, is_among("v", &["nan"])),
        (Infinity, is_among("v", &["inf", "infinity"])),
        (Measure, is(r"([A-Z]{1,2}\$ ?|(USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD) )-?\d[\d.,']*")),
    ];
    let others = [numbers(), dates(), written_numbers(), written_dates(&named_date)].concat();
    let others = others.into_iter().chain([
        (Missing, is_among("v", MISSING)),
        (NaN, is_among("v", &["-nan"])),
        (Infinity, is_among("v", &["-inf", "-infinity"])),
        (
            Measure,
            is(&format!(
                r"[-+−~<>]?{CURRENCY}? ?\d([\d.,]| \d{{3}})*\pZ?(\+|[%‰°]?[a-zA-Zµ/²³]{{0,9}})"
            )),
        ),
        (Measure, is(r"\d\d?:\d\d(:\d\d)? ?(?i:[ap]m)")),
    ]);
    ([words, named_dates(&named_date)].concat(), others.collect())
}

fn numbers() -> Tests {
    let whole = is(r"-?[1-9]\d*");
    vec![
        (Integer, is(r"0|[1-9]\d{0,17}|-\d{1,18}")),
        (
            ThreeDecimals,
            format!("strlen(v) < 9 AND v LIKE '%.___' AND {}", is(r"-?[1-9]\d{0,2}\.\d{3}")),
        ),
        (Decimal, is(r"-?(((0|[1-9]\d*)\.\d*|\.\d+)([eE][-+]?\d+)?|(0|[1-9]\d*)[eE][-+]?\d+)")),
        (Missing, "v = ''".to_owned()),
        (Date, format!("strlen(v) <= 10 AND {} AND {}", is(r"\d{4}-\d\d?-\d\d?"), casts("DATE"))),
        (Timestamp, format!("{} AND {}", is(&stamp(r"(\.\d{1,6}0*)?( UTC)?")), casts("TIMESTAMP"))),
        (Integer, format!("{whole} AND {}", casts("BIGINT"))),
        (Huge, format!("{whole} AND {}", casts("HUGEINT"))),
        (Vast, whole),
        (Hex, format!("{} AND {}", is("0[xX][[:xdigit:]]+"), casts("BIGINT"))),
        (Code, is(r"-?0\d+(\.\d+)?|\+\d{7,}")),
    ]
}

/// The pattern of an ISO date and time, with `rest` after its seconds.
fn stamp(rest: &str) -> String {
    format!(r"\d{{4}}-\d\d?-\d\d?[ T]\d\d?:\d\d(:\d\d{rest})?")
}

fn dates() -> Tests {
    let zoned = stamp(r"(\.\d+)?") + r"(Z| ?[+-]\d\d(:?\d\d){0,2}| [A-Za-z][\w/+-]{2,})";
    vec![
        (Zoned, format!("{} AND {}", is(&zoned), casts("TIMESTAMPTZ"))),
        (Nanos, format!("{} AND {}", is(&stamp(r"\.\d{7,9}")), casts("TIMESTAMP_NS"))),
        (Time, format!("{} AND {}", is(r"\d\d?:\d\d(:\d\d(\.\d+)?)?"), casts("TIME"))),
    ]
}

fn written_numbers() -> Tests {
    let (money, group) = (format!("({CURRENCY}[ \\x{{a0}}]?)?"), r"[1-9]\d{0,2}");
    let after = format!("([ \\x{{a0}}\\x{{202f}}]?{CURRENCY})?");
    let dressed = |body: &str| {
        let bare = format!("{money}({body}){after}");
        is(&format!(r"[-−+]?{bare}|{money}[-−+]({body})|{money}\({bare}\)|{bare}-"))
    };
    let whole = format!(r"0|[1-9]\d*|{group}({GAP}\d{{3}})+");
    let commas = format!(r"{group}(,\d{{2,3}})*,\d{{3}}");
    let exponent = r"([eE][-+]?\d+)?";
    vec![
        (Whole, dressed(&whole)),
        (PointOrGroup, dressed(&format!(r"{group}\.\d{{3}}"))),
        (CommaOrGroup, dressed(&format!(r"{group},\d{{3}}"))),
        (Point, dressed(&format!(r"({whole}|{commas})?\.\d+{exponent}"))),
        (Comma, dressed(&format!(r"({whole}|{group}([. ]\d{{3}})+),\d+{exponent}"))),
        (CommaGroups, dressed(&commas)),
        (PointGroups, dressed(&format!(r"{group}(\.\d{{3}}){{2}}"))),
    ]
}

/// A test for a date of this pattern, perhaps with a time, that one of `formats` reads.
fn dated(pattern: &str, formats: &[&str]) -> String {
    let time = r"([ ,T]+\d\d?:\d\d(:\d\d(\.\d{1,6})?)?( [AaPp][Mm])?)?";
    let is_shaped = is(&format!("({pattern}){time}"));
    format!("CASE WHEN {is_shaped} THEN {} IS NOT NULL END", moment("v", formats, true))
}

fn named_dates(start: &str) -> Tests {
    vec![
        (MonthName, dated(&format!(r"{start}\d{{4}}"), &MONTH_NAMES)),
        (ShortYear, dated(&format!(r"{start}\d\d"), &MONTH_NAMES)),
    ]
}

fn written_dates(named_date: &str) -> Tests {
    let joined = |parts: [&str; 3]| ["/", "-", r"\."].map(|gap| parts.join(gap)).join("|");
    let (small, large, any, year) = ("(0?[1-9]|1[0-2])", r"(1[3-9]|[23]\d)", r"\d\d?", r"\d{4}");
    let same = (1..=12).map(|n| joined([&format!("0?{n}"), &format!("0?{n}"), year]));
    let short = format!(r"{any}/{any}/\d\d|{any}-{any}-\d\d|\d\d\.\d\d\.\d\d");
    let numbered = vec![
        (DayFirst, dated(&joined([large, small, year]), &[DAY_FIRST])),
        (MonthFirst, dated(&joined([small, large, year]), &[MONTH_FIRST])),
        (BothOrders, dated(&same.collect::<Vec<_>>().join("|"), &[DAY_FIRST])),
        (EitherOrder, dated(&joined([small, small, year]), &[DAY_FIRST])),
        (YearFirst, dated(&joined([year, any, any]), &[YEAR_FIRST])),
        (ShortYear, dated(&short, &[DAY_FIRST, MONTH_FIRST, YEAR_FIRST])),
    ];
    [numbered, named_dates(named_date)].concat()
}
