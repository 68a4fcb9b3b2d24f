//! Reads FlatBuffers by field number. Its own library needs `unsafe` without generated code.

use std::cell::Cell;

use specgen_ir::error::{Error, Result};

pub fn damaged() -> Error {
    Error::refused("the file is damaged or cut short")
}

/// A buffer, and how many more of its bytes may be read. Tables can share their parts, so a small
/// buffer could otherwise stand for a huge one.
pub struct Buffer<'a> {
    bytes: &'a [u8],
    left: Cell<usize>,
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    buffer: &'a Buffer<'a>,
    start: usize,
}

impl<'a> Buffer<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, left: Cell::new(64 * bytes.len()) }
    }

    pub fn root(&'a self) -> Result<Table<'a>> {
        Ok(Table { buffer: self, start: self.follow(0)? })
    }

    fn part(&self, at: usize, count: usize) -> Result<&'a [u8]> {
        self.left.set(self.left.get().checked_sub(count).ok_or_else(damaged)?);
        self.bytes.get(at..).and_then(|rest| rest.get(..count)).ok_or_else(damaged)
    }

    fn read<const N: usize>(&self, at: usize) -> Result<[u8; N]> {
        Ok(self.part(at, N)?.as_chunks().0[0])
    }

    fn follow(&self, at: usize) -> Result<usize> {
        Ok(at + u32::from_le_bytes(self.read(at)?) as usize)
    }
}

impl<'a> Table<'a> {
    /// Where a field is, if it is there.
    fn field(self, number: usize) -> Result<Option<usize>> {
        let back = i32::from_le_bytes(self.buffer.read(self.start)?);
        let index = self.start.checked_add_signed(-(back as isize)).ok_or_else(damaged)?;
        let short = |at| self.buffer.read(index + at).map(|it| usize::from(u16::from_le_bytes(it)));
        let offset = if 4 + 2 * number < short(0)? { short(4 + 2 * number)? } else { 0 };
        Ok((offset > 0).then_some(self.start + offset))
    }

    pub fn scalar<T, const N: usize>(
        self,
        number: usize,
        decode: fn([u8; N]) -> T,
    ) -> Result<Option<T>> {
        self.field(number)?.map(|at| self.buffer.read(at).map(decode)).transpose()
    }

    pub fn table(self, number: usize) -> Result<Self> {
        Ok(Self { start: self.buffer.follow(self.field(number)?.ok_or_else(damaged)?)?, ..self })
    }

    /// Where a vector's elements start, and their number.
    fn vector(self, number: usize) -> Result<(usize, usize)> {
        let Some(at) = self.field(number)? else { return Ok((0, 0)) };
        let at = self.buffer.follow(at)?;
        Ok((at + 4, u32::from_le_bytes(self.buffer.read(at)?) as usize))
    }

    pub fn bytes(self, number: usize) -> Result<&'a [u8]> {
        self.vector(number).and_then(|(start, count)| self.buffer.part(start, count))
    }

    pub fn list<T, const N: usize>(
        self,
        number: usize,
        decode: impl Fn([u8; N]) -> T,
    ) -> Result<Vec<T>> {
        let (start, count) = self.vector(number)?;
        Ok(self
            .buffer
            .part(start, count.saturating_mul(N))?
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(decode)
            .collect())
    }

    pub fn tables<T>(
        self,
        number: usize,
        mut read: impl FnMut(Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (start, count) = self.vector(number)?;
        (0..count)
            .map(|at| read(Self { start: self.buffer.follow(start + 4 * at)?, ..self }))
            .collect()
    }
}
