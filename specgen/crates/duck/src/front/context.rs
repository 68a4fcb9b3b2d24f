//! Tells the decoder what the front end did.

use specgen_ir::error::Span;
use specgen_ir::types::Column;
use specgen_sql::model::Catalog;
use specgen_sql::plan::Origin;

use super::Prepared;
use crate::decode::{Context, Known};

impl Context for Prepared {
    fn request(&self) -> &str {
        &self.this
    }

    fn inputs(&self) -> &[Column] {
        &self.inputs
    }

    fn group(&self) -> &[usize] {
        &self.group
    }

    fn key(&self) -> &[usize] {
        &self.key
    }

    fn stream(&self) -> Option<usize> {
        self.stream.as_ref().map(|clock| clock.column)
    }

    fn window(&self, name: &str, partitions: usize) -> Option<Span> {
        let calls = self.windows.iter().filter(|(called, ..)| called == name);
        self.source.locate(calls.min_by_key(|(_, keys, _)| *keys != partitions)?.2.clone())
    }

    fn outputs(&self) -> &[String] {
        &self.names
    }

    fn models(&self) -> &Catalog {
        &self.models.catalog
    }

    fn table(&self, name: &str) -> Known {
        let Some(frozen) = self.frozen.iter().find(|frozen| frozen.table == name) else {
            return Known { name: name.into(), span: self.mention(name), origin: Origin::Static };
        };
        let origin = match (frozen.is_partitions, frozen.is_fitted) {
            (true, _) => Origin::Partitions,
            (_, true) => Origin::Fitted,
            _ => Origin::Static,
        };
        Known { name: frozen.label.clone(), span: frozen.span.clone(), origin }
    }

    fn locate(&self, position: usize, length: usize) -> Option<Span> {
        Self::locate(self, position, length)
    }
}
