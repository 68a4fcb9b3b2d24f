//! `strptime`, with a format that was checked and expanded at build time.

use super::super::Cause;
use super::calendar::{MONTHS, WEEKDAYS};
use super::scanner::{Scanner, is_space};
use super::{
    BAD_DATE, BAD_TIMESTAMP, DAY, checked_date, days_from_civil, from_date, is_finite, monday,
};

/// Which of a format's fields give the day.
pub mod anchor {
    /// The year, the month and the day.
    pub const MONTH: u8 = 0;
    /// `%G`, `%V` and `%u`.
    pub const ISO_WEEK: u8 = 1;
    /// The year, `%U` and `%w`.
    pub const SUNDAY_WEEK: u8 = 2;
    /// The year, `%W` and `%w`.
    pub const MONDAY_WEEK: u8 = 3;
    /// The year and `%j`.
    pub const DAY_OF_YEAR: u8 = 4;
    /// The fields conflict, so that no date matches.
    pub const CONFLICT: u8 = 5;
}

#[derive(Default)]
struct Fields {
    year: i64,
    month: i64,
    day: i64,
    day_of_year: i64,
    week: i64,
    weekday: Option<i64>,
    iso_year: i64,
    iso_week: i64,
    iso_weekday: i64,
    hour: i64,
    minute: i64,
    second: i64,
    nanos: i64,
    offset: i64,
    is_afternoon: Option<bool>,
}

impl Fields {
    fn new() -> Self {
        let (year, month, day) = (1900, 1, 1);
        Self { year, month, day, iso_year: year, iso_week: 1, iso_weekday: 1, ..Self::default() }
    }

    #[inline]
    fn read(&mut self, letter: u8, text: &mut Scanner<'_>) -> Option<()> {
        let mut number =
            |width, least, most| text.number(width).filter(|n| (least..=most).contains(n));
        let name = |text: &mut Scanner<'_>, names: &[&str]| {
            let is_short = letter.is_ascii_lowercase();
            names.iter().position(|name| text.eat_word(if is_short { &name[..3] } else { name }))
        };
        match letter {
            b'Y' => self.year = number(4, 0, 9999)?,
            b'y' => self.year = 1969 + (number(2, 0, 99)? + 31) % 100,
            b'm' => self.month = number(2, 1, 12)?,
            b'd' => self.day = number(2, 1, 31)?,
            b'j' => self.day_of_year = number(3, 1, 366)?,
            b'U' | b'W' => self.week = number(2, 0, 53)?,
            b'w' => self.weekday = Some(number(1, 0, 6)?),
            b'G' => self.iso_year = number(4, 0, 9999)?,
            b'V' => self.iso_week = number(2, 1, 53)?,
            b'u' => self.iso_weekday = number(1, 1, 7)?,
            b'H' => self.hour = number(2, 0, 23)?,
            b'I' => self.hour = number(2, 1, 12)?,
            b'M' => self.minute = number(2, 0, 59)?,
            b'S' => self.second = number(2, 0, 59)?,
            b'g' => self.nanos = text.decimals(3)?,
            b'f' => self.nanos = text.decimals(6)?,
            b'n' => self.nanos = text.decimals(9)?,
            b'z' => self.offset = text.utc_offset()?,
            b'p' => {
                self.is_afternoon = Some(["AM", "PM"].iter().position(|p| text.eat_word(p))? == 1)
            }
            b'b' | b'B' => self.month = name(text, &MONTHS)? as i64 + 1,
            b'a' | b'A' => _ = name(text, &WEEKDAYS)?,
            _ => text.eat(letter).then_some(())?,
        }
        Some(())
    }

    #[inline]
    fn scan(mut text: Scanner<'_>, format: &str, anchor: u8) -> Option<Self> {
        let (mut fields, mut format) = (Self::new(), Scanner(format.as_bytes()));
        while let Some(byte) = format.take_if(|_| true) {
            if byte == b'%' {
                fields.read(format.take_if(|_| true)?, &mut text)?;
            } else if is_space(byte) {
                text.take_if(is_space)?;
                text.skip_spaces();
                format.skip_spaces();
            } else {
                text.eat(byte).then_some(())?;
            }
        }
        if let Some(is_afternoon) = fields.is_afternoon {
            fields.hour =
                (fields.hour <= 12).then_some(fields.hour % 12)? + 12 * i64::from(is_afternoon);
        }
        (text.skip_spaces() && anchor != anchor::CONFLICT).then_some(fields)
    }

    fn days(&self, anchor: u8) -> Option<i64> {
        let january = |year: i64, day| days_from_civil(year as i32, 1, day);
        Some(match anchor {
            anchor::MONTH => {
                checked_date(self.year as i32, self.month as u32, self.day as u32)?.into()
            }
            anchor::DAY_OF_YEAR => january(self.year, 1) + self.day_of_year - 1,
            anchor::ISO_WEEK => {
                monday(january(self.iso_year, 4) as i32) + 7 * self.iso_week + self.iso_weekday - 8
            }
            _ => {
                let (first, sunday) =
                    (january(self.year, 1), i64::from(anchor == anchor::SUNDAY_WEEK));
                let start = monday(first as i32) - sunday;
                let weekday = self.weekday.map_or(0, |day| (day + 6 + sunday) % 7);
                start + 7 * (self.week - i64::from(start >= first)) + weekday
            }
        })
    }

    #[inline]
    fn ticks(&self, anchor: u8, in_nanos: bool) -> Result<i64, Cause> {
        let days = self.days(anchor).ok_or(BAD_DATE)?;
        let seconds = (self.hour * 60 + self.minute) * 60 + self.second - self.offset;
        let nanos = seconds * 1_000_000_000 + self.nanos;
        if !in_nanos {
            return Ok(days * DAY + nanos / 1000);
        }
        days.checked_mul(1000 * DAY).and_then(|start| start.checked_add(nanos)).ok_or(BAD_TIMESTAMP)
    }
}

/// A word that stands for a date under any format, and whether it is all of the text.
fn special(mut text: Scanner<'_>) -> Option<(i32, bool)> {
    if text.0.len() <= 4 || text.is_at_digit() {
        return None;
    }
    let words = [("infinity", i32::MAX), ("-infinity", -i32::MAX), ("epoch", 0)];
    let (_, days) = words.into_iter().find(|(word, _)| text.eat_word(word))?;
    Some((days, text.skip_spaces()))
}

/// `strptime` with one format; `None` if the text does not match it.
pub fn strptime(
    text: &str,
    format: &str,
    anchor: u8,
    in_nanos: bool,
) -> Result<Option<i64>, Cause> {
    let mut text = Scanner(text.as_bytes());
    text.skip_spaces();
    match special(text) {
        Some((days, is_all)) => is_all.then(|| from_date(days)),
        None => Fields::scan(text, format, anchor).map(|fields| fields.ticks(anchor, in_nanos)),
    }
    .transpose()
}

/// `try_strptime` with one format. DuckDB reads `infinity` and `epoch` as 1900-01-01 here.
pub fn try_strptime(text: &str, format: &str, anchor: u8, in_nanos: bool) -> Option<i64> {
    let mut text = Scanner(text.as_bytes());
    text.skip_spaces();
    let ticks = match special(text) {
        Some((_, is_all)) => is_all.then(Fields::new)?.ticks(anchor::MONTH, in_nanos),
        None => Fields::scan(text, format, anchor)?.ticks(anchor, in_nanos),
    };
    ticks.ok().filter(|&ticks| is_finite(ticks))
}
