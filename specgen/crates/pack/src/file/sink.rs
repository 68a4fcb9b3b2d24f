//! Writes a pack's fields, and their checksum.

use std::io::{self, Write};

use specgen_runtime::__v1::model::LINE;
use specgen_runtime::__v1::pack::{BLOCK, checksum};

pub(super) struct Sink<'a> {
    out: &'a mut dyn Write,
    /// What is not summed and written yet. It starts with a block.
    pending: Vec<u8>,
    sum: u64,
    /// The first error waits for the end.
    outcome: io::Result<()>,
}

impl<'a> Sink<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { out, pending: Vec::new(), sum: 0, outcome: Ok(()) }
    }

    pub fn raw(&mut self, mut bytes: &[u8]) {
        while let Some(head) = bytes.split_off(..BLOCK - self.pending.len()) {
            self.pending.extend_from_slice(head);
            self.flush();
        }
        self.pending.extend_from_slice(bytes);
    }

    fn flush(&mut self) {
        self.sum = checksum(self.sum, &self.pending);
        if self.outcome.is_ok() {
            self.outcome = self.out.write_all(&self.pending);
        }
        self.pending.clear();
    }

    pub fn number(&mut self, number: u64) {
        self.raw(&number.to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.raw(bytes);
    }

    pub fn describe(&mut self, description: &impl serde::Serialize) {
        self.bytes(&serde_json::to_vec(description).expect("it has only text and numbers"));
    }

    /// Starts a field of `len` bytes on a cache line.
    pub fn align(&mut self, len: usize) {
        self.number(len as u64);
        self.raw(&[0; LINE][..self.pending.len().wrapping_neg() % LINE]);
    }

    pub fn aligned(&mut self, bytes: &[u8]) {
        self.align(bytes.len());
        self.raw(bytes);
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush();
        self.outcome?;
        self.out.write_all(&self.sum.to_le_bytes())
    }
}
