//! Static tables as the IR sees them: values, with no layout.

use super::{Cmp, Ty};
use crate::types::Column;
use crate::value::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub name: String,
    /// The length of every series. The miss row is not counted.
    pub rows: usize,
    /// What a probe compares with `=`. They hold no NULL.
    pub keys: Vec<Series>,
    pub access: Access,
    /// What the program can load.
    pub columns: Vec<Series>,
    pub home: Home,
}

/// Where a table's values are when the program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Code,
    /// In a pack, which takes them from here.
    Pack,
    /// In a pack, which takes them from the plan's table of this number. It has no rows here until
    /// it is bound, and keeps all its columns, since they go by position.
    Bound(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    /// No two rows have equal keys.
    Unique,
    /// Any number of rows have equal keys.
    Many,
    /// Among the rows with the probe's keys for which `probe cmp order` holds, the one whose
    /// order is nearest to the probe's; of several, the first. `cmp` is an inequality, and the
    /// order holds no NULL.
    Nearest { order: Series, cmp: Cmp },
}

/// One column of a static table.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub column: Column,
    pub values: Vec<Value>,
    /// The value in the miss row, which a probe gives when nothing matches. It may be NULL where
    /// the column is not nullable, and then loads as the placeholder.
    pub miss: Value,
}

impl Table {
    /// The keys, then the order if it has one, then the columns.
    pub fn series(&self) -> impl Iterator<Item = &Series> {
        self.keys.iter().chain(self.order()).chain(&self.columns)
    }

    pub fn order(&self) -> Option<&Series> {
        if let Access::Nearest { order, .. } = &self.access { Some(order) } else { None }
    }

    /// Gives each of [`Table::series`] its values. A NULL key becomes the placeholder.
    pub fn fill(&mut self, columns: Vec<Vec<Value>>, rows: usize) {
        let order =
            if let Access::Nearest { order, .. } = &mut self.access { Some(order) } else { None };
        let all = self.keys.iter_mut().chain(order).chain(&mut self.columns);
        all.zip(columns).for_each(|(series, values)| series.values = values);
        for key in &mut self.keys {
            let placeholder = Ty::of(&key.column.ty).placeholder();
            let nulls = key.values.iter_mut().filter(|value| value.is_null());
            nulls.for_each(|value| *value = placeholder.clone());
        }
        self.rows = rows;
    }
}
