//! Matches a call's columns and fields with the names of a model's features.

use rustc_hash::FxHashMap;
use specgen_ir::error::{Error, Result};
use specgen_ir::sql::Ident;
use specgen_ir::types::Type;

use super::predictor::{Library, Predictor};

/// How many names a message lists.
const MOST_SHOWN: usize = 12;

#[derive(Default)]
pub enum Names {
    #[default]
    None,
    /// The library numbered the features itself, after this prefix.
    Numbered(&'static str),
    /// A name for each feature. It is empty for one that has none of its own.
    Given(Vec<String>),
}

impl Library {
    /// What is left of a column's name once the library has saved it, and SQL has compared it.
    fn key(self, name: &str) -> String {
        let name = name.to_ascii_lowercase();
        match self {
            Self::XgBoost | Self::CatBoost => name,
            Self::LightGbm => name.replace(' ', "_"),
            Self::Onnx => {
                let start = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
                start.to_owned() + &name.replace(|c: char| !c.is_alphanumeric() && c != '+', "_")
            }
        }
    }
}

fn shown<T: AsRef<str>>(names: &[T]) -> String {
    let first = names.iter().take(MOST_SHOWN).map(|name| Ident(name.as_ref()).to_string());
    let rest = (names.len() > MOST_SHOWN).then(|| format!("and {} more", names.len() - MOST_SHOWN));
    first.chain(rest).collect::<Vec<_>>().join(", ")
}

impl Predictor {
    /// The features' names, if each has one from training.
    fn all_names(&self) -> Option<&[String]> {
        match &self.names {
            Names::Given(names) if !names.iter().any(String::is_empty) => Some(names),
            _ => None,
        }
    }

    /// A feature, as a message calls it.
    pub(super) fn label(&self, at: usize) -> String {
        let name = self.all_names().map(|names| format!(" ({})", Ident(&names[at])));
        format!("feature {}{} of the model '{}'", at + 1, name.unwrap_or_default(), self.name)
    }

    pub(super) fn order_advice(&self) -> String {
        match self.all_names() {
            Some(names) => format!(
                "give them in the order of training, which is {}; or by name, as one struct or a \
                 whole row",
                shown(names)
            ),
            None => {
                "give one argument for each, in the order of training, or a list of them".into()
            }
        }
    }

    /// Refuses a column that bears another feature's name. `columns` has an item for each
    /// argument, which is `None` for one that is no column.
    pub fn check_order(&self, columns: &[Option<&str>]) -> Result<()> {
        let Names::Given(names) = &self.names else { return Ok(()) };
        if columns.len() != names.len() {
            return Ok(());
        }
        let keys: Vec<String> = names.iter().map(|name| self.library.key(name)).collect();
        let places: FxHashMap<&String, usize> = keys.iter().zip(0..).collect();
        for (at, column) in columns.iter().enumerate() {
            let Some(column) = column.filter(|column| !column.is_empty()) else { continue };
            let key = self.library.key(column);
            if let Some(place) = places.get(&key).filter(|_| key != keys[at]) {
                return Err(Error::refused(format!(
                    "the column {} is out of order: it is passed as {}, but is the name of \
                     feature {}",
                    Ident(column),
                    self.label(at),
                    place + 1,
                ))
                .help(self.order_advice()));
            }
        }
        Ok(())
    }

    /// The position of each feature among a struct's fields.
    pub fn find_fields(&self, fields: &[(String, Type)]) -> Result<Vec<usize>> {
        let (model, numbered) = (&self.name, self.numbered(fields));
        let Some(names) = self.all_names().or(numbered.as_deref()) else {
            let message = format!("the file of the model '{model}' does not name each feature");
            return Err(Error::refused(message).help(self.order_advice()));
        };
        let mut places = FxHashMap::<String, Vec<usize>>::default();
        for (at, (field, _)) in fields.iter().enumerate() {
            places.entry(self.library.key(field)).or_default().push(at);
        }
        let keys: Vec<String> = names.iter().map(|name| self.library.key(name)).collect();
        let absent = names.iter().zip(&keys).filter(|(_, key)| !places.contains_key(*key));
        if let absent @ [_, ..] = &absent.map(|(name, _)| name).collect::<Vec<_>>()[..] {
            return Err(Error::refused(format!(
                "the model '{model}' takes its features by name, and no field is called {}",
                shown(absent)
            ))
            .help("give each feature the name that it had in training, as in `{'name': value}`"));
        }
        let found =
            names.iter().zip(&keys).map(|(name, key)| match places.remove(key).as_deref() {
                Some(&[at]) => Ok(at),
                _ => Err(Error::refused(format!(
                    "the name {} of the model '{model}' fits two fields, or two features",
                    Ident(name)
                ))
                .help("give the features by position, in the order of training")),
            });
        found.collect()
    }

    /// The library's own names, if they are just the fields. Among more fields, `f0` need not be
    /// the one that training had first.
    fn numbered(&self, fields: &[(String, Type)]) -> Option<Vec<String>> {
        let Names::Numbered(prefix) = self.names else { return None };
        let names: Vec<String> = (0..self.features).map(|at| format!("{prefix}{at}")).collect();
        let sorted = |mut keys: Vec<String>| {
            keys.sort_unstable();
            keys
        };
        let own = sorted(names.iter().map(|name| self.library.key(name)).collect());
        (own == sorted(fields.iter().map(|(name, _)| self.library.key(name)).collect()))
            .then_some(names)
    }
}
