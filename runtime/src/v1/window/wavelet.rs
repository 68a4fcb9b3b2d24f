//! Finds the n-th row of any frame in a second order, in a logarithm of the rows: a wavelet matrix.
//!
//! It is bytes and not a list, so that the interpreter can pass it for each row without a copy.

use super::frames::Frames;
use super::order::Order;
use super::{NONE, counts};
use crate::__v1::{Arena, Full, List};

/// The number of rows, of pieces in a frame, and of levels.
const HEAD: usize = 3;

/// After the head come each row's pieces, and the rows in the second order. Then for each bit of a
/// place in that order, from the highest, how many zeros stand before each position.
#[derive(Clone, Copy)]
struct Matrix<'a>(&'a [[u8; 4]]);

/// The index of the rows that `mask` lets count, by their places in `sorted`.
pub fn index<'a>(
    arena: &'a Arena,
    order: List<'_, i64>,
    frames: List<'_, i64>,
    sorted: List<'_, i64>,
    mask: List<'_, bool>,
) -> Result<&'a [u8], Full> {
    let (frames, sorted, rows) = (Frames::new(order, frames), Order::new(sorted), order.len());
    let levels = rows.max(1).ilog2() as usize + 1;
    let mut words = arena.slots(HEAD + rows * (2 * frames.stride + 1) + levels * (rows + 1))?;
    let mut write = |word: usize| words.push((word as u32).to_ne_bytes());
    let pieces = (0..rows).flat_map(|row| frames.of(row)).flat_map(|it| [it.start, it.end]);
    [rows, frames.stride, levels]
        .into_iter()
        .chain(pieces)
        .chain(sorted.rows())
        .for_each(&mut write);

    let places = sorted.by_row(arena, |place| place)?.parts().0;
    let (mut values, mut next) = (arena.filled(rows, 0)?, arena.filled(rows, 0)?);
    for (value, row) in values.iter_mut().zip(frames.order.rows()) {
        *value = if counts(mask, row) { places[row] } else { rows };
    }
    for bit in (0..levels).rev() {
        let mut free = [0, values.iter().filter(|&value| value >> bit & 1 == 0).count()];
        write(0);
        for &value in &*values {
            next[free[value >> bit & 1]] = value;
            free[value >> bit & 1] += 1;
            write(free[0]);
        }
        core::mem::swap(&mut values, &mut next);
    }
    Ok(words.finish().as_flattened())
}

impl Matrix<'_> {
    fn word(self, at: usize) -> usize {
        self.0.get(at).map_or(0, |&word| u32::from_ne_bytes(word) as usize)
    }

    /// Where the rows in the second order are.
    fn sorted(self) -> usize {
        HEAD + self.word(0) * 2 * self.word(1)
    }

    /// Follows a row's frame down the levels. `turn` gets each bit and the number of the frame's
    /// rows that have a zero there, and says whether to go on with those that have a one.
    fn descend(self, row: i64, mut turn: impl FnMut(usize, usize) -> bool) {
        let (rows, width, mut ends) = (self.word(0), 2 * self.word(1).min(3), [0; 6]);
        let ends = &mut ends[..width];
        (0..width).for_each(|at| ends[at] = self.word(HEAD + row as u32 as usize * width + at));
        for (level, bit) in (0..self.word(2)).rev().enumerate() {
            let zeros = |before| self.word(self.sorted() + rows + level * (rows + 1) + before);
            let count = ends.chunks(2).map(|piece| zeros(piece[1]) - zeros(piece[0])).sum();
            let is_one = turn(bit, count);
            for end in &mut *ends {
                *end = if is_one { zeros(rows) + *end - zeros(*end) } else { zeros(*end) };
            }
        }
    }
}

/// The row of `row`'s frame that has `rank` others before it in the second order, or -1. `rank`
/// must be less than the frame's size.
pub fn select(index: &[u8], row: i64, rank: i64) -> i64 {
    let matrix = Matrix(index.as_chunks().0);
    let Ok(mut left) = usize::try_from(rank) else { return NONE };
    let mut place = 0;
    matrix.descend(row, |bit, zeros| {
        let is_one = left >= zeros;
        if is_one {
            (left, place) = (left - zeros, place | 1 << bit);
        }
        is_one
    });
    if place < matrix.word(0) { matrix.word(matrix.sorted() + place) as i64 } else { NONE }
}

/// How many rows of `row`'s frame stand before `place` in the second order.
pub fn count_before(index: &[u8], row: i64, place: i64) -> i64 {
    let mut count = 0;
    Matrix(index.as_chunks().0).descend(row, |bit, zeros| {
        let is_one = place >> bit & 1 == 1;
        count += if is_one { zeros as i64 } else { 0 };
        is_one
    });
    count
}
