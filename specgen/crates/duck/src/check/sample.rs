//! Made-up values of any type.

use fastrand::Rng;
use specgen_ir::types::{Int, Type, Unit};
use specgen_ir::value::Value;
use specgen_runtime::__v1::order::SqlOrd;
use specgen_runtime::Interval;

const DAY: i128 = 86_400_000_000;

const WORDS: &[&str] =
    &["a", "b", "ab", "abc", "Hello World", " a b ", "1", "42", "2024-02-29", ""];

#[rustfmt::skip]
const ODD_TEXT: &[&str] = &[
    " ", "A", "aa", "abab", "a,b,,c", "%", "_", "a%b_", "\\", "'", "\"", "a\nb", "\t1", "a\0b", "a.b/c",
    "é", "e\u{301}", "ß", "İ", "ǅ", "ΟΔΟΣ", "日本語", "😀", "👩‍👩‍👧", "\u{a0}x\u{3000}", "12345678", "123456789",
    "a string of more than sixteen bytes", "a string of more than sixteen bytez",
    "0", "-0", "+7", " 12 ", "-1", "127", "128", "-129", "1_000", "0x1F", "0b11", "1.", ".5", "1.5", "2.5",
    "-0.05", "1e2", "1.235e2", "1e-3", "1e400", "2147483648", "9223372036854775808", "99.995", "1x", "-",
    "nan", "inf", "-Infinity", "true", "F", "yes", "NULL",
    "1992-9-1", "2023-02-29", "0001-01-01 (BC)", "2021-12-31 23:59:59.999999", "2020-01-01T01:02:03+05:30",
    "12:34:56.789", "24:00:00", "epoch", "1 day", "-2 years 3 months", "1.5 hours",
    "[1, 2]", "[]", "[a, NULL, 'b c']", "{'a': 1}", "00112233-4455-6677-8899-aabbccddeeff",
];

#[rustfmt::skip]
const DOCUMENTS: &[&str] = &[
    r#"{"a": 1, "b": [1.50, "x", null, {"a": true}], "c": {"a": "2", "b": {}}}"#, r#"{"a": 2.5, "b": "7"}"#,
    r#"{"b": {"a": null}, "a": [], "b": -0}"#, r#"[1, -2, [3, 4e0], "\u00e9\n",]"#, "[1, 2, 3]", "[]", "{}", "1",
    "-300", "2.5", "1e-7", "18446744073709551616", "NaN", "true", "null", r#""12""#, r#""1.5""#, r#"" 07""#,
    r#""yes""#, r#""2024-02-29 01:02:03+04""#, r#""a""#,
];

#[rustfmt::skip]
const ODD_FLOATS: &[f64] = &[
    0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, f64::MIN, f64::MIN_POSITIVE, 5e-324,
    0.1, 0.5, -0.5, 1.5, 2.5, 0.49999999999999994, 1.005, 2.675, 127.5, -128.5, 255.5, 1e-5, 1e15, 1e16, 1e22,
    16777217.0, 2147483647.5, 2147483648.0, 9007199254740993.0, 9223372036854775808.0, 1e38, 1e39,
];

/// Days on which calendars go wrong: leap days, the ends of ISO years, and the years 1 and 10000.
const ODD_DAYS: &[i128] = &[
    0, -1, 11_016, 19_782, 19_753, 18_627, 18_630, 16_436, -25_509, -719_162, -719_163, 2_932_897,
];

/// A seeded source of values, none of them NULL.
pub struct Sampler {
    pub rng: Rng,
    /// The share of values that are extreme or odd, in percent.
    pub odd_percent: u8,
}

impl Sampler {
    pub fn new(seed: u64, odd_percent: u8) -> Self {
        Self { rng: Rng::with_seed(seed), odd_percent }
    }

    /// True `percent` times in a hundred.
    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    /// A position below `len`. `usize` is not drawn, since the numbers would vary by platform.
    pub fn below(&mut self, len: usize) -> usize {
        self.rng.u64(..len as u64) as usize
    }

    /// One of `items`, which must not be empty.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn value(&mut self, ty: &Type) -> Value {
        let is_odd = self.chance(self.odd_percent);
        match ty {
            Type::Null | Type::Other(_) => Value::Null,
            Type::Boolean => Value::Bool(self.rng.bool()),
            Type::Int(Int::U128) if is_odd => Value::Huge(u128::MAX >> self.pick(&[0, 0, 1, 64])),
            Type::Int(Int::U128) => Value::Huge(self.rng.u128(..13)),
            Type::Int(int) => Value::Int(self.integer(int.range().unwrap_or_default(), 12, is_odd)),
            Type::Decimal { width, scale } => Value::Int(self.decimal(*width, *scale, is_odd)),
            Type::Float => Value::Float(self.float(is_odd) as f32),
            Type::Double => Value::Double(self.float(is_odd)),
            Type::Varchar => self.pick(if is_odd { ODD_TEXT } else { WORDS }).into(),
            Type::Json => self.pick(DOCUMENTS).into(),
            Type::Map(_) => {
                let (mut entries, (key, value)) =
                    (Vec::<[Value; 2]>::new(), ty.entry().expect("a map"));
                for _ in 0..self.below(4) {
                    let entry = [self.value(key), self.item(value)];
                    if !entry[0].is_null()
                        && entries.iter().all(|it| it[0].sql_cmp(&entry[0]).is_ne())
                    {
                        entries.push(entry);
                    }
                }
                Value::List(entries.into_iter().map(|entry| Value::Struct(entry.into())).collect())
            }
            Type::Enum(labels) if labels.is_empty() => Value::Null,
            Type::Enum(labels) => self.pick(labels).as_str().into(),
            Type::Blob if is_odd => {
                Value::Blob((0..self.below(5)).map(|_| self.rng.u8(..)).collect())
            }
            Type::Blob => Value::Blob(self.pick(WORDS).as_bytes().into()),
            Type::Uuid => Value::Huge(self.rng.u128(..)),
            Type::Date => Value::Int(self.date(is_odd)),
            Type::Time => Value::Int(self.time(is_odd)),
            Type::Timestamp(unit) => Value::Int(self.timestamp(*unit, is_odd)),
            Type::TimestampTz => Value::Int(self.timestamp(Unit::Micro, is_odd)),
            Type::Interval => Value::Interval(self.interval(is_odd)),
            Type::List(element) => {
                let most = if is_odd { 10 } else { 4 };
                Value::List((0..self.below(most)).map(|_| self.item(element)).collect())
            }
            Type::Array(element, size) => {
                Value::List((0..*size).map(|_| self.item(element)).collect())
            }
            Type::Struct(fields) => {
                Value::Struct(fields.iter().map(|(_, ty)| self.item(ty)).collect())
            }
        }
    }

    fn item(&mut self, ty: &Type) -> Value {
        if self.chance(self.odd_percent / 3) { Value::Null } else { self.value(ty) }
    }

    fn integer(&mut self, (least, most): (i128, i128), usual: i128, is_odd: bool) -> i128 {
        let sign = self.pick(&[1, 1, -1]);
        let value = match self.below(5) {
            _ if !is_odd => self.rng.i128(-usual / 4..=usual),
            0 => least + self.rng.i128(0..2),
            1 => most - self.rng.i128(0..2),
            2 => sign * (1 << self.pick(&[7, 8, 15, 16, 31, 32, 53, 63, 64])) - self.rng.i128(0..2),
            3 => sign * 10_i128.pow(self.rng.u32(..=most.ilog10())) - self.rng.i128(0..2),
            _ => self.rng.i128(least..=most) >> self.rng.u32(..most.ilog2()),
        };
        value.clamp(least, most)
    }

    fn decimal(&mut self, width: u8, scale: u8, is_odd: bool) -> i128 {
        let most = 10_i128.pow(width.into()) - 1;
        let usual = 10_i128.pow(u32::from(width.min(scale + 2))) - 1;
        let value = self.integer((-most, most), usual, is_odd);
        // Halves are where rounding goes wrong.
        let step = 10_i128.pow(self.rng.u32(..=u32::from(scale)));
        let offset = self.pick(&[0, step / 2]) * value.signum();
        if is_odd { value } else { value / step * step + offset }
    }

    fn float(&mut self, is_odd: bool) -> f64 {
        match self.below(3) {
            0 if is_odd => {
                (self.rng.f64() - 0.5) * self.pick(&[1e-20, 1e-3, 1e6, 1e12, 1e19, 1e200])
            }
            _ if is_odd => self.pick(ODD_FLOATS),
            0 => f64::from(self.rng.i32(-2..8)),
            _ => f64::from(self.rng.i32(-500..2000)) / self.pick(&[4.0, 100.0, 1000.0]),
        }
    }

    fn day(&mut self, is_odd: bool) -> i128 {
        match self.below(3) {
            _ if !is_odd => self.rng.i128(15_000..21_000),
            0 => self.rng.i128(-1_000_000..3_000_000),
            _ => self.pick(ODD_DAYS),
        }
    }

    fn date(&mut self, is_odd: bool) -> i128 {
        let ends = [i32::MAX, -i32::MAX, i32::MAX - 1, 1 - i32::MAX];
        if is_odd && self.chance(25) { self.pick(&ends).into() } else { self.day(is_odd) }
    }

    fn time(&mut self, is_odd: bool) -> i128 {
        let tick = self.pick(&[1, 1_000, 1_000_000, 60_000_000]);
        if is_odd {
            self.pick(&[0, 1, DAY / 2, DAY - 1, DAY])
        } else {
            self.rng.i128(0..DAY / tick) * tick
        }
    }

    fn timestamp(&mut self, unit: Unit, is_odd: bool) -> i128 {
        let infinity = i128::from(i64::MAX);
        if is_odd && self.chance(20) {
            return self.pick(&[infinity, -infinity]);
        }
        let nanos =
            (self.day(is_odd) * DAY + self.time(is_odd)) * 1000 + self.pick(&[0, 0, 500, 999]);
        nanos / 10_i128.pow(u32::from(9 - unit.digits())) % (infinity / 2)
    }

    fn interval(&mut self, is_odd: bool) -> Interval {
        let mut part = |most: i128, usual| {
            let is_odd = is_odd && self.rng.bool();
            self.integer((-most - 1, most), usual, is_odd) * self.pick(&[0, 1, 1])
        };
        let (months, days) = (part(i32::MAX.into(), 26), part(i32::MAX.into(), 62));
        Interval::new(months as i32, days as i32, part(i64::MAX.into(), 2 * DAY) as i64)
    }
}
