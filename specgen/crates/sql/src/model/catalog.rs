//! Models by name.

use std::sync::Arc;

use specgen_ir::error::{Error, Result};

use super::Predictor;

/// Names are matched without regard to ASCII case, as SQL's are.
#[derive(Clone, Default)]
pub struct Catalog(Vec<(String, Result<Arc<Predictor>, String>)>);

impl Catalog {
    /// A folder may hold other files, so the reason why one is no model waits until it is called.
    pub fn add(&mut self, name: &str, read: Result<Predictor, String>) {
        self.0.push((name.to_owned(), read.map(Arc::new)));
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|(other, _)| other.eq_ignore_ascii_case(name))
    }

    pub fn get(&self, name: &str) -> Result<&Predictor> {
        if let Some(at) = self.position(name) {
            return self.0[at].1.as_deref().map_err(Error::refused);
        }
        let known: Vec<String> = self.usable().map(|model| format!("'{}'", model.name)).collect();
        Err(Error::refused(format!("there is no model '{name}'")).help(match &known[..] {
            [] => "name its file or its folder in the `models` option".to_owned(),
            known => format!("the models are {}", known.join(", ")),
        }))
    }

    pub fn usable(&self) -> impl Iterator<Item = &Predictor> {
        self.0.iter().filter_map(|(_, read)| read.as_deref().ok())
    }
}
