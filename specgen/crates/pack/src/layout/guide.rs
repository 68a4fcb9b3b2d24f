//! A direct index into sorted runs.

/// The first row of each stretch of `2^shift` orders, run after run.
pub struct Guide {
    pub shift: u32,
    pub starts: Vec<u32>,
    /// Where each run's stretches start among those, and where the last one's end.
    pub parts: Vec<u32>,
    /// The most rows in a stretch.
    pub longest: usize,
}

impl Guide {
    /// The narrowest stretches that are about as many as the rows. `bounds` are where each run
    /// starts and the last one ends, and `order` gives a row's, which is less than `2^64` from any.
    pub fn fit(bounds: &[u32], order: impl Fn(u32) -> i128) -> Self {
        let distance = |run: &[u32], row: u32| order(row).abs_diff(order(run[0])) as u64;
        let spans: Vec<u64> = bounds.windows(2).map(|run| distance(run, run[1] - 1)).collect();
        let rows = bounds[bounds.len() - 1];
        let count =
            |shift: u32| spans.iter().map(|span| u128::from(span >> shift) + 1).sum::<u128>();
        let shift = (0..63).find(|&shift| count(shift) <= 2 * u128::from(rows) + 256).unwrap_or(63);
        let (mut starts, mut parts) = (Vec::new(), Vec::new());
        for run in bounds.windows(2) {
            let part = starts.len();
            parts.push(part as u32);
            for row in run[0]..run[1] {
                starts.resize(part + (distance(run, row) >> shift) as usize + 1, row);
            }
        }
        parts.push(starts.len() as u32);
        starts.push(rows);
        let longest = starts.windows(2).map(|pair| (pair[1] - pair[0]) as usize).max().unwrap_or(0);
        Self { shift, starts, parts, longest }
    }

    /// The index of a run's last stretch within its part.
    pub fn last(&self, run: usize) -> u32 {
        self.parts[run + 1] - self.parts[run] - 1
    }
}
