use core::fmt;

/// The class of a [`PackError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PackErrorKind {
    /// The file could not be read, or there is no memory for it.
    Io,
    /// The bytes are no pack, or have changed since they were written.
    Damaged,
    /// A later release wrote the pack, in a format that this one does not know.
    Version,
    /// The pack is whole, but for another query, other columns or another kind of model.
    Mismatch,
}

/// Why a generated `Data` could not be opened. It displays as the cause, and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackError {
    kind: PackErrorKind,
    message: String,
}

impl PackError {
    /// The class of the error.
    pub const fn kind(&self) -> PackErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: PackErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn damaged(cause: impl fmt::Display) -> Self {
        Self::new(PackErrorKind::Damaged, format_args!("the pack is damaged: {cause}"))
    }
}

impl fmt::Display for PackError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl core::error::Error for PackError {}
