//! From the `statics` option to files, without reading them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use specgen_ir::error::{Error, Result};
use specgen_ir::options::Options;
use specgen_ir::sql::Ident;

use super::data::Data;
use super::files::{self, Format};
use super::uses::Uses;

/// The bytes of one static's files, or of the training rows'.
const STATIC_BYTES: u64 = 4 << 30;

/// The extension of what `specgen fit` writes.
pub const FITTED: &str = "fitted";

/// A table, or a file of them.
pub struct Static {
    pub name: String,
    pub content: Content,
}

pub enum Content {
    Table {
        data: Data,
        /// Whether it was found in a folder, where files that no query uses may lie.
        is_found: bool,
    },
    Database(PathBuf),
    Script(PathBuf),
}

/// Everything that the options name, apart from the models.
pub struct Sources {
    pub statics: Vec<Static>,
    pub fit: Option<Data>,
    /// The file of what was frozen, if `fit` names one in place of the training rows.
    pub fitted: Option<PathBuf>,
    /// The folders that hold a table in each file.
    pub folders: Vec<PathBuf>,
}

impl Static {
    pub fn path(&self) -> &Path {
        match &self.content {
            Content::Table { data, .. } => &data.path,
            Content::Database(path) | Content::Script(path) => path,
        }
    }

    pub fn files(&self) -> Vec<PathBuf> {
        match &self.content {
            Content::Table { data, .. } => data.files.clone(),
            Content::Script(path) => vec![path.clone()],
            // A database that was not closed keeps its last changes in a log beside it.
            Content::Database(path) => {
                let log = path.with_added_extension("wal");
                [path.clone()].into_iter().chain(log.exists().then_some(log)).collect()
            }
        }
    }
}

impl Sources {
    pub fn find(options: &Options) -> Result<Self> {
        let mut fit = options.fit.as_ref().map(|path| options.base.join(path));
        let fitted = fit.take_if(|path| is_fitted(path) && !path.is_dir());
        if let Some(path) = &fitted {
            fs::metadata(path).map_err(|cause| files::unreadable(path, cause))?;
        }
        let fit = fit.map(|path| Data::find(&path)).transpose()?;
        let mut sources = Self { statics: Vec::new(), fit, fitted, folders: Vec::new() };
        for written in &options.statics {
            let (name, path) = split_name(&options.base, written);
            sources.add(name, &path)?;
        }
        let fit = sources.fit.iter().map(|data| (data.path.as_path(), data.files.clone()));
        for (path, files) in sources.statics.iter().map(|s| (s.path(), s.files())).chain(fit) {
            let sizes = files.iter().filter_map(|file| fs::metadata(file).ok());
            check_size(path, sizes.map(|metadata| metadata.len()).sum())?;
        }
        Ok(sources)
    }

    /// Says what the query does with the columns, before they are read.
    pub fn used_by(&mut self, uses: &Arc<Uses>) {
        let tables = self.statics.iter_mut().filter_map(|source| match &mut source.content {
            Content::Table { data, .. } => Some(data),
            _ => None,
        });
        tables.chain(&mut self.fit).for_each(|data| data.used_by(uses));
    }

    /// The tables that are data files, with their names.
    pub fn tables(&self) -> impl Iterator<Item = (&str, &Data)> {
        self.statics.iter().filter_map(|source| match &source.content {
            Content::Table { data, .. } => Some((source.name.as_str(), data)),
            _ => None,
        })
    }

    /// Every file and folder whose change can change the build.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = self.folders.clone();
        for source in &self.statics {
            paths.extend(source.files());
            if let Content::Table { data, .. } = &source.content {
                paths.extend_from_slice(&data.folders);
            }
        }
        paths.extend(
            self.fit.iter().flat_map(|data| [&data.files, &data.folders]).flatten().cloned(),
        );
        paths.extend(self.fitted.clone());
        paths
    }

    fn add(&mut self, name: Option<&str>, path: &Path) -> Result<()> {
        let metadata = fs::metadata(path).map_err(|cause| files::unreadable(path, cause))?;
        if metadata.is_dir() && name.is_none() && !files::is_parts(path) {
            self.folders.push(path.to_owned());
            for path in files::entries(path)? {
                if if path.is_dir() { files::is_parts(&path) } else { Format::of(&path).is_some() }
                {
                    self.add_table(None, &path, true)?;
                }
            }
            return Ok(());
        }
        let (stem, extension) = files::split_name(path);
        let content = match &*extension {
            "duckdb" | "ddb" | "db" if metadata.is_file() => Content::Database(path.to_owned()),
            "sql" if metadata.is_file() => Content::Script(path.to_owned()),
            _ => return self.add_table(name, path, false),
        };
        if let Some(name) = name {
            let path = path.display();
            return Err(Error::usage(format!("{path} names its own tables, so `{name}=` cannot")));
        }
        self.statics.push(Static { name: stem, content });
        Ok(())
    }

    fn add_table(&mut self, name: Option<&str>, path: &Path, is_found: bool) -> Result<()> {
        let name = name.map_or_else(|| files::split_name(path).0, str::to_owned);
        let clash = self.statics.iter().find(|other| {
            matches!(other.content, Content::Table { .. }) && other.name.eq_ignore_ascii_case(&name)
        });
        match clash {
            Some(other) if other.path() == path => return Ok(()),
            Some(other) => {
                let (one, other) = (other.path().display(), path.display());
                let name = Ident(&name);
                return Err(Error::refused(format!("{one} and {other} are both the table {name}"))
                    .help("rename one, as in `statics = \"NAME=PATH\"`"));
            }
            None => {}
        }
        let content = Content::Table { data: Data::find(path)?, is_found };
        self.statics.push(Static { name, content });
        Ok(())
    }
}

/// Whether a path is named as what `specgen fit` writes.
pub fn is_fitted(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(FITTED))
}

/// Splits `NAME=PATH`. A path that exists is taken whole, since it may hold an `=` itself.
pub fn split_name<'a>(base: &Path, written: &'a Path) -> (Option<&'a str>, PathBuf) {
    let whole = base.join(written);
    match written.to_str().and_then(|text| text.split_once('=')) {
        Some((name, path))
            if !whole.exists() && !name.is_empty() && !name.contains(['/', '\\']) =>
        {
            (Some(name), base.join(path))
        }
        _ => (None, whole),
    }
}

fn check_size(path: &Path, bytes: u64) -> Result<()> {
    if bytes <= STATIC_BYTES {
        return Ok(());
    }
    let (path, limit) = (path.display(), STATIC_BYTES >> 30);
    Err(Error::refused(format!("{path} is larger than the limit of {limit} GiB"))
        .help("keep only the rows and columns that the query needs"))
}
