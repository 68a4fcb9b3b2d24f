//! A network for many requests at once, with a request in each lane of a vector.
//!
//! No lane is then spent on filling up a narrow layer, and a softmax combines whole vectors. Each
//! request gets the same operations in the same order as it would alone.

use super::activation::{Activation, decay_all};
use super::data::{LINE, Line};
use super::layer::Layer;
use super::simd::{Isa, Operation, Square, Work};
use super::{Network, Real};

/// The most lines that one value of a tile's requests fills.
pub(super) const STRIPS: usize = 2;

/// The numbers in a line.
pub(super) const fn lanes<T>() -> usize {
    LINE / size_of::<T>()
}

pub(super) struct Tiles<'a, T> {
    pub network: &'a Network<'a, T>,
    pub inputs: &'a [&'a [T]],
    /// Each half has a tile's lines for each input or output of any layer, filled up to a square.
    pub room: &'a mut [T],
    /// A bit for each input of any layer.
    pub used: &'a mut [u64],
    /// The outputs of each request, with room for two squares of requests more.
    pub scores: &'a mut [T],
}

impl<T: Real> Work for Tiles<'_, T> {
    #[inline(always)]
    fn run(mut self, isa: impl Isa) {
        let mut first = 0;
        while first < self.inputs.len() {
            let is_wide = has_registers(isa) && self.inputs.len() - first > lanes::<T>();
            first += match (lanes::<T>(), is_wide) {
                (8, false) => self.tile::<_, 8>(isa, first),
                (8, true) | (_, false) => self.tile::<_, 16>(isa, first),
                (_, true) => self.tile::<_, 32>(isa, first),
            };
        }
    }
}

/// Whether they have room for eight outputs of [`STRIPS`] lines.
const fn has_registers<I: Isa>(_: I) -> bool {
    I::SUMS >= 8 * STRIPS
}

impl<T: Real> Tiles<'_, T> {
    /// Scores `ROWS` requests from `first` on, and gives `ROWS`.
    #[inline(always)]
    fn tile<I: Isa, const ROWS: usize>(&mut self, isa: I, first: usize) -> usize {
        let (values, spare) = self.room.split_at_mut(self.room.len() / 2);
        let [mut values, mut spare] = [values, spare].map(|it| it.as_chunks_mut::<ROWS>().0);
        let (lanes, mut width) = (lanes::<T>(), self.network.inputs());
        for row in (0..ROWS / lanes).map(|strip| strip * lanes) {
            turn_in(isa, &self.inputs[first + row..], &mut values[..width], row);
        }
        for layer in self.network.layers() {
            let used = &mut self.used[..layer.inputs.div_ceil(64)];
            mark_used(isa, &layer, &values[..layer.inputs], used);
            let mut output = 0;
            while output < layer.outputs {
                let (step, out) =
                    (Step { layer: &layer, used, values, output }, &mut spare[output..]);
                output += match (layer.outputs - output).min(I::SUMS * lanes / ROWS) {
                    8.. => step.add::<I, 8>(isa, out),
                    4.. => step.add::<I, 4>(isa, out),
                    _ => step.add::<I, 2>(isa, out),
                };
            }
            (values, spare, width) = (spare, values, layer.outputs);
            match layer.activation {
                Activation::Relu => {}
                Activation::Softmax => softmax(isa, &mut values[..width]),
                other => other.apply(values[..width].as_flattened_mut(), ROWS),
            }
        }
        for row in (0..ROWS / lanes).map(|strip| strip * lanes) {
            turn_out(isa, values, row, width, &mut self.scores[(first + row) * width..]);
        }
        ROWS
    }
}

#[inline(always)]
fn load<T: Real, I: Isa>(isa: I, values: &[T]) -> I::Bits {
    isa.load(&T::line(values))
}

#[inline(always)]
fn store<T: Real, I: Isa>(isa: I, bits: I::Bits, values: &mut [T]) {
    let line: Line = isa.store(bits);
    values[..lanes::<T>()].iter_mut().enumerate().for_each(|(at, to)| *to = T::read(&line, at));
}

#[inline(always)]
fn repeated<T: Real, I: Isa>(isa: I, value: T) -> I::Bits {
    load(isa, &[value; LINE / 4])
}

/// Puts a line of requests into the columns, from `row` on. The first stands in for any that lack.
#[inline(always)]
fn turn_in<T: Real, I: Isa, const ROWS: usize>(
    isa: I,
    requests: &[&[T]],
    columns: &mut [[T; ROWS]],
    row: usize,
) {
    let (lanes, width) = (lanes::<T>(), columns.len());
    let mut own: [&[T]; LINE / 4] = [&[]; _];
    for (lane, own) in own[..lanes].iter_mut().enumerate() {
        *own = &requests.get(lane).unwrap_or(&requests[0])[..width];
    }
    if width < lanes {
        for (lane, request) in own[..lanes].iter().enumerate() {
            columns.iter_mut().zip(*request).for_each(|(column, &x)| column[row + lane] = x);
        }
        return;
    }
    // The last square may overlap the one before.
    for first in (0..width.div_ceil(lanes)).map(|square| (square * lanes).min(width - lanes)) {
        let mut square: Square<I> = [isa.load(&[0; LINE]); _];
        for lane in 0..lanes {
            square[lane] = load(isa, &own[lane][first..]);
        }
        isa.transpose::<T>(&mut square);
        for (column, line) in columns[first..][..lanes].iter_mut().zip(square) {
            store(isa, line, &mut column[row..]);
        }
    }
}

/// The way back. What a request's last line writes past its end is written again later.
#[inline(always)]
fn turn_out<T: Real, I: Isa, const ROWS: usize>(
    isa: I,
    columns: &[[T; ROWS]],
    row: usize,
    width: usize,
    to: &mut [T],
) {
    let lanes = lanes::<T>();
    for first in (0..width.div_ceil(lanes)).rev().map(|square| square * lanes) {
        let mut square: Square<I> = [isa.load(&[0; LINE]); _];
        for (line, column) in square.iter_mut().zip(&columns[first..][..lanes]) {
            *line = load(isa, &column[row..]);
        }
        isa.transpose::<T>(&mut square);
        for (lane, &line) in square[..lanes].iter().enumerate() {
            store(isa, line, &mut to[lane * width + first..]);
        }
    }
}

/// [`Activation::Softmax`], which adds in the same order.
#[inline(always)]
fn softmax<T: Real, const ROWS: usize>(isa: impl Isa, columns: &mut [[T; ROWS]]) {
    for row in (0..ROWS).step_by(lanes::<T>()) {
        let mut most = repeated(isa, T::narrow(f64::NEG_INFINITY));
        for column in &*columns {
            most = isa.combine::<T>(Operation::Raise, most, load(isa, &column[row..]));
        }
        for column in columns.iter_mut().map(|column| &mut column[row..]) {
            store(isa, isa.combine::<T>(Operation::Subtract, load(isa, column), most), column);
        }
    }
    decay_all(columns.as_flattened_mut());
    for row in (0..ROWS).step_by(lanes::<T>()) {
        let mut sums = [repeated(isa, T::ZERO); 8];
        for eight in columns.chunks(8) {
            for (sum, column) in sums.iter_mut().zip(eight) {
                *sum = isa.combine::<T>(Operation::Add, *sum, load(isa, &column[row..]));
            }
        }
        for (to, from) in [(0, 4), (1, 5), (2, 6), (3, 7), (0, 2), (1, 3), (0, 1)] {
            sums[to] = isa.combine::<T>(Operation::Add, sums[to], sums[from]);
        }
        for column in columns.iter_mut().map(|column| &mut column[row..]) {
            store(isa, isa.combine::<T>(Operation::Divide, load(isa, column), sums[0]), column);
        }
    }
}

/// Sets a bit for each input that can change a sum.
#[inline(always)]
fn mark_used<T: Real, const ROWS: usize>(
    isa: impl Isa,
    layer: &Layer<'_>,
    columns: &[[T; ROWS]],
    used: &mut [u64],
) {
    for (word, columns) in used.iter_mut().zip(columns.chunks(64)) {
        let mut zeros = 0;
        for column in columns.iter().rev().filter(|_| layer.is_finite) {
            let any = isa.or(load(isa, column), load(isa, &column[ROWS - lanes::<T>()..]));
            zeros = zeros << 1 | u64::from(isa.is_zero(any));
        }
        *word = u64::MAX >> (64 - columns.len()) & !zeros;
    }
}

/// Some outputs of a layer, from `output` on.
struct Step<'a, T, const ROWS: usize> {
    layer: &'a Layer<'a>,
    used: &'a [u64],
    values: &'a [[T; ROWS]],
    output: usize,
}

impl<T: Real, const ROWS: usize> Step<'_, T, ROWS> {
    /// Works out `N` of them, which are in one panel, and gives `N`.
    #[inline(always)]
    fn add<I: Isa, const N: usize>(&self, isa: I, out: &mut [[T; ROWS]]) -> usize {
        let (&Self { layer, used, values, output }, lanes) = (self, lanes::<T>());
        let (row, within) = (layer.panel * size_of::<T>(), output & (layer.panel - 1));
        let panel =
            &layer.panels[((output - within) * (1 + layer.inputs) + within) * size_of::<T>()..];
        let numbers = |at: usize| &panel[at * row..at * row + N * size_of::<T>()];
        let (mut sums, out) = ([[isa.load(&[0; LINE]); STRIPS]; N], &mut out[..N]);
        for (word, &(mut used)) in used.iter().enumerate() {
            while used != 0 {
                let input = 64 * word + used.trailing_zeros() as usize;
                used &= used - 1;
                let (weights, x) = (numbers(1 + input), &values[input]);
                let x = [load(isa, x), load(isa, &x[ROWS - lanes..])];
                for (at, sums) in sums.iter_mut().enumerate() {
                    for strip in 0..ROWS / lanes {
                        sums[strip] = isa.add_product(sums[strip], x[strip], T::read(weights, at));
                    }
                }
            }
        }
        let (biases, floor) = (numbers(0), repeated(isa, layer.floor::<T>()));
        for at in 0..N {
            let bias = repeated(isa, T::read(biases, at));
            for strip in 0..ROWS / lanes {
                let sums = isa.combine::<T>(Operation::Add, sums[at][strip], bias);
                store(
                    isa,
                    isa.combine::<T>(Operation::Raise, sums, floor),
                    &mut out[at][strip * lanes..],
                );
            }
        }
        N
    }
}
