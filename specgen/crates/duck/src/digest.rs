//! SHA-256 in hex.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};
use specgen_ir::error::Result;

use crate::statics::unreadable;

/// Hashes what is written to it.
#[derive(Default)]
pub struct Hashing(pub Sha256);

impl io::Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn hex(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn hash_file(path: &Path) -> Result<String> {
    let read = || {
        let mut hash = Hashing::default();
        io::copy(&mut BufReader::with_capacity(1 << 20, File::open(path)?), &mut hash)?;
        Ok(hex(hash.0))
    };
    read().map_err(|cause: io::Error| unreadable(path, cause))
}
