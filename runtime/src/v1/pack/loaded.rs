//! A pack in memory, together with the views that point into it.
#![allow(unsafe_code)]

use core::fmt;
use core::ptr::NonNull;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::reader::{MAGIC, check_magic};
use super::{Head, Reader, Terms};
use crate::__v1::model::LINE;
use crate::{Arena, PackError, PackErrorKind};

/// What a query reads from its pack.
pub trait Contents: 'static {
    /// Its tables and models.
    type View<'a>: Send + Sync;

    /// What the pack must say of itself.
    const TERMS: &'static Terms<'static>;
    /// The digest of the program.
    const PROGRAM: &'static str;

    /// Takes them from after the head.
    fn read<'a>(from: &mut Reader<'a>) -> Result<Self::View<'a>, PackError>;

    /// Gives `view` back. That this compiles shows that its lifetime may be shortened.
    fn shorten<'a, 'long: 'a>(view: &'a Self::View<'long>) -> &'a Self::View<'a>;
}

/// Bytes that start on a cache line.
pub struct Lines {
    buffer: Vec<u8>,
    start: usize,
}

impl Lines {
    fn with_capacity(len: usize) -> io::Result<Self> {
        let mut buffer = Vec::<u8>::new();
        buffer.try_reserve_exact(len.saturating_add(LINE))?;
        let start = buffer.as_ptr().addr().wrapping_neg() % LINE;
        buffer.resize(start, 0);
        Ok(Self { buffer, start })
    }
}

impl AsRef<[u8]> for Lines {
    fn as_ref(&self) -> &[u8] {
        &self.buffer[self.start..]
    }
}

/// The bytes of a pack's file. Of any other, only the start is read.
pub fn read_file(path: &Path) -> io::Result<Lines> {
    // Opening a pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let (mut file, mut start) = (File::open(path)?, Vec::new());
    (&mut file).take(MAGIC.len() as u64).read_to_end(&mut start)?;
    let rest = match check_magic(&start) {
        Ok(()) => file.metadata()?.len().saturating_sub(start.len() as u64),
        Err(_) => 0,
    };
    let len = usize::try_from(rest).map_or(usize::MAX, |rest| rest.saturating_add(start.len()));
    let mut lines = Lines::with_capacity(len)?;
    lines.buffer.extend(start);
    file.take(rest).read_to_end(&mut lines.buffer)?;
    Ok(lines)
}

/// Owns what a view points into. It is no `Box`, which may not move while it is borrowed.
struct Memory(NonNull<(Lines, Arena)>);

// SAFETY: it owns the bytes and the arena, both of which may be sent.
unsafe impl Send for Memory {}
// SAFETY: a shared one can do nothing. A view is `Sync`, so it holds no reference to the arena.
unsafe impl Sync for Memory {}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: `Loaded::new` leaked this box, and the view is dropped first.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// An open pack.
pub struct Loaded<C: Contents> {
    /// Its lifetime is really that of the memory, before which it is dropped. It is boxed, since
    /// references that are passed by value must outlast the call, even one that drops them.
    view: Box<C::View<'static>>,
    fingerprint: String,
    _memory: Memory,
}

impl<C: Contents> Loaded<C> {
    /// Reads a file into memory, and checks it.
    pub fn open(path: &Path) -> Result<Self, PackError> {
        let in_file = |kind, cause: &dyn fmt::Display| {
            PackError::new(kind, format_args!("cannot open {}: {cause}", path.display()))
        };
        let lines = read_file(path).map_err(|cause| in_file(PackErrorKind::Io, &cause))?;
        Self::new(lines).map_err(|error| in_file(error.kind(), &error))
    }

    /// Copies a pack's bytes, and checks them.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, PackError> {
        let lines = Lines::with_capacity(bytes.len());
        let mut lines = lines.map_err(|cause| PackError::new(PackErrorKind::Io, cause))?;
        lines.buffer.extend_from_slice(bytes);
        Self::new(lines)
    }

    fn new(lines: Lines) -> Result<Self, PackError> {
        let memory = Box::new((lines, Arena::with_limit(usize::MAX)));
        let memory = Memory(NonNull::from(Box::leak(memory)));
        // SAFETY: the memory neither moves nor changes until it is dropped, after all that borrows
        // it. `read` and `shorten` work for any lifetime, so they cannot keep this one.
        let (lines, arena): &'static _ = unsafe { memory.0.as_ref() };
        let mut reader = Reader::new(lines.as_ref(), arena)?;
        let head = Head::read(&mut reader)?;
        head.check(C::TERMS, C::PROGRAM)?;
        let view = Box::new(C::read(&mut reader)?);
        if !reader.is_done() {
            return Err(PackError::damaged("it goes on after its end"));
        }
        let fingerprint = head.fingerprint.to_owned();
        Ok(Self { view, fingerprint, _memory: memory })
    }

    /// Its tables and models.
    #[inline(always)]
    pub fn view(&self) -> &C::View<'_> {
        C::shorten(&self.view)
    }

    /// What `FINGERPRINT` would be, if the data were embedded.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }
}

impl<C: Contents> fmt::Debug for Loaded<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fingerprint.fmt(f)
    }
}
