//! From a row's values to SQLite's.

use core::fmt::Write;

use super::api::{self, Handle, api};
use super::arguments::{Argument, Arguments};
use crate::__shell::json::write;
use crate::__shell::rows::{Cell, Scalar, Spelt, Style};
use crate::__v1::Full;
use crate::__v1::host::error::Error;
use crate::__v1::json::write::Writer;
use crate::Arena;

/// A DECIMAL of so many digits comes back from a REAL unchanged.
const EXACT_DIGITS: u32 = f64::DIGITS;

/// Where SQLite wants a value.
#[derive(Clone, Copy)]
pub struct Context(Handle);

impl Context {
    /// # Safety
    ///
    /// `context` is that of the call that SQLite is making, which outlasts this.
    pub unsafe fn new(context: Handle) -> Self {
        Self(context)
    }

    pub fn error(self, message: &str) {
        // SAFETY: the context is live. The message ends with a NUL, and SQLite copies it.
        unsafe { (api().result_error)(self.0, message.as_ptr(), -1) }
    }

    pub fn null(self) {
        // SAFETY: the context is live.
        unsafe { (api().result_null)(self.0) }
    }

    fn integer(self, int: i64) {
        // SAFETY: the context is live.
        unsafe { (api().result_int64)(self.0, int) }
    }

    fn real(self, float: f64) {
        // SAFETY: the context is live.
        unsafe { (api().result_double)(self.0, float) }
    }

    pub fn text(self, text: &[u8]) {
        // SAFETY: the context is live, and SQLite copies the bytes.
        unsafe {
            (api().result_text64)(
                self.0,
                text.as_ptr(),
                text.len() as u64,
                api::TRANSIENT,
                api::UTF8 as u8,
            )
        }
    }

    fn blob(self, bytes: &[u8]) {
        // SAFETY: the context is live, and SQLite copies the bytes.
        unsafe { (api().result_blob64)(self.0, bytes.as_ptr(), bytes.len() as u64, api::TRANSIENT) }
    }

    /// Gives back an argument as it came.
    pub fn argument(self, arguments: &Arguments, at: Option<usize>) {
        match at.and_then(|at| arguments.all.get(at)) {
            None | Some(Argument::Null) => self.null(),
            Some(&Argument::Integer(int)) => self.integer(int),
            Some(&Argument::Real(float)) => self.real(float),
            Some(Argument::Text(range)) => self.text(arguments.bytes(range)),
            Some(Argument::Blob(range)) => self.blob(arguments.bytes(range)),
        }
    }

    /// Gives a column of a row.
    #[inline]
    pub fn column(self, row: Cell<'_>, at: usize, arena: &mut Arena) -> Result<(), Error> {
        self.value(row.field(at), arena).map_err(|error| error.within(row.form.members[at].column))
    }

    #[inline]
    fn value(self, cell: Option<Cell<'_>>, arena: &mut Arena) -> Result<(), Error> {
        match cell.map(Cell::scalar) {
            None => self.null(),
            Some(None) => self.written(arena, |writer| write::value(writer, cell))?,
            Some(Some(Scalar::Bool(flag))) => self.integer(flag.into()),
            Some(Some(Scalar::Int(int) | Scalar::Spelt(Spelt::Decimal(int, 0)))) => {
                match i64::try_from(int) {
                    Ok(int) => self.integer(int),
                    Err(_) => self.spelt(Spelt::Decimal(int, 0), arena)?,
                }
            }
            Some(Some(Scalar::Float(float))) if float.is_nan() => {
                return Err(Error::bad_value(
                    "it is NaN, which SQLite does not have: in the query, write nullif(..., 'nan')",
                ));
            }
            Some(Some(Scalar::Float(float))) => self.real(float),
            Some(Some(Scalar::Text(text))) => self.text(text.as_bytes()),
            Some(Some(Scalar::Blob(bytes))) => self.blob(bytes),
            // Both are exact, so the quotient is the nearest REAL.
            Some(Some(Scalar::Spelt(Spelt::Decimal(unscaled, scale @ ..=22))))
                if unscaled.unsigned_abs() < 10_u128.pow(EXACT_DIGITS) =>
            {
                self.real(unscaled as i64 as f64 / 10_i128.pow(scale.into()) as f64);
            }
            Some(Some(Scalar::Spelt(value))) => self.spelt(value, arena)?,
        }
        Ok(())
    }

    fn spelt(self, value: Spelt, arena: &mut Arena) -> Result<(), Full> {
        self.written(arena, |writer| {
            write!(writer.out, "{}", value.text(Style::Sql)).map_err(|_| Full)
        })
    }

    /// Gives the text that `write` makes.
    pub fn written(
        self,
        arena: &mut Arena,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Full>,
    ) -> Result<(), Full> {
        arena.reset();
        let mut writer = Writer::new(arena, 256)?;
        write(&mut writer)?;
        writer.out.finish().map(|text| self.text(text.as_bytes()))
    }
}
