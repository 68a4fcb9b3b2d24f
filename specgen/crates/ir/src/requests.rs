//! Requests as values: the inputs of one row after another.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use specgen_runtime::__v1::order::SqlOrd;

use crate::value::Value;

/// Values that are equal where PARTITION BY has them so.
#[derive(Clone)]
pub struct Key(pub Vec<Value>);

impl Key {
    /// The values of some columns of a row.
    pub fn of(row: &[Value], columns: &[usize]) -> Self {
        Self(columns.iter().map(|&at| row[at].clone()).collect())
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.sql_cmp(&other.0)
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Key {}

/// Whole requests, in the order of their first rows.
#[derive(Default)]
pub struct Batch {
    pub requests: Vec<Vec<Value>>,
    /// The position of each one's first row among all the rows that it came from.
    pub firsts: Vec<usize>,
}

impl Batch {
    /// The requests among `rows`. With no columns in `group`, each row is one.
    pub fn of(rows: Vec<Vec<Value>>, group: &[usize]) -> Self {
        if group.is_empty() {
            return Self { firsts: (0..rows.len()).collect(), requests: rows };
        }
        let (mut batch, mut known) = (Self::default(), BTreeMap::new());
        for (position, row) in rows.into_iter().enumerate() {
            let at = *known.entry(Key::of(&row, group)).or_insert_with(|| batch.open(position));
            batch.requests[at].extend(row);
        }
        batch
    }

    /// Adds a request that has no rows yet, and gives its number.
    pub fn open(&mut self, first: usize) -> usize {
        self.firsts.push(first);
        self.requests.push(Vec::new());
        self.requests.len() - 1
    }
}
