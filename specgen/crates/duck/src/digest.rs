//! SHA-256 in hex.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};
use specgen_ir::error::Result;

use crate::statics::unreadable;

pub fn hex(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn hash_file(path: &Path) -> Result<String> {
    let read = || {
        let (mut file, mut hash) =
            (BufReader::with_capacity(1 << 20, File::open(path)?), Sha256::new());
        while let chunk @ [_, ..] = file.fill_buf()? {
            hash.update(chunk);
            let length = chunk.len();
            file.consume(length);
        }
        Ok(hex(hash))
    };
    read().map_err(|cause: std::io::Error| unreadable(path, cause))
}
