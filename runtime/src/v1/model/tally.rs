//! Adds the leaves that one request reached, in the order of the trees.

use super::Real;
use super::check::{Checked, Shape, ensure, product};
use super::data::{Sections, U32, index};

/// The trees that are added in one step. Each output's are filled up to a multiple of this.
pub const TEAM: usize = 4;

/// What the trees add to.
pub(super) struct Leaves<'a> {
    /// The value of each output before the first tree.
    pub start: &'a [u8],
    /// Whether a request's last features stand in for `start`.
    pub takes_start: bool,
    /// The trees are in the order of their outputs. This is the team before which each run ends.
    pub ends: &'a [U32],
    pub values: &'a [u8],
    /// The values of a leaf, and so the outputs of a run: one, or else all.
    pub width: usize,
}

impl<'a> Leaves<'a> {
    pub const fn new<T>(sections: &mut Sections<'a>) -> Self {
        let (start, ends) = (sections.bytes(), sections.records());
        let width = if ends.is_empty() { 0 } else { start.len() / size_of::<T>() / ends.len() };
        Self { start, takes_start: false, ends, values: sections.bytes(), width }
    }

    /// Gives the number of leaves. Each tree has `room` for them, or with 0, at least one.
    pub fn check<T>(&self, room: usize, shape: Shape) -> Checked<usize> {
        shape.has_outputs(self.outputs())?;
        let has_start = !shape.takes_start || shape.inputs >= shape.outputs;
        ensure(has_start, "the inputs are too few to hold the start values")?;
        let is_whole = self.start.len() == self.outputs() * size_of::<T>()
            && (self.width == 1 || self.ends.len() == 1);
        ensure(is_whole, "the start values do not match the outputs")?;
        ensure(self.ends.is_sorted_by_key(|&end| index(end)), "the trees are out of order")?;
        let leaves = self.values.len() / (self.width * size_of::<T>());
        let needed = product([self.teams(), TEAM, room.max(1)]);
        let fits = leaves == needed || (room == 0 && leaves > needed);
        ensure(fits, "the leaves do not match the trees")?;
        Ok(leaves)
    }

    #[inline(always)]
    pub fn outputs(&self) -> usize {
        self.ends.len() * self.width
    }

    #[inline(always)]
    pub fn teams(&self) -> usize {
        self.ends.last().map_or(0, |&end| index(end))
    }

    /// The values of each team from `first` on, where a tree has `ROOM` leaves of one value.
    #[inline(always)]
    pub fn by_team<T, const ROOM: usize>(&self, first: usize) -> impl Iterator<Item = &'a [u8]> {
        let bytes = TEAM * ROOM * size_of::<T>();
        self.values[first * bytes..].chunks_exact(bytes)
    }

    #[inline(always)]
    pub fn begin<T: Real>(&self, sums: &mut [T]) {
        sums.iter_mut().enumerate().for_each(|(at, sum)| *sum = T::read(self.start, at));
    }

    /// Adds all the values of a leaf.
    #[inline(always)]
    pub fn add_wide<T: Real>(&self, leaf: usize, sums: &mut [T]) {
        let values = &self.values[leaf * size_of_val(sums)..][..size_of_val(sums)];
        sums.iter_mut().enumerate().for_each(|(at, sum)| *sum = *sum + T::read(values, at));
    }
}

pub(super) struct Tally<'a, T> {
    leaves: &'a Leaves<'a>,
    sums: &'a mut [T],
    /// The next team, and its run.
    team: usize,
    run: usize,
}

impl<'a, T: Real> Tally<'a, T> {
    /// `sums` hold the outputs' starts.
    #[inline(always)]
    pub fn new(leaves: &'a Leaves<'a>, sums: &'a mut [T]) -> Self {
        Self { leaves, sums, team: 0, run: 0 }
    }

    /// Adds a tree for each pick, while there are any left. `leaf` gives the leaf that a pick
    /// stands for: among its tree's `ROOM`, or with 0, among all the forest's.
    #[inline(always)]
    pub fn add<P, const ROOM: usize>(&mut self, picks: &[P], leaf: impl Fn(&P) -> usize) {
        let Self { leaves, team: first, .. } = *self;
        let mut teams = picks.as_chunks::<TEAM>().0;
        if leaves.width > 1 {
            self.team = leaves.teams().min(first + teams.len());
            for (tree, pick) in (first * TEAM..self.team * TEAM).zip(picks) {
                leaves.add_wide(tree * ROOM + leaf(pick), self.sums);
            }
            return;
        }
        while let (Some(&end), Some(out)) = (leaves.ends.get(self.run), self.sums.get_mut(self.run))
        {
            let (own, rest) = teams.split_at(teams.len().min(index(end) - self.team));
            let mut sum = *out;
            if ROOM == 0 {
                for pick in own.as_flattened() {
                    sum = sum + T::read(leaves.values, leaf(pick));
                }
            } else {
                for (picks, values) in own.iter().zip(leaves.by_team::<T, ROOM>(self.team)) {
                    for (tree, pick) in picks.iter().enumerate() {
                        sum = sum + T::read(values, tree * ROOM + leaf(pick) % ROOM);
                    }
                }
            }
            (*out, teams, self.team) = (sum, rest, self.team + own.len());
            if teams.is_empty() {
                return;
            }
            self.run += 1;
        }
    }
}
