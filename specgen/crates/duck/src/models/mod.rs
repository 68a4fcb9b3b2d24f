//! From the `models` option to models by name.

mod macros;
mod syntax;

use std::fs;
use std::path::{Component, Path, PathBuf};

use specgen_ir::error::{Error, Result};
use specgen_ir::options::Options;
use specgen_sql::model::{Catalog, EXTENSIONS, OTHER_EXTENSIONS, read, read_with};

use crate::statics::{entries, split_name, unreadable};

/// The bytes of a model file.
const MOST_BYTES: u64 = 1 << 30;

/// The models of a build.
#[derive(Clone, Default)]
pub struct Models {
    files: Vec<(String, PathBuf)>,
    /// The files that those keep their weights in.
    parts: Vec<(String, PathBuf)>,
    pub catalog: Catalog,
    folders: Vec<PathBuf>,
}

impl Models {
    pub fn load(options: &Options) -> Result<Self> {
        let (mut models, mut others) = (Self::default(), Vec::new());
        for written in &options.models {
            let (name, path) = split_name(&options.base, written);
            if !path.is_dir() {
                let name = models.add(name, &path)?;
                models.catalog.get(&name)?;
                continue;
            }
            if let Some(name) = name {
                let path = path.display();
                return Err(Error::usage(format!(
                    "{path} is a folder, so `{name}=` cannot name it"
                )));
            }
            for file in entries(&path)? {
                if file.is_file() && EXTENSIONS.contains(&&*extension(&file)) {
                    models.add(None, &file)?;
                } else if OTHER_EXTENSIONS.contains(&&*extension(&file)) {
                    others.push(file);
                }
            }
            models.folders.push(path);
        }
        // A call of one of these is told how to save it.
        for file in others {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            if models.catalog.position(&name).is_none() {
                models.catalog.add(
                    &name,
                    read(&name, &extension(&file), &[]).map_err(unusable(&name, &file)),
                );
            }
        }
        Ok(models)
    }

    /// Gives the model's name.
    fn add(&mut self, name: Option<&str>, path: &Path) -> Result<String> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = name.unwrap_or(&stem).to_owned();
        if let Some(at) = self.catalog.position(&name) {
            if self.files[at].1 == path {
                return Ok(name);
            }
            let (one, other) = (self.files[at].1.display(), path.display());
            return Err(Error::refused(format!("{one} and {other} are both the model '{name}'"))
                .help("rename one, as in `models = \"NAME=PATH\"`"));
        }
        let mut part = |file: &str| {
            let part = beside(path, file)?;
            let bytes = contents(&part)??;
            self.parts.push((format!("{name}/{file}"), part));
            Ok(bytes)
        };
        let predictor =
            contents(path)?.and_then(|bytes| read_with(&name, &extension(path), &bytes, &mut part));
        self.catalog.add(&name, predictor.map_err(unusable(&name, path)));
        self.files.push((name.clone(), path.to_owned()));
        Ok(name)
    }

    /// Each model's name and file.
    pub fn files(&self) -> Vec<(String, PathBuf)> {
        [&self.files[..], &self.parts].concat()
    }

    /// Every file and folder whose change can change the build.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files
            .iter()
            .chain(&self.parts)
            .map(|(_, path)| path)
            .chain(&self.folders)
            .cloned()
            .collect()
    }
}

fn unusable(name: &str, path: &Path) -> impl Fn(Error) -> String {
    move |error| format!("the model '{name}' in {} cannot be used: {error}", path.display())
}

/// The outer error is the system's.
fn contents(path: &Path) -> Result<Result<Vec<u8>>> {
    let metadata = fs::metadata(path).map_err(|cause| unreadable(path, cause))?;
    Ok(if !metadata.is_file() {
        Err(Error::refused("it is not a regular file"))
    } else if metadata.len() > MOST_BYTES {
        Err(Error::refused(format!("it is larger than the limit of {} GiB", MOST_BYTES >> 30)))
    } else {
        Ok(fs::read(path).map_err(|cause| unreadable(path, cause))?)
    })
}

/// The file that a model names for its weights. It may not lead out of the model's folder, or a
/// model from elsewhere could have any file built into a program.
fn beside(model: &Path, name: &str) -> Result<PathBuf> {
    let path = model.with_file_name(name);
    let is_plain = Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if is_plain {
        Ok(path)
    } else {
        Err(Error::refused(format!("its weights are in {name:?}, outside its folder")))
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
