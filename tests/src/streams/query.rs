//! Makes up a query over a stream, its events, and the SQL that gives each event's answer in DuckDB.
//!
//! That SQL has a copy of the earlier events for each one, and settles ties by arrival. So it says
//! what serving must give even when events come late.

use specgen_duck::check::Sampler;

pub const STATICS: &str =
    "CREATE TABLE dims AS FROM (VALUES (0, 5), (1, NULL), (2, -7), (9, 5)) t(k, g)";

/// A stream's type, the SQL of the time `{}`, and of a length `{}` in a frame and as `lateness`.
const CLOCKS: [[&str; 4]; 9] = [
    ["BIGINT", "{}", "{}", "{}"],
    ["INTEGER", "{} - 20", "{}.5", "{}"],
    ["DOUBLE", "{} * 0.1::DOUBLE - 1", "{} * 0.1::DOUBLE", "{}e-1"],
    ["DECIMAL(10, 2)", "{} * 0.01", "{} * 0.01", "{}e-2"],
    ["DATE", "DATE '2024-01-20' + {}", "{}", "{}"],
    ["DATE", "DATE '2024-01-20' + {}", "INTERVAL '{}0 hours'", "{} days"],
    ["TIMESTAMP", "TIMESTAMP '2024-01-31' + to_minutes({})", "INTERVAL {} MINUTE", "{} minutes"],
    ["TIMESTAMP_NS", "TIMESTAMP '2024-01-31' + to_seconds({})", "INTERVAL {} SECOND", "{} seconds"],
    ["TIMESTAMP_S", "TIMESTAMP '2024-01-25' + to_days({})", "INTERVAL ({} // 4) MONTH", "{} days"],
];

/// Each column with its type and its values. `z` makes some events trap.
const COLUMNS: [(&str, &str, &[&str]); 10] = [
    ("k", "INTEGER", &["0", "0", "0", "1", "1", "2", "3", "NULL"]),
    (
        "s",
        "VARCHAR",
        &["'a'", "'a'", "''", "'é'", "'sixteen letters!'", "repeat('long ', 9)", "NULL"],
    ),
    ("n", "INTEGER", &["0", "1", "1", "2", "-3", "7", "2147483647", "NULL"]),
    (
        "x",
        "DOUBLE",
        &["0", "0.25", "1", "1", "-3.5", "1e6", "2", "7", "NULL", "'nan'", "'inf'", "'-inf'"],
    ),
    ("y", "DOUBLE", &["0.1", "0.7", "1.3", "-2.9", "3.1", "4.7", "-5.3", "11", "13.7", "NULL"]),
    ("f", "FLOAT", &["0.5", "1.5", "-8", "NULL"]),
    ("d", "DECIMAL(20, 2)", &["0", "1.25", "-19.99", "123456789012345678", "NULL"]),
    ("b", "BOOLEAN", &["true", "true", "false", "NULL"]),
    ("v", "INTERVAL", &["'1 day'", "'3 hours'", "'2 months'", "'-5 seconds'", "NULL"]),
    ("z", "INTEGER", &["1", "1", "1", "1", "1", "1", "1", "1", "1", "1", "1", "1000"]),
];

/// Aggregates that no order changes, and the columns that `#` may be.
const AGGREGATES: [(&str, &str); 30] = [
    ("count(*)", "n"),
    ("count(#)", "n s x v"),
    ("sum(#)", "n x y d f"),
    ("avg(#)", "n x y d f v"),
    ("min(#)", "n x s d b v f t"),
    ("max(#)", "n x s d b v f t"),
    ("count(DISTINCT #)", "n s x d b v f"),
    ("count(DISTINCT #)", "n s"),
    ("sum(DISTINCT #)", "n d"),
    ("median(#)", "n y d f"),
    ("quantile_cont(#, 0.25)", "n y d"),
    ("quantile_disc(#, [0.1, 0.9])", "n s y"),
    ("mad(#)", "y n"),
    ("stddev(#)", "y"),
    ("var_pop(#)", "y f"),
    ("covar_samp(#, y)", "f y"),
    ("regr_avgx(#, y)", "f"),
    ("regr_count(#, y)", "f"),
    ("fsum(#)", "y"),
    ("favg(#)", "y"),
    ("product(#)", "f"),
    ("entropy(#)", "n s"),
    ("bool_and(#)", "b"),
    ("bool_or(#)", "b"),
    ("bit_xor(#)", "n"),
    ("bit_and(#)", "n"),
    ("count_if(#)", "b"),
    ("max(#, 2)", "n s"),
    ("min(#, 3)", "y"),
    ("list(# ORDER BY id DESC)", "n s"),
];

/// Functions of a frame's rows in order, and the same with that order, `@`, spelt out.
const ORDERED: [(&str, &str); 13] = [
    ("first(#)", "(list(# @) ~)[1]"),
    ("last(#)", "(list(# @) ~)[-1]"),
    ("any_value(#)", "any_value(# @)"),
    ("list(#)", "list(# @)"),
    ("string_agg(#::VARCHAR, '|')", "string_agg(#::VARCHAR, '|' @)"),
    ("mode(#)", "list_mode(list(# @) ~)"),
    ("arg_max(#, n)", "(list(# ORDER BY n DESC, ^) FILTER (n IS NOT NULL AND # IS NOT NULL) ~)[1]"),
    ("first_value(#)", "(list(# @) ~)[1]"),
    ("last_value(#)", "(list(# @) ~)[-1]"),
    ("last_value(# IGNORE NULLS)", "(list(# @) FILTER (# IS NOT NULL) ~)[-1]"),
    ("nth_value(#, 2)", "(list(# @) ~)[2]"),
    ("nth_value(#, 10)", "(list(# @) ~)[10]"),
    ("nth_value(#, 3 IGNORE NULLS)", "(list(# @) FILTER (# IS NOT NULL) ~)[3]"),
];

/// Functions with no frame, and whether ties go by arrival in each.
const PLACED: [(&str, bool); 9] = [
    ("row_number()", true),
    ("rank()", false),
    ("dense_rank()", false),
    ("lag(#)", true),
    ("lag(#, 3, #)", true),
    ("lag(#, 0)", true),
    ("lead(#, -2)", true),
    ("lag(# IGNORE NULLS)", true),
    ("lag(#, 2 IGNORE NULLS)", true),
];

pub struct Made {
    pub input: String,
    pub lateness: String,
    /// Makes the table `events`.
    pub events: String,
    /// Each event's time and the lateness, in steps.
    pub times: Vec<i64>,
    pub slack: i64,
    pub sql: String,
    /// It reads `__THIS__`, which must hold the events that were recorded.
    pub reference: String,
}

struct Maker {
    dice: Sampler,
    clock: [&'static str; 4],
}

pub fn make(seed: u64) -> Made {
    let mut dice = Sampler::new(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15), 0);
    let (clock, slack) = (dice.pick(&CLOCKS), dice.pick(&[0, 0, 2, 5, 40]));
    let mut maker = Maker { dice, clock };
    let columns: String = COLUMNS.iter().map(|(name, ty, _)| format!(", {name} {ty}")).collect();
    let input = format!("id BIGINT NOT NULL, t {}{columns}", clock[0]);
    let times = maker.times();
    let rows = times.iter().enumerate().map(|(id, time)| {
        let values = COLUMNS.iter().map(|(_, _, values)| format!(", {}", maker.dice.pick(values)));
        let time = clock[1].replace("{}", &format!("({time})"));
        format!("({id}, {time}{})", String::from_iter(values))
    });
    let rows = Vec::from_iter(rows).join(", ");
    let events = format!("CREATE TABLE events ({input}); INSERT INTO events VALUES {rows}");
    let [sql, reference] = maker.query();
    let lateness = clock[3].replace("{}", &slack.to_string());
    Made { input, lateness, events, times, slack, sql, reference }
}

impl Maker {
    fn times(&mut self) -> Vec<i64> {
        let (mut now, late) = (0, self.dice.pick(&[0, 10, 30]));
        let time = |_| {
            now += self.dice.pick(&[0, 0, 1, 1, 1, 2, 3, 12]);
            match (self.dice.chance(late), self.dice.chance(2)) {
                (true, _) => now - self.dice.pick(&[1, 1, 2, 4, 9]),
                (_, true) => now + 5000,
                _ => now,
            }
        };
        (0..40).map(time).collect()
    }

    /// The query and its reference, each a chain of CTEs.
    fn query(&mut self) -> [String; 2] {
        let join = self.dice.pick(&["", "", " LEFT JOIN dims USING (k)", " JOIN dims USING (k)"]);
        let filter = self.dice.pick(&["", "", " WHERE b IS NOT false", " WHERE n <> 1"]);
        let mut chains = [0; 2].map(|_| format!("WITH s0 AS (FROM __THIS__{join}{filter})"));
        let (stages, mut outputs) = (self.dice.pick(&[1, 1, 2]), String::new());
        for stage in 0..stages {
            let mut lists = [String::new(), String::new()];
            let mut shared = self.keys(!join.is_empty());
            for number in 0..2 + self.dice.below(4) {
                if self.dice.chance(40) {
                    shared = self.keys(!join.is_empty());
                }
                outputs += &format!(", w{stage}{number}");
                for (list, call) in lists.iter_mut().zip(self.window(&shared)) {
                    *list += &format!(", {call} AS w{stage}{number}");
                }
            }
            // The next stage's windows read this one's.
            let (counts, last) = (self.over(&shared), stage + 1);
            let [own, spelt] =
                counts.map(|over| format!("* REPLACE ((count(n) {over})::INTEGER AS n)"));
            chains[0] += &format!(", s{last} AS (SELECT {own}{} FROM s{stage})", lists[0]);
            chains[1] += &format!(
                ", s{last} AS (SELECT * EXCLUDE (upto) FROM (SELECT {spelt}{} FROM s{stage} \
                 JOIN (SELECT id AS upto FROM s{stage}) ON id <= upto) WHERE id = upto)",
                lists[1]
            );
        }
        let last = self.dice.pick(&["", "", " WHERE n IS DISTINCT FROM 2"]);
        chains.map(|chain| {
            format!("{chain}\nSELECT id, z::TINYINT AS z, n{outputs} FROM s{stages}{last}")
        })
    }

    /// A partitioning, and an order.
    fn keys(&mut self, has_join: bool) -> [&'static str; 2] {
        let joined = if has_join { "g" } else { "k" };
        let keys = self.dice.pick(&["", "k", "k", "s", "k, b", joined, "n % 2", "x", "v"]);
        [keys, self.dice.pick(&["t", "t", "t", "t, id", "t, f DESC NULLS FIRST", "t, s"])]
    }

    /// `OVER (...)` as it is served, and in the reference.
    fn clause([keys, order]: [&str; 2], by_arrival: bool, frame: &str) -> [String; 2] {
        let [own, spelt] = match keys {
            "" => [String::new(), "PARTITION BY upto".to_owned()],
            _ => [format!("PARTITION BY {keys}"), format!("PARTITION BY upto, {keys}")],
        };
        let arrival = if by_arrival { ", id" } else { "" };
        [
            format!("OVER ({own} ORDER BY {order} {frame})"),
            format!("OVER ({spelt} ORDER BY {order}{arrival} {frame})"),
        ]
    }

    fn over(&mut self, keys: &[&str; 2]) -> [String; 2] {
        let unit = self.dice.pick(&["ROWS", "RANGE", "RANGE", "GROUPS"]);
        let (far, near) = (self.dice.pick(&[1, 2, 3, 8, 20]), self.dice.pick(&[0, 1, 1, 2, 5]));
        let [far, near] = [far, near].map(|length: i32| match unit {
            "RANGE" if keys[1] != "t" => "CURRENT ROW".to_owned(),
            "RANGE" => format!("({}) PRECEDING", self.clock[2].replace("{}", &length.to_string())),
            _ => format!("{length} PRECEDING"),
        });
        let end = if self.dice.chance(35) && far != "CURRENT ROW" { &near } else { "CURRENT ROW" };
        let start = if self.dice.chance(25) { "UNBOUNDED PRECEDING" } else { &far };
        let excluded = match unit {
            "ROWS" => self.dice.pick(&["NO OTHERS", "NO OTHERS", "CURRENT ROW"]),
            _ => self.dice.pick(&["NO OTHERS", "NO OTHERS", "CURRENT ROW", "TIES", "GROUP"]),
        };
        Self::clause(
            *keys,
            unit == "ROWS",
            &format!("{unit} BETWEEN {start} AND {end} EXCLUDE {excluded}"),
        )
    }

    fn window(&mut self, keys: &[&str; 2]) -> [String; 2] {
        let any = self.dice.pick(&["n", "s", "x", "d", "b", "f", "v"]);
        let (calls, overs, column) = match self.dice.below(5) {
            0 => {
                let (call, by_arrival) = self.dice.pick(&PLACED);
                ([call.to_owned(), call.to_owned()], Self::clause(*keys, by_arrival, ""), any)
            }
            1 => {
                let (own, spelt) = self.dice.pick(&ORDERED);
                let spelt =
                    spelt.replace('@', "ORDER BY ^").replace('^', &format!("{}, id", keys[1]));
                ([own.to_owned(), spelt], self.over(keys), any)
            }
            _ => {
                let (call, columns) = self.dice.pick(&AGGREGATES);
                let filter = self.dice.pick(&["", "", "", " FILTER (b)", " FILTER (y > 1)"]);
                let column = self.dice.pick(&Vec::from_iter(columns.split(' ')));
                ([0; 2].map(|_| format!("{call}{filter}")), self.over(keys), column)
            }
        };
        [0, 1].map(|at| match calls[at].replace('#', column) {
            call if call.contains('~') => call.replace('~', &overs[at]),
            call => format!("{call} {}", overs[at]),
        })
    }
}
