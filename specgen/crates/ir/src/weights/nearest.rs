//! The rows of a table as points, for finding those that are worth sorting by distance.

/// What is summed over the dimensions. The least sums are the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Of the scaled differences.
    Squares,
    Magnitudes,
    /// Of the coordinates and the scale.
    Products,
    /// The same, over the length of the row.
    Cosines,
}

/// It gives the positions, from 1, of some rows among which are the `k` nearest and all that tie
/// with them, however the measure is rounded. Plainly, that is every row.
#[derive(Debug)]
pub struct Nearest {
    pub measure: Measure,
    pub k: usize,
    /// For each dimension.
    pub scales: Vec<f64>,
    /// Beyond this magnitude of a coordinate, the query's own arithmetic might overflow.
    pub most: f64,
    /// `None` for a row that cannot be measured.
    pub points: Vec<Option<Vec<f64>>>,
}
