//! `strftime`. A short format of fixed width is assembled in registers.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Type, Unit};
use specgen_ir::{Builder, Cmp, Lane, Ty, Var};
use specgen_runtime::__v1::Full;
use specgen_runtime::__v1::time::{DAY, MILLISECOND, SECOND};

use super::NANOS;
use super::calls::{self, Temporal};
use super::format::{self, Piece};
use super::local;
use crate::functions::operand::Operand;
use crate::functions::pattern::{DATE, TIMESTAMP, TIMESTAMPTZ, VARCHAR};
use crate::functions::{Arg, Call, Pattern, Rules, kernel};

const FORMAT: Pattern = VARCHAR.constant(&[
    "'%Y-%m'",
    "'%a %d %b %H:%M'",
    "'%c.%f'",
    "'%G-W%V-%u %U %W %w %j'",
    "'%y %I %p %g%z %n'",
    "'%A, %-d %B é %-I%% %Z'",
]);

/// The characters in a template.
const ROOM: u8 = 16;
/// The days between which both the year and the ISO year have four digits.
const PLAIN_DAYS: [i32; 2] = [-719_521, 2_932_889];

pub(super) fn register(rules: &mut Rules) {
    for ty in [DATE, TIMESTAMP, TIMESTAMPTZ, NANOS] {
        rules.rule("strftime", &[ty, FORMAT], |b, call| strftime(b, call, 0));
        rules.rule("strftime", &[FORMAT, ty], |b, call| strftime(b, call, 1));
    }
}

/// A finite date or timestamp, taken apart.
#[derive(Clone, Copy)]
struct Moment {
    days: Var,
    /// Since midnight, as is the next.
    micros: Var,
    nanos: Var,
}

/// Characters at a fixed place in the result.
enum Slot {
    Literal(u8),
    Digits(u8, Var),
    /// The width of each name, the names, and the index of one.
    Name(u8, &'static str, Var),
}

impl Slot {
    fn width(&self) -> u8 {
        match *self {
            Self::Literal(_) => 1,
            Self::Digits(width, _) | Self::Name(width, ..) => width,
        }
    }
}

fn strftime(b: &mut Builder, call: &Call<'_>, at: usize) -> Result<Lane> {
    let pieces = format::parse(&call.constant_text(b, 1 - at)?)?.into_iter();
    // With the format first, DuckDB knows no zone.
    let (mut arg, mut zone) = (call.args[at].clone(), String::new());
    if arg.ty == Type::TimestampTz && at == 0 {
        if pieces.as_slice().contains(&Piece::Field('z')) {
            local::only_at_utc(b, call, "`%z`")?;
        }
        zone = b.zone.as_ref().map_or("UTC", |zone| &zone.name).to_owned();
        arg = local::clock(b, &arg);
    }
    let arg = &arg;
    let pieces = pieces.flat_map(|piece| match piece {
        Piece::Field('z') => "+00".chars().map(Piece::Literal).collect(),
        Piece::Field('Z') => zone.chars().map(Piece::Literal).collect(),
        other => vec![other],
    });
    let pieces: Vec<Piece> = pieces.collect();
    if pieces.iter().rev().skip(1).any(|piece| matches!(piece, Piece::Field('n'))) {
        return Err(Error::refused("`%n` must end the format: DuckDB garbles what follows it")
            .help("add the rest with `||`"));
    }
    let moment = Moment::of(b, arg);
    let slots: Option<Vec<Slot>> = pieces.iter().map(|&piece| moment.slot(b, piece)).collect();
    let Some([first, second]) = slots.as_deref().and_then(templates) else {
        return general(b, arg, moment, &pieces);
    };
    let is_plain = if arg.ty == Type::Timestamp(Unit::Nano) {
        arg.value.is_finite(b)
    } else {
        let after = moment.days.is(b, Cmp::Ge, PLAIN_DAYS[0]);
        let before = moment.days.is(b, Cmp::Le, PLAIN_DAYS[1]);
        b.and(after, before)
    };
    b.choose(is_plain, |b| Ok(filled(b, first, second)), |b| general(b, arg, moment, &pieces))
}

impl Moment {
    fn of(b: &mut Builder, arg: &Arg) -> Self {
        if arg.ty == Type::Timestamp(Unit::Nano) {
            let (days, nanos) =
                (arg.value.floor_count(b, 1000 * DAY), arg.value.remainder(b, 1000 * DAY));
            return Self { days: b.convert(days, Ty::I32), micros: nanos.over(b, 1000_i64), nanos };
        }
        let micros = if arg.ty == Type::Date { b.literal(0_i64) } else { arg.value.time_of_day(b) };
        Self { days: calls::days(b, arg), micros, nanos: micros.times(b, 1000_i64) }
    }

    /// `None` if the piece's width varies, or it is not ASCII.
    fn slot(self, b: &mut Builder, piece: Piece) -> Option<Slot> {
        use Slot::{Digits, Name};
        const MONTHS: &str = "JanFebMarAprMayJunJulAugSepOctNovDec";
        let Self { days, micros, nanos } = self;
        let letter = match piece {
            Piece::Literal(literal) if literal.is_ascii() => {
                return Some(Slot::Literal(literal as u8));
            }
            Piece::Field(letter) => letter,
            _ => return None,
        };
        Some(match letter {
            'Y' => Digits(4, days.year(b)),
            'G' => Digits(4, days.iso_year(b)),
            'y' => Digits(2, days.year(b).modulo(b, 100_i64)),
            'm' => Digits(2, days.month(b)),
            'd' => Digits(2, days.day(b)),
            'j' => Digits(3, days.day_of_year(b)),
            'w' => Digits(1, days.day_of_week(b)),
            'u' => Digits(1, days.iso_day_of_week(b)),
            'U' | 'W' => Digits(2, days.week_of_year(b, letter == 'W')),
            'V' => Digits(2, days.iso_week(b)),
            'H' => Digits(2, micros.hour(b)),
            'I' => Digits(2, micros.hour(b).plus(b, 11_i64).modulo(b, 12_i64).plus(b, 1_i64)),
            'M' => Digits(2, micros.minute(b)),
            'S' => Digits(2, micros.second(b)),
            'g' => Digits(3, micros.modulo(b, SECOND).over(b, MILLISECOND)),
            'f' => Digits(6, micros.modulo(b, SECOND)),
            'n' => Digits(9, nanos.modulo(b, 1000 * SECOND)),
            'a' => Name(3, "SunMonTueWedThuFriSat", days.day_of_week(b)),
            'b' => Name(3, MONTHS, days.month(b).minus(b, 1_i64)),
            'p' => Name(2, "AMPM", micros.hour(b).over(b, 12_i64)),
            _ => return None,
        })
    }
}

/// The slots shared out between two templates, if they fit.
fn templates(slots: &[Slot]) -> Option<[&[Slot]; 2]> {
    let fitting = |slots: &[Slot]| {
        let ends = slots.iter().scan(0, |end, slot| {
            *end += slot.width();
            Some(*end)
        });
        ends.take_while(|&end| end <= ROOM).count()
    };
    let (first, second) = slots.split_at(fitting(slots));
    (fitting(second) == second.len()).then_some([first, second])
}

/// A template with its slots filled, and its length.
fn fill(b: &mut Builder, slots: &[Slot]) -> (Var, u8) {
    let bytes = slots.iter().flat_map(|slot| match *slot {
        Slot::Literal(byte) => vec![byte],
        _ => vec![0; slot.width().into()],
    });
    let literals = bytes.rev().fold(0, |word, byte| word << 8 | u128::from(byte));
    let (mut template, mut at) = (b.literal(literals), 0);
    for slot in slots {
        let (start, width) = (b.literal(at), b.literal(slot.width()));
        at += slot.width();
        template = match *slot {
            Slot::Literal(_) => template,
            Slot::Digits(_, value) => {
                let put = kernel!(time::put_digits(u128, u8, u8, i64) -> u128);
                b.call(put, &[template, start, width, value]).value
            }
            Slot::Name(_, names, index) => {
                let args = [template, start, width, b.literal(names), index];
                b.call(kernel!(time::put_name(u128, u8, u8, &str, i64) -> u128), &args).value
            }
        };
    }
    (template, at)
}

fn filled(b: &mut Builder, first: &[Slot], second: &[Slot]) -> Lane {
    let ((first, split), (second, rest)) = (fill(b, first), fill(b, second));
    let (split, len) = (b.literal(split), b.literal(split + rest));
    if rest == 0 {
        return b.call(kernel!(time::filled(arena, u128, u8) -> Result<&str, Full>), &[first, len]);
    }
    let pair = kernel!(time::filled_pair(arena, u128, u128, u8, u8) -> Result<&str, Full>);
    b.call(pair, &[first, second, split, len])
}

fn general(b: &mut Builder, arg: &Arg, moment: Moment, pieces: &[Piece]) -> Result<Lane> {
    let is_finite = calls::is_finite(b, arg);
    let finite = |b: &mut Builder| {
        if arg.ty == Type::TIMESTAMP {
            arg.value.checked(b);
        }
        if pieces.iter().any(|piece| matches!(piece, Piece::Field('G' | 'V'))) {
            calls::iso_days(b, arg);
        }
        let format: String = pieces.iter().map(Piece::to_string).collect();
        let args = [b.literal(format.as_str()), moment.days, moment.nanos];
        Ok(b.call(kernel!(time::strftime(arena, &str, i32, i64) -> Result<&str, Full>), &args))
    };
    b.choose(is_finite, finite, |b| {
        let is_negative = moment.days.is(b, Cmp::Lt, 0_i32);
        let [earliest, latest] = ["-infinity", "infinity"].map(|word| b.literal(word));
        Ok(b.select(is_negative, earliest, latest).into())
    })
}
