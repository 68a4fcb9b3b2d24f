//! What a column of text means, given the forms of all its values.

use specgen_ir::error::Error;
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::{Int, Type, Unit};

use super::forms::Form::{self, *};
use super::forms::{self, Count, Tally};

pub const PLAIN_NUMBERS: [Form; 7] = [Integer, Huge, Vast, Decimal, ThreeDecimals, NaN, Infinity];
pub const WRITTEN_NUMBERS: [Form; 7] =
    [Whole, PointOrGroup, CommaOrGroup, Point, Comma, CommaGroups, PointGroups];
pub const PLAIN_DATES: [Form; 5] = [Date, Timestamp, Nanos, Zoned, Infinity];
pub const WRITTEN_DATES: [Form; 7] =
    [YearFirst, MonthName, DayFirst, MonthFirst, BothOrders, EitherOrder, ShortYear];

/// The forms that show a decimal point, and those that show a decimal comma.
const MARKS: [(char, &[Form]); 2] =
    [('.', &[Decimal, Point, CommaGroups]), (',', &[Comma, PointGroups])];
const ORDERS: [(&str, &[Form]); 2] =
    [(forms::DAY_FIRST, &[DayFirst]), (forms::MONTH_FIRST, &[MonthFirst])];

/// Why a column may not be what it seems.
#[derive(Clone, Debug)]
pub struct Doubt {
    /// What the column does, as in "holds 'x', which is no number".
    pub cause: String,
    pub help: &'static str,
    pub harm: Harm,
}

/// What would go wrong if a column in doubt were used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// It is sound as text, but would not be ranked as its numbers or dates are.
    Order,
    /// Its values have two readings.
    Meaning,
    /// Some of its values were not read at all.
    Lost,
}

impl Doubt {
    pub fn error(&self, column: &str) -> Error {
        Error::refused(format!("the column {} {}", Ident(column), self.cause)).help(self.help)
    }

    pub fn holds(count: &Count, why: &str, help: &'static str) -> Self {
        Self {
            cause: format!("holds {}, {why}", Quoted(&count.example)),
            help,
            harm: Harm::Meaning,
        }
    }

    fn text(count: &Count, why: &str) -> Self {
        let help = "correct the file, or say in SQL what is meant: `TRY_CAST(x AS DOUBLE)` gives NULL \
                    for such a value, `replace(x, 'kg', '')::DOUBLE` drops a unit, and \
                    `x::VARCHAR` ranks it as text";
        Self { harm: Harm::Order, ..Self::holds(count, why, help) }
    }
}

const WRITE_NUMBERS: &str = "write its numbers as 1234 or 1.2340, or convert its text in SQL, as in \
                             `replace(x, ',', '')::DOUBLE`; in `input` it is then a VARCHAR";
const WRITE_DATES: &str = "write its dates as 2024-02-13, or give their format in SQL, as in \
                           `strptime(x, '%d/%m/%Y')` (`%y` for two digits); in `input` it is then a VARCHAR";

/// How a file writes its values, where all its columns agree.
pub struct Habits {
    separator: char,
    mark: Option<char>,
    order: Option<&'static str>,
}

impl Habits {
    pub fn new<'a>(separator: char, tallies: impl Iterator<Item = &'a Tally>) -> Self {
        let (numbers, dates): (Vec<_>, Vec<_>) =
            tallies.partition(|tally| tally.only(&[&PLAIN_NUMBERS, &WRITTEN_NUMBERS]));
        Self { separator, mark: agreed(&MARKS, &numbers), order: agreed(&ORDERS, &dates) }
    }
}

/// The one choice whose forms the tallies have.
fn agreed<T: Copy>(choices: &[(T, &[Form]); 2], tallies: &[&Tally]) -> Option<T> {
    match choices.map(|(_, forms)| tallies.iter().any(|tally| tally.has(forms))) {
        [true, false] => Some(choices[0].0),
        [false, true] => Some(choices[1].0),
        _ => None,
    }
}

impl Tally {
    fn find(&self, forms: &[Form]) -> Option<&Count> {
        self.0.iter().find(|count| forms.contains(&count.form))
    }

    pub fn has(&self, forms: &[Form]) -> bool {
        self.find(forms).is_some()
    }

    fn present(&self) -> impl Iterator<Item = &Count> {
        self.0.iter().filter(|count| count.form != Missing)
    }

    /// A value that has none of these forms.
    pub fn stray(&self, forms: &[&[Form]]) -> Option<&Count> {
        self.present().find(|count| !forms.iter().any(|forms| forms.contains(&count.form)))
    }

    pub fn only(&self, forms: &[&[Form]]) -> bool {
        self.stray(forms).is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_no_values(&self) -> bool {
        self.only(&[])
    }

    /// A value such as `007`, which makes text of a column of numbers.
    pub fn code(&self) -> Option<&str> {
        self.find(&[Code]).map(|count| count.example.as_str())
    }

    /// Whether a cast alone reads each value.
    pub fn is_plain(&self) -> bool {
        let is_mixed = self.has(&[Date]) && self.has(&[Timestamp]);
        !(self.has(&[Missing])
            || self.has(&WRITTEN_NUMBERS)
            || self.has(&WRITTEN_DATES)
            || is_mixed)
    }

    /// Whether only the file's other columns can say what a value means.
    pub fn leans_on(&self, habits: &Habits) -> bool {
        let is_open = self.has(&[PointOrGroup, CommaOrGroup])
            || self.has(&[ThreeDecimals]) && habits.separator != ',';
        is_open && agreed(&MARKS, &[self]).is_none()
            || self.has(&[EitherOrder]) && agreed(&ORDERS, &[self]).is_none()
    }

    /// The decimal mark.
    pub fn mark(&self, habits: &Habits) -> Result<char, Doubt> {
        match MARKS.map(|(_, forms)| self.find(forms)) {
            [Some(_), None] => return Ok('.'),
            [None, Some(_)] => return Ok(','),
            [Some(_), Some(comma)] => {
                return Err(Doubt::holds(
                    comma,
                    "among numbers with a decimal point",
                    WRITE_NUMBERS,
                ));
            }
            [None, None] => {}
        }
        let Some(open) = self.find(&[CommaOrGroup]).or(self.find(&[PointOrGroup, ThreeDecimals]))
        else {
            return Ok('.');
        };
        // Semicolons separate the fields where the comma is taken.
        let mark = match (open.form, habits.separator, habits.mark) {
            (CommaOrGroup, ..) if open.marks.contains(['$', '£', '¥', '₹']) => Some('.'),
            (CommaOrGroup, ';', None) => Some(','),
            (CommaOrGroup, ..) | (_, ';', _) => habits.mark,
            (PointOrGroup, ..) if open.marks.contains(|c| c != '+') => habits.mark,
            (_, '\t' | '|', Some(',')) => None,
            _ => Some('.'),
        };
        mark.ok_or_else(|| {
            Doubt::holds(open, "where the mark may set off decimals or thousands", WRITE_NUMBERS)
        })
    }

    /// The formats of the dates that people wrote.
    pub fn formats(&self, habits: &Habits) -> Result<Vec<&'static str>, Doubt> {
        if let Some(short) = self.find(&[ShortYear]) {
            return Err(Doubt::holds(short, "whose year has two digits", WRITE_DATES));
        }
        let mut formats = Vec::new();
        match (ORDERS.map(|(_, forms)| self.find(forms)), self.find(&[EitherOrder])) {
            ([Some(_), Some(other)], _) => {
                return Err(Doubt::holds(
                    other,
                    "among dates that start with the day",
                    WRITE_DATES,
                ));
            }
            ([None, None], Some(open)) => formats.push(habits.order.ok_or_else(|| {
                Doubt::holds(open, "which may start with the day or the month", WRITE_DATES)
            })?),
            ([None, None], None) if !self.has(&[BothOrders]) => {}
            ([_, None], _) => formats.push(forms::DAY_FIRST),
            ([_, Some(_)], _) => formats.push(forms::MONTH_FIRST),
        }
        formats.extend(self.find(&[YearFirst]).map(|_| forms::YEAR_FIRST));
        formats.extend(self.find(&[MonthName]).iter().flat_map(|_| forms::MONTH_NAMES));
        Ok(formats)
    }

    /// A value in another currency than the first that has one.
    pub fn other_currency(&self) -> Option<&Count> {
        let mut currencies =
            self.0.iter().map(|count| (count, count.marks.trim_end_matches(['+', ':'])));
        let (_, first) = currencies.find(|(_, currency)| !currency.is_empty())?;
        currencies.find(|(_, other)| !other.is_empty() && *other != first).map(|(count, _)| count)
    }

    pub fn has_time(&self) -> bool {
        self.0.iter().any(|count| count.marks.contains(':'))
    }

    /// The type that holds all the values.
    pub fn meaning(&self, habits: &Habits) -> Result<Type, Doubt> {
        // A column of nothing but `+44` or `(1)` holds labels.
        let is_labels = self.present().all(|count| count.form == Whole && count.marks == "+");
        Ok(if is_labels {
            Type::Varchar
        } else if self.only(&[&[TrueOrFalse]])
            || self.only(&[&[TrueOrFalse, YesOrNo]]) && !self.has(&[Missing])
        {
            Type::Boolean
        } else if self.only(&[&[Integer, Hex]]) {
            Type::BIGINT
        } else if self.only(&[&PLAIN_NUMBERS, &WRITTEN_NUMBERS]) {
            self.number_type(habits)?
        } else if self.only(&[&PLAIN_DATES, &WRITTEN_DATES, &[NaN]]) {
            self.formats(habits)?;
            match [Zoned, Nanos, Timestamp].map(|form| self.has(&[form])) {
                [true, ..] => Type::TimestampTz,
                [_, true, _] => Type::Timestamp(Unit::Nano),
                [.., has_time] if has_time || self.has_time() => Type::TIMESTAMP,
                _ => Type::Date,
            }
        } else if self.only(&[&[Time]]) {
            Type::Time
        } else {
            self.doubt_text().map_or(Ok(Type::Varchar), Err)?
        })
    }

    fn number_type(&self, habits: &Habits) -> Result<Type, Doubt> {
        if let Some(other) = self.other_currency() {
            return Err(Doubt::text(other, "among amounts in another currency"));
        }
        let fractions: &[Form] = match self.mark(habits)? {
            '.' => &[Decimal, Point, ThreeDecimals, PointOrGroup],
            _ => &[Comma, CommaOrGroup],
        };
        let is_long = |count: &Count| count.form != Integer && count.lengths.1 > 18;
        Ok(if self.has(fractions) || self.has(&[NaN, Infinity]) {
            Type::Double
        } else if self.has(&[Vast]) {
            Type::Other("BIGNUM".into())
        } else if self.present().any(is_long) {
            Type::Int(Int::I128)
        } else {
            Type::BIGINT
        })
    }

    /// Why text that is mostly numbers or dates would not sort as they do.
    fn doubt_text(&self) -> Option<Doubt> {
        let total: u64 = self.present().map(|count| count.values).sum();
        let are_most = |forms: &[&[Form]]| {
            let counts = self.present().filter(|count| forms.concat().contains(&count.form));
            2 * counts.map(|count| count.values).sum::<u64>() >= total
        };
        if !self.has(&[Code]) && are_most(&[&PLAIN_NUMBERS, &WRITTEN_NUMBERS, &[Measure]]) {
            let stray = self.stray(&[&PLAIN_NUMBERS, &WRITTEN_NUMBERS])?;
            return Some(Doubt::text(stray, "which is no plain number, so it is text"));
        }
        let stray =
            self.stray(&[&PLAIN_DATES, &WRITTEN_DATES]).filter(|_| are_most(&[&WRITTEN_DATES]))?;
        let help = "correct the file, or give the dates' format in SQL, as in \
                    `try_strptime(x, '%d/%m/%Y')`, which gives NULL for such a value";
        Some(Doubt { help, ..Doubt::text(stray, "which is no date, so it is text") })
    }

    /// Why the values, which mean a `ty`, would not sort as they should if they were left as text.
    pub fn doubt_order(&self, ty: &Type) -> Option<Doubt> {
        let odd = self.find(&[&WRITTEN_NUMBERS[..], &WRITTEN_DATES, &[Missing]].concat())?;
        (*ty != Type::Varchar).then(|| Doubt::text(odd, "and is text since the query reads it so"))
    }

    /// What becomes of a meaning in JSON, which says itself whether a value is a number. `stored`
    /// is the type that DuckDB found.
    pub fn in_json(
        &self,
        stored: &Type,
        meant: Type,
        is_text: bool,
    ) -> (Option<Type>, Option<Doubt>) {
        match stored {
            Type::Varchar if is_time(&meant) && !is_text => (Some(meant), None),
            Type::Varchar => {
                let mut lengths = self.present().map(|count| (count.form, count.lengths));
                let sorts = matches!((lengths.next(), lengths.next()), (Some((Integer, (a, b))), None) if a == b);
                let number = self.present().next().filter(|_| !sorts && is_number(&meant));
                (None, number.map(|count| Doubt::text(count, "a number in quotes, so it is text")))
            }
            // Numbers among strings, such as "NA".
            Type::Json | Type::Other(_) => (Some(meant), None),
            _ if meant == Type::Timestamp(Unit::Nano) => (Some(meant), None),
            _ => (Some(stored.clone()), None),
        }
    }
}

pub fn is_time(ty: &Type) -> bool {
    matches!(ty, Type::Date | Type::Timestamp(_) | Type::TimestampTz)
}

pub fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Int(_) | Type::Float | Type::Double | Type::Decimal { .. })
        || matches!(ty, Type::Other(name) if &**name == "BIGNUM")
}
