//! One layer of a network, and its kernel for one request or a few.

use super::Real;
use super::activation::Activation;
use super::check::{Checked, ensure, product};
use super::data::{LINE, Line};
use super::simd::{Isa, Level, Work};

/// The inputs that are tested for zero in one step.
pub(super) const RUN: usize = 16;

/// With fewer inputs, finding one request's zeros costs more than their products.
const SKIPPING_INPUTS: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    /// For each panel, the outputs' biases and then their weights for each input.
    pub panels: &'a [u8],
    pub inputs: usize,
    pub outputs: usize,
    /// The outputs that are worked out together, which fill one, two or four lines.
    pub panel: usize,
    pub activation: Activation,
    /// Whether the weights are known to be finite, so that an input of zero changes no sum.
    pub is_finite: bool,
}

impl Layer<'_> {
    /// Gives the bytes of `panels` that are this layer's.
    pub fn check<T>(&self) -> Checked<usize> {
        let Self { panels, inputs, outputs, panel, .. } = *self;
        let row = product([panel, size_of::<T>()]);
        ensure([LINE, 2 * LINE, 4 * LINE].contains(&row), "no kernel has panels of that size")?;
        ensure(outputs > 0, "a layer has no outputs")?;
        let size = product([outputs.div_ceil(panel), inputs.saturating_add(1), row]);
        ensure(size <= panels.len(), "the weights do not match the layers")?;
        Ok(size)
    }

    /// The outputs, filled up to whole panels.
    #[inline(always)]
    pub fn width(&self) -> usize {
        (self.outputs + self.panel - 1) & !(self.panel - 1)
    }

    /// The least that a sum is taken for: 0 under ReLU.
    #[inline(always)]
    pub fn floor<T: Real>(&self) -> T {
        T::narrow(if self.activation == Activation::Relu { 0.0 } else { f64::NEG_INFINITY })
    }

    /// Fills a row of `out` for each of `rows`.
    #[inline(always)]
    pub fn apply<T: Real>(&self, level: Level, rows: &[&[T]], out: &mut [T]) {
        level.run(Multiply { layer: self, rows, out });
        if !matches!(self.activation, Activation::Identity | Activation::Relu) {
            level.run(self.activation.of(out, self.width()));
        }
    }
}

struct Multiply<'a, T> {
    layer: &'a Layer<'a>,
    rows: &'a [&'a [T]],
    out: &'a mut [T],
}

impl<T: Real> Work for Multiply<'_, T> {
    #[inline(always)]
    fn run(self, isa: impl Isa) {
        match self.layer.panel * size_of::<T>() / LINE {
            1 => self.by_panels::<_, 1>(isa),
            2 => self.by_panels::<_, 2>(isa),
            _ => self.by_panels::<_, 4>(isa),
        }
    }
}

impl<T: Real> Multiply<'_, T> {
    #[inline(always)]
    fn by_panels<I: Isa, const LINES: usize>(mut self, isa: I) {
        let (Layer { panels, inputs, outputs, is_finite, .. }, rows) = (*self.layer, self.rows);
        let skips = is_finite && inputs >= SKIPPING_INPUTS;
        let mut panels = panels.as_chunks::<LINE>().0.as_chunks::<LINES>().0;
        for column in (0..outputs).step_by(LINES * LINE / size_of::<T>()) {
            let (bias, weights) = (&panels[0], &panels[1..=inputs]);
            let mut row = match I::SUMS / LINES {
                0 | 1 => 0,
                2 | 3 => self.by_blocks::<I, LINES, 2>(isa, bias, weights, column),
                _ => self.by_blocks::<I, LINES, 4>(isa, bias, weights, column),
            };
            while let Some(&x) = rows.get(row) {
                let sums =
                    if skips { sparse(isa, weights, x) } else { sums(isa, weights, &[x])[0] };
                self.finish(isa, sums, bias, row, column);
                row += 1;
            }
            panels = &panels[1 + inputs..];
        }
    }

    /// Does the rows that make whole blocks, and gives their number.
    #[inline(always)]
    fn by_blocks<I: Isa, const LINES: usize, const ROWS: usize>(
        &mut self,
        isa: I,
        bias: &[Line; LINES],
        weights: &[[Line; LINES]],
        column: usize,
    ) -> usize {
        let mut row = 0;
        for block in self.rows.as_chunks::<ROWS>().0 {
            for sums in sums(isa, weights, block) {
                self.finish(isa, sums, bias, row, column);
                row += 1;
            }
        }
        row
    }

    #[inline(always)]
    fn finish<I: Isa, const LINES: usize>(
        &mut self,
        isa: I,
        mut sums: [I::Bits; LINES],
        bias: &[Line; LINES],
        row: usize,
        column: usize,
    ) {
        let (floor, lanes) = (self.layer.floor::<T>(), LINE / size_of::<T>());
        add(isa, &mut sums, bias, T::ONE);
        let out = &mut self.out[row * self.layer.width() + column..][..LINES * lanes];
        for (out, sums) in out.chunks_exact_mut(lanes).zip(sums) {
            let sums = isa.store(sums);
            for (lane, out) in out.iter_mut().enumerate() {
                let sum = T::read(&sums, lane);
                *out = if sum < floor { floor } else { sum };
            }
        }
    }
}

#[inline(always)]
fn add<T: Real, I: Isa, const LINES: usize>(
    isa: I,
    sums: &mut [I::Bits; LINES],
    weights: &[Line; LINES],
    x: T,
) {
    for line in 0..LINES {
        sums[line] = isa.add_product(sums[line], isa.load(&weights[line]), x);
    }
}

#[inline(always)]
fn sums<T: Real, I: Isa, const LINES: usize, const ROWS: usize>(
    isa: I,
    weights: &[[Line; LINES]],
    rows: &[&[T]; ROWS],
) -> [[I::Bits; LINES]; ROWS] {
    let (mut sums, mut rows) = ([[isa.load(&[0; LINE]); LINES]; ROWS], *rows);
    for row in &mut rows {
        *row = &row[..weights.len()];
    }
    for input in 0..weights.len() {
        for row in 0..ROWS {
            add(isa, &mut sums[row], &weights[input], rows[row][input]);
        }
    }
    sums
}

/// The same sums for one row, from the inputs that are not zero.
#[inline(always)]
fn sparse<T: Real, I: Isa, const LINES: usize>(
    isa: I,
    weights: &[[Line; LINES]],
    x: &[T],
) -> [I::Bits; LINES] {
    let mut sums = [isa.load(&[0; LINE]); LINES];
    for (weights, x) in weights.chunks(64).zip(x.chunks(64)) {
        let (runs, rest) = x[..weights.len()].as_chunks();
        let mut used = (1 << rest.len()) - 1_u64;
        for run in runs.iter().rev() {
            used = used << RUN | u64::from(isa.nonzero(run));
        }
        while let Some(weights) = weights.get(used.trailing_zeros() as usize) {
            add(isa, &mut sums, weights, x[used.trailing_zeros() as usize]);
            used &= used - 1;
        }
    }
    sums
}
