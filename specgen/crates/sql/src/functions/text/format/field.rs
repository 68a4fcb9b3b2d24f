//! The IR for one field of a format string.

use specgen_ir::error::Error;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Cmp, Prim, Ty, Var};
use specgen_runtime::__v1::{Cause, Full, Limit};
use specgen_runtime::TrapKind;

use super::super::coding::unsigned;
use super::super::concat::{concat, lower, upper};
use super::super::slice::strlen;
use super::digits;
use super::template::{Align, Count, Field, Invalid};
use crate::functions::{Arg, cast, kernel};

pub(super) enum Problem {
    Invalid(Invalid),
    Refused(Error),
}

impl From<Invalid> for Problem {
    fn from(cause: Invalid) -> Self {
        Self::Invalid(cause)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

const MISMATCH: Problem = Problem::Invalid("a field of the format string does not suit its value");

fn refuse<T>(what: &str) -> Result<T, Problem> {
    Err(Error::refused(format!("{what} is not supported in a format string")).into())
}

/// Texts to be joined.
type Parts = Result<Vec<Var>, Problem>;

pub(super) struct Writer<'a> {
    pub b: &'a mut Builder,
    pub args: &'a [Arg],
    pub is_printf: bool,
}

impl Writer<'_> {
    pub(super) fn field(&mut self, mut field: Field) -> Parts {
        let Arg { ty, value, .. } = &self.args[field.argument];
        let is_text = *ty == Type::Varchar;
        if self.is_printf {
            match field.filler {
                Some(_) if is_text => field.filler = None,
                Some(_) => field.align = Align::AfterSign,
                None => {}
            }
        } else if field.sign.is_some() && !matches!(*ty, Type::BIGINT | Type::Double)
            || is_text && (field.is_alternate || field.align == Align::AfterSign)
            || field.precision.is_some() && !is_text && *ty != Type::Double
        {
            return Err(MISMATCH);
        }
        match ty {
            Type::Varchar => self.text(field, *value),
            Type::Double => self.float(field, *value),
            Type::Boolean if field.style == self.is_printf.then_some(b's') => {
                let [yes, no] = ["true", "false"].map(|word| self.b.literal(word));
                let word = self.b.select(*value, yes, no);
                self.text(field, word)
            }
            Type::Boolean => {
                let number = self.b.convert(*value, Ty::I64);
                self.integer(field, number)
            }
            _ => self.integer(field, *value),
        }
    }

    /// A width or a precision as an `i64`. Only `printf` takes a negative one.
    fn count(&mut self, count: Count) -> Result<Var, Problem> {
        let Arg { ty, value, .. } = match count {
            Count::Given(count) => return Ok(self.b.literal(count)),
            Count::Argument(at) => &self.args[at],
        };
        match ty {
            &Type::BIGINT => {}
            Type::Double | Type::Varchar => return Err(MISMATCH),
            _ => return refuse(&format!("a width or precision of type {ty}")),
        }
        let most = i64::from(i32::MAX);
        for (cmp, bound) in [(Cmp::Lt, if self.is_printf { -most } else { 0 }), (Cmp::Gt, most)] {
            let bound = self.b.literal(bound);
            let outside = self.b.compare(cmp, *value, bound);
            self.b.trap_if(outside, TrapKind::InvalidInput, "a width or precision is out of range");
        }
        Ok(*value)
    }

    /// A count that makes the result longer, and that a request may therefore not choose freely.
    fn paid(&mut self, count: Var) -> Var {
        if self.b.value_of(count).is_some() {
            return count;
        }
        let width = kernel!(text::format::chosen_width(work, i64) -> Result<i64, Limit>);
        self.b.call(width, &[count]).value
    }

    /// Whether a number is negative, and its magnitude.
    fn magnitude(&mut self, value: Var) -> (Var, Var) {
        let b = &mut *self.b;
        let is_negative = match b.ty(value) {
            Ty::F64 => b.call(kernel!(text::format::is_negative(f64) -> bool), &[value]).value,
            _ if b.range(value).is_none_or(|(low, _)| low >= 0) => return (Var::FALSE, value),
            _ => {
                let zero = b.int_like(value, 0);
                b.compare(Cmp::Lt, value, zero)
            }
        };
        let negated = b.arithmetic(Prim::Neg, &[value]);
        (is_negative, b.select(is_negative, negated, value))
    }

    fn precision(&mut self, field: Field, default: i64) -> Result<Var, Problem> {
        let count = self.count(field.precision.unwrap_or(Count::Given(default)))?;
        let ((is_negative, _), zero) = (self.magnitude(count), self.b.literal(0_i64));
        Ok(self.b.select(is_negative, zero, count))
    }

    fn sign(&mut self, field: Field, is_negative: Var) -> Var {
        let positive = match field.sign {
            Some(b'+') => "+",
            Some(b' ') => " ",
            _ => "",
        };
        let [minus, plus] = ["-", positive].map(|sign| self.b.literal(sign));
        self.b.select(is_negative, minus, plus)
    }

    /// `prefix` and `body`, filled to the field's width.
    fn filled(&mut self, field: Field, natural: Align, prefix: Var, body: Var) -> Parts {
        let Some(width) = field.width else { return Ok(vec![prefix, body]) };
        let width = self.count(width)?;
        let width = self.paid(width);
        let (is_left, mut width) = self.magnitude(width);
        let b = &mut *self.b;
        let align = if field.align == Align::Natural { natural } else { field.align };
        let (mut parts, mut text) = (Vec::new(), body);
        let mut halves = b.literal(match align {
            Align::Left | Align::Natural => 0_u8,
            Align::Center => 1,
            Align::Right | Align::AfterSign => 2,
        });
        if align == Align::AfterSign {
            let taken = strlen(b, prefix);
            width = b.arithmetic(Prim::Sub, &[width, taken]);
            parts.push(prefix);
        } else {
            let none = b.literal(0_u8);
            (text, halves) = (concat(b, &[prefix, body]), b.select(is_left, none, halves));
        }
        let args = [text, width, b.literal(field.filler.unwrap_or(b' ')), halves];
        let aligned =
            kernel!(text::format::aligned(arena, &str, i64, u8, u8) -> Result<&str, Full>);
        parts.push(b.call(aligned, &args).value);
        Ok(parts)
    }

    fn grouped(&mut self, field: Field, number: Var) -> Var {
        let Some(separator) = field.thousands else { return number };
        let args = [number, self.b.literal(separator)];
        let grouped = kernel!(text::format::grouped(arena, &str, u8) -> Result<&str, Full>);
        self.b.call(grouped, &args).value
    }

    fn text(&mut self, mut field: Field, mut text: Var) -> Parts {
        if field.style.is_some_and(|style| style != b's') {
            return Err(MISMATCH);
        }
        if field.precision.is_some() {
            let args = [text, self.precision(field, 0)?];
            text = self.b.call(kernel!(text::left(&str, i64) -> &str), &args).value;
        }
        if field.align == Align::AfterSign {
            field.align = Align::Left;
        }
        let nothing = self.b.literal("");
        self.filled(field, Align::Left, nothing, text)
    }

    /// The integer that `printf` reads for a field: `%x`, `%u` and their kin take it as unsigned.
    fn as_printf_reads(&mut self, field: Field, style: u8, value: Var) -> Result<Var, Problem> {
        let Ty::Int(own) = *self.b.ty(value) else { return Err(MISMATCH) };
        let is_signed = own.is_signed() && b"diaAeEfFgG".contains(&style);
        let bits = match field.bits {
            None => own.bits(),
            Some(bits) if bits > 0 && own == Int::I64 => bits,
            Some(_) => return refuse("a length modifier on this value"),
        };
        let is_read = |int: &Int| (int.bits(), int.is_signed()) == (bits, is_signed);
        let read = Int::ALL.into_iter().find(is_read).unwrap_or(own);
        Ok(self.b.convert(value, Ty::Int(read)))
    }

    fn integer(&mut self, mut field: Field, mut value: Var) -> Parts {
        let mut style = field.style.unwrap_or(b'd');
        if self.is_printf {
            value = self.as_printf_reads(field, style, value)?;
            match style {
                b'i' | b'u' => style = b'd',
                b'c' => return self.character(field, value),
                _ => {}
            }
        }
        let (base, mark) = match style {
            _ if field.thousands.is_some() => (10, String::new()),
            b'd' | b'n' | b'l' | b'L' => (10, String::new()),
            b'x' | b'X' => (16, format!("0{}", char::from(style))),
            b'b' | b'B' => (2, format!("0{}", char::from(style))),
            b'o' if field.is_alternate && field.precision.is_some() => return refuse("`%#.No`"),
            b'o' => (8, "0".to_owned()),
            _ => return Err(MISMATCH),
        };
        if matches!(self.b.ty(value), Ty::Int(int) if int.bits() < 64) {
            value = self.b.convert(value, Ty::I64);
        }
        let (is_negative, magnitude) = self.magnitude(value);
        let mut prefix = self.sign(field, is_negative);
        if field.is_alternate {
            let b = &mut *self.b;
            let zero = b.int_like(value, 0);
            let is_marked = if self.is_printf || base == 8 {
                b.compare(Cmp::Ne, value, zero)
            } else {
                Var::TRUE
            };
            let [mark, nothing] = [&*mark, ""].map(|text| b.literal(text));
            let mark = b.select(is_marked, mark, nothing);
            prefix = concat(b, &[prefix, mark]);
        }
        if field.align == Align::AfterSign {
            field.precision = None;
        }
        let (magnitude, least) = (unsigned(self.b, magnitude), self.precision(field, 0)?);
        let least = self.paid(least);
        let body = if field.thousands.is_some() {
            let none = self.b.literal(0_i64);
            let plain = digits(self.b, magnitude, base, none);
            let (grouped, nothing) = (self.grouped(field, plain), self.b.literal(""));
            let width = field.precision.filter(|&count| count != Count::Given(0));
            let zeros = Field { width, filler: Some(b'0'), ..Field::default() };
            let parts = self.filled(zeros, Align::Right, nothing, grouped)?;
            concat(self.b, &parts)
        } else {
            let capitals = digits(self.b, magnitude, base, least);
            if style == b'x' { lower(self.b, capitals) } else { capitals }
        };
        self.filled(field, Align::Right, prefix, body)
    }

    fn character(&mut self, field: Field, value: Var) -> Parts {
        // A byte past ASCII becomes negative, and so no character.
        let byte = self.b.convert(value, Ty::Int(Int::I8));
        let code = self.b.convert(byte, Ty::I32);
        let text = self.b.call(kernel!(text::chr(arena, i32) -> Result<&str, Cause>), &[code]);
        let nothing = self.b.literal("");
        self.filled(Field { align: Align::Right, ..field }, Align::Right, nothing, text.value)
    }

    fn float(&mut self, field: Field, value: Var) -> Parts {
        let (is_negative, magnitude) = self.magnitude(value);
        let sign = self.sign(field, is_negative);
        let infinity = self.b.literal(f64::INFINITY);
        let is_finite = self.b.compare(Cmp::Lt, magnitude, infinity);
        let is_infinite = self.b.compare(Cmp::Eq, magnitude, infinity);
        let [inf, nan] = ["inf", "nan"].map(|word| self.b.literal(word));
        let word = self.b.select(is_infinite, inf, nan);

        // Both are written, since a request seldom holds such a value.
        let one = self.b.literal(1.0_f64);
        let finite = self.b.select(is_finite, magnitude, one);
        let number = self.decimals(field, finite)?;
        let texts = [self.grouped(field, number), word];
        let is_upper = matches!(field.style, Some(b'E' | b'F' | b'G'));
        let [number, word] = texts.map(|text| if is_upper { upper(self.b, text) } else { text });
        if field.width.is_none() {
            return Ok(vec![sign, self.b.select(is_finite, number, word)]);
        }
        let align = if field.align == Align::AfterSign { Align::Left } else { field.align };
        let number = self.filled(field, Align::Right, sign, number)?;
        let word = self.filled(Field { align, ..field }, Align::Left, sign, word)?;
        let [number, word] = [number, word].map(|parts| concat(self.b, &parts));
        Ok(vec![self.b.select(is_finite, number, word)])
    }

    /// The digits of a finite number that is not negative.
    fn decimals(&mut self, field: Field, value: Var) -> Result<Var, Problem> {
        let precision = self.precision(field, 6)?;
        let mut args = vec![value, self.paid(precision)];
        let kernel = match field.style.map(|style| style.to_ascii_lowercase()) {
            Some(b'a' | b'n' | b'l') => return refuse("this style of float"),
            Some(b'e' | b'f' | b'g') | None if field.is_alternate => {
                return refuse("`#` on a float");
            }
            Some(b'f') => kernel!(text::format::fixed(arena, f64, i64) -> Result<&str, Full>),
            Some(b'e') => kernel!(text::format::scientific(arena, f64, i64) -> Result<&str, Full>),
            None if field.precision.is_none() => {
                let value = Arg::new(&Type::Double, value);
                return Ok(cast(self.b, &value, &Type::Varchar, false)?.value);
            }
            Some(b'g') | None if self.b.range(args[1]).is_none_or(|(least, _)| least < 1) => {
                return refuse("a number of significant digits that may be 0");
            }
            Some(b'g') | None => {
                args.push(self.b.literal(field.style.is_none()));
                kernel!(text::format::general(arena, f64, i64, bool) -> Result<&str, Full>)
            }
            Some(_) => return Err(MISMATCH),
        };
        Ok(self.b.call(kernel, &args).value)
    }
}
