//! `FINGERPRINT`. Its bytes are promised never to change; `docs/files.md` spells them out.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use specgen_ir::error::Result;
use specgen_ir::options::Options;
use specgen_ir::types::Column;

use super::request::Request;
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

/// In the order of their names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Fit,
    Model,
    Static,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Fit => "fit",
            Self::Model => "model",
            Self::Static => "static",
        }
    }
}

/// A file that the fingerprint covers.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hashed {
    pub kind: Kind,
    pub name: String,
    pub hash: String,
}

impl fmt::Display for Hashed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}`", self.kind.name(), self.name)
    }
}

pub fn files(sources: &Sources, models: &[(String, PathBuf)]) -> Result<Vec<Hashed>> {
    let mut files = Vec::new();
    let mut add = |kind, name: &str, hash| files.push(Hashed { kind, name: name.to_owned(), hash });
    for source in &sources.statics {
        add(Kind::Static, &source.name, content(source.path(), &source.files())?);
    }
    if let Some(data) = &sources.fit {
        add(Kind::Fit, "", content(&data.path, &data.files)?);
    }
    for (name, path) in models {
        add(Kind::Model, name, hash_file(path)?);
    }
    Ok(files)
}

/// A query's text without what an editor or git may change.
pub fn plain(text: &str) -> String {
    text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n")
}

pub fn fingerprint(text: &str, request: &Request, options: &Options, files: &[Hashed]) -> String {
    let mut fields = Fields::default();
    fields.add(&["query", &plain(text)]);
    for Column { name, ty, nullable } in &request.columns {
        fields.add(&["input", name, &ty.to_string(), if *nullable { "NULL" } else { "NOT NULL" }]);
    }
    if let Some(zone) = &options.time_zone {
        fields.add(&["time_zone", zone]);
    }
    for (option, columns) in [("key", &request.key), ("group", &request.group)] {
        columns.iter().for_each(|&at| fields.add(&[option, &request.columns[at].name]));
    }
    if let Some(clock) = &request.stream {
        fields.add(&["stream", &request.columns[clock.column].name]);
        options
            .lateness
            .iter()
            .for_each(|_| fields.add(&["lateness", &clock.lateness.to_string()]));
    }
    let mut files = files.to_vec();
    files.sort();
    files.iter().for_each(|Hashed { kind, name, hash }| fields.add(&[kind.name(), name, hash]));
    hex(fields.0)
}
