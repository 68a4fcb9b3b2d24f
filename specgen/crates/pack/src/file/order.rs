//! The rows of a table in which rows share a key, run after run.

use std::cmp::Ordering;

use specgen_ir::{Access, Cmp, Ty};
use specgen_runtime::__v1::order::SqlOrd;

use super::Gatherer;
use super::cells::integer;
use super::place::Placed;

pub(super) struct Runs {
    pub rows: Vec<u32>,
    /// Where each run starts among the rows, and where the last one ends.
    pub bounds: Vec<u32>,
    /// Where each run starts in [`Placed::rows`].
    pub firsts: Vec<u32>,
}

impl Gatherer {
    /// For [`Access::Nearest`], a run has first the rows that the most probes pass, and of those
    /// with one order only the earliest.
    pub(super) fn runs(&self, placed: &mut Placed, access: &Access) -> Runs {
        let (mut runs, mut first) =
            (Runs { rows: Vec::new(), bounds: vec![0], firsts: Vec::new() }, 0);
        for group in placed.groups() {
            runs.firsts.push(first);
            first += group.len() as u32;
            if let Access::Nearest { cmp, .. } = access {
                let is_reversed = matches!(cmp, Cmp::Lt | Cmp::Le);
                group.sort_by(|a, b| match is_reversed {
                    true => self.compare(b.row, a.row),
                    false => self.compare(a.row, b.row),
                });
                let ties = group.chunk_by(|a, b| self.compare(a.row, b.row).is_eq());
                runs.rows.extend(ties.map(|tied| tied[0].row));
            } else {
                runs.rows.extend(group.iter().map(|keyed| keyed.row));
            }
            runs.bounds.push(runs.rows.len() as u32);
        }
        runs
    }

    /// A row's order, in a table that is guided.
    pub(super) fn order(&self, row: u32) -> i128 {
        match self.form.order.as_ref().map(|spot| &spot.ty) {
            Some(Ty::Int(int)) => integer(*int, self.row(row)),
            _ => unreachable!("only integers have a guide"),
        }
    }

    fn compare(&self, a: u32, b: u32) -> Ordering {
        if self.form.is_guided() {
            return self.order(a).cmp(&self.order(b));
        }
        let values = &self.outside[self.form.keys.len()].values;
        values[a as usize].sql_cmp(&values[b as usize])
    }
}
