//! `FINGERPRINT`. Its bytes are promised never to change; `docs/files.md` spells them out.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use specgen_ir::error::Result;
use specgen_ir::options::Options;
use specgen_ir::types::Column;

use crate::digest::{hash_file, hex};
use crate::statics::Sources;

/// A hash of texts, each after its length, so that no two lists of them give the same bytes.
#[derive(Default)]
struct Fields(Sha256);

impl Fields {
    fn add(&mut self, fields: &[&str]) {
        for field in fields {
            self.0.update((field.len() as u64).to_le_bytes());
            self.0.update(field);
        }
    }
}

/// The hash of what `path` names. Parts count with their partitions, but not with their own
/// names, which differ each time that they are written.
fn content(path: &Path, files: &[PathBuf]) -> Result<String> {
    if files == [path] {
        return hash_file(path);
    }
    let mut fields = Fields::default();
    for file in files {
        let partition = file.parent().and_then(|folder| folder.strip_prefix(path).ok());
        let partition = partition.into_iter().flatten().map(|name| name.to_string_lossy());
        fields.add(&[&partition.collect::<Vec<_>>().join("/"), &hash_file(file)?]);
    }
    Ok(hex(fields.0))
}

pub fn fingerprint(
    text: &str,
    inputs: &[Column],
    options: &Options,
    sources: &Sources,
    models: &[(String, PathBuf)],
) -> Result<String> {
    let mut fields = Fields::default();
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    fields.add(&["query", &text.replace("\r\n", "\n")]);
    for Column { name, ty, nullable } in inputs {
        fields.add(&["input", name, &ty.to_string(), if *nullable { "NULL" } else { "NOT NULL" }]);
    }
    if let Some(zone) = &options.time_zone {
        fields.add(&["time_zone", zone]);
    }
    let mut files = Vec::new();
    for source in &sources.statics {
        files.push(("static", source.name.as_str(), content(source.path(), &source.files())?));
    }
    if let Some(data) = &sources.fit {
        files.push(("fit", "", content(&data.path, &data.files)?));
    }
    for (name, path) in models {
        files.push(("model", name, hash_file(path)?));
    }
    files.sort();
    files.iter().for_each(|(kind, name, hash)| fields.add(&[kind, name, hash]));
    Ok(hex(fields.0))
}
