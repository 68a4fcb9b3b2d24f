//! Takes a pack's fields in order.

use super::checksum;
use crate::__v1::model::LINE;
use crate::{Arena, PackError, PackErrorKind};

/// What every pack starts with.
pub const MAGIC: &[u8; 16] = b"specgen pack\r\n\x1a\n";

/// The format that is written. Every earlier one must still be read.
pub const VERSION: u64 = 1;

/// A place in a pack.
pub struct Reader<'a> {
    pub(super) rest: &'a [u8],
    /// The length of all the fields, and of [`MAGIC`].
    end: usize,
    /// Where lists are made.
    pub(super) arena: &'a Arena,
}

pub(super) fn check_magic(bytes: &[u8]) -> Result<(), PackError> {
    let error = || PackError::new(PackErrorKind::Damaged, "this is not a pack of specgen's");
    bytes.starts_with(MAGIC).then_some(()).ok_or_else(error)
}

impl<'a> Reader<'a> {
    /// Checks a whole pack's version and sum, and starts at its head.
    pub fn new(pack: &'a [u8], arena: &'a Arena) -> Result<Self, PackError> {
        check_magic(pack)?;
        let (fields, sum) = pack.split_last_chunk().unwrap_or((&[], &[0; 8]));
        let rest = fields.get(MAGIC.len()..).unwrap_or_default();
        let mut reader = Self { rest, end: fields.len(), arena };
        let version = reader.number()?;
        if version > VERSION {
            return Err(PackError::new(
                PackErrorKind::Version,
                format_args!(
                    "the pack has format {version}, and this program reads up to {VERSION}: \
                     upgrade it, or write the pack with the specgen that built it"
                ),
            ));
        }
        if version == 0 || checksum(0, fields) != u64::from_le_bytes(*sum) {
            return Err(PackError::damaged(
                "it was cut short or changed, as its checksum is wrong",
            ));
        }
        Ok(reader)
    }

    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8], PackError> {
        self.rest.split_off(..len).ok_or_else(|| PackError::damaged("it ends too soon"))
    }

    /// The next field, a number.
    pub fn number(&mut self) -> Result<u64, PackError> {
        Ok(super::cell(self.take(8)?, 0))
    }

    /// The same as a size.
    pub fn size(&mut self) -> Result<usize, PackError> {
        self.number().map(|number| number.try_into().unwrap_or(usize::MAX))
    }

    /// The next field, some bytes.
    pub fn bytes(&mut self) -> Result<&'a [u8], PackError> {
        let len = self.size()?;
        self.take(len)
    }

    /// The same as text.
    pub fn text(&mut self) -> Result<&'a str, PackError> {
        utf8(self.bytes()?)
    }

    /// The next field, bytes that zeros before them have moved to the start of a cache line.
    pub fn aligned(&mut self) -> Result<&'a [u8], PackError> {
        let len = self.size()?;
        self.take((self.end - self.rest.len()).wrapping_neg() % LINE)?;
        self.take(len)
    }

    /// The next model, which `open` makes of its bytes and its constant parameter.
    pub fn model<T>(
        &mut self,
        open: impl FnOnce(&'a [u8], usize) -> Result<T, &'static str>,
    ) -> Result<T, PackError> {
        let (_description, size) = (self.bytes()?, self.size()?);
        open(self.aligned()?, size)
            .map_err(|cause| PackError::damaged(format_args!("in a model, {cause}")))
    }

    /// The same reader over other bytes.
    pub(super) fn within(&self, bytes: &'a [u8]) -> Self {
        Self { rest: bytes, end: bytes.len(), arena: self.arena }
    }

    /// Whether every field has been taken.
    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }
}

pub(super) fn utf8(bytes: &[u8]) -> Result<&str, PackError> {
    str::from_utf8(bytes).map_err(|_| PackError::damaged("some text is not UTF-8"))
}
