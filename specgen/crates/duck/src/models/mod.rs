//! From the `models` option to models by name.

mod macros;
mod syntax;

use std::fs;
use std::path::{Path, PathBuf};

use specgen_ir::error::{Error, Result};
use specgen_ir::options::Options;
use specgen_sql::model::{Catalog, EXTENSIONS, read};

use crate::statics::{entries, split_name, unreadable};

/// The bytes of a model file.
const MOST_BYTES: u64 = 1 << 30;

/// The models of a build.
#[derive(Clone, Default)]
pub struct Models {
    files: Vec<(String, PathBuf)>,
    pub catalog: Catalog,
    folders: Vec<PathBuf>,
}

impl Models {
    pub fn load(options: &Options) -> Result<Self> {
        let mut models = Self::default();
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
                }
            }
            models.folders.push(path);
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
        let metadata = fs::metadata(path).map_err(|cause| unreadable(path, cause))?;
        let predictor = if !metadata.is_file() {
            Err(Error::refused("it is not a regular file"))
        } else if metadata.len() > MOST_BYTES {
            Err(Error::refused(format!("it is larger than the limit of {} GiB", MOST_BYTES >> 30)))
        } else {
            read(&name, &extension(path), &fs::read(path).map_err(|cause| unreadable(path, cause))?)
        };
        self.catalog.add(
            &name,
            predictor.map_err(|error| {
                format!("the model '{name}' in {} cannot be used: {error}", path.display())
            }),
        );
        self.files.push((name.clone(), path.to_owned()));
        Ok(name)
    }

    /// Each model's name and file.
    pub fn files(&self) -> &[(String, PathBuf)] {
        &self.files
    }

    /// Every file and folder whose change can change the build.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().map(|(_, path)| path).chain(&self.folders).cloned().collect()
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
