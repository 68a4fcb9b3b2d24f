//! Dense layers with their activations, one after another.
//!
//! For one request, each step waits for the one before. A batch takes all its requests through
//! one step at a time, so that they overlap.

use core::marker::PhantomData;

use super::activation::Activation;
use super::batch::{Slots, fits};
use super::data::{LINE, Sections, U32, index};
use super::dense::add;
use super::simd::{Isa, Level, Work};
use super::{ROWS, Real};
use crate::__v1::{Arena, Full, List};

/// The inputs that are tested for zero in one step.
pub(super) const RUN: usize = 16;

/// The fewest requests for which a batch is quicker.
const FEWEST_ROWS: usize = 8;

/// Layers that compute in `T`. Each output is added in the order of the inputs, with its bias last.
pub struct Network<'a, T> {
    /// For each layer: where its weights start, and the other fields of a [`Layer`].
    layers: &'a [[U32; 6]],
    weights: &'a [u8],
    sums: PhantomData<T>,
}

#[derive(Clone, Copy)]
struct Layer<'a> {
    /// For each panel, the outputs' biases and then their weights for each input.
    panels: &'a [u8],
    inputs: usize,
    outputs: usize,
    /// The outputs that are worked out together, which fill one, two or four lines.
    panel: usize,
    activation: Activation,
    /// Whether to pass over inputs of zero, which change no sum if the weights are finite.
    skips: bool,
}

impl Layer<'_> {
    /// The outputs, filled up to whole panels.
    #[inline(always)]
    fn width(&self) -> usize {
        (self.outputs + self.panel - 1) & !(self.panel - 1)
    }

    #[inline(always)]
    fn activate<T: Real>(&self, level: Level, rows: &mut [T]) {
        if !matches!(self.activation, Activation::Identity | Activation::Relu) {
            level.run(self.activation.of(rows, self.width()));
        }
    }
}

impl<'a, T: Real> Network<'a, T> {
    /// A view of bytes that the compiler wrote.
    pub const fn new(bytes: &'a [u8]) -> Self {
        let mut sections = Sections::new(bytes);
        Self { layers: sections.tuples(), weights: sections.bytes(), sums: PhantomData }
    }

    #[inline(always)]
    fn layer(&self, at: usize) -> Layer<'a> {
        let [start, inputs, outputs, panel, activation, skips] = self.layers[at].map(index);
        let (panels, activation) = (&self.weights[start..], Activation::ALL[activation]);
        Layer { panels, inputs, outputs, panel, activation, skips: skips != 0 }
    }

    /// The outputs for one request.
    #[inline]
    pub fn score<'r>(&self, arena: &'r Arena, x: &[T]) -> Result<List<'r, T>, Full> {
        self.score_on(Level::chosen(), arena, x)
    }

    /// The same with a given instruction set.
    #[inline(always)]
    pub fn score_on<'r>(
        &self,
        level: Level,
        arena: &'r Arena,
        x: &[T],
    ) -> Result<List<'r, T>, Full> {
        let mut outputs: &[T] = &[];
        for at in 0..self.layers.len() {
            let (layer, x) = (&self.layer(at), if at == 0 { x } else { outputs });
            let out = arena.filled(layer.width(), T::ZERO)?;
            level.run(Multiply { layer, x, step: 0, out });
            layer.activate(level, out);
            outputs = &out[..layer.outputs];
        }
        Ok(List::new(outputs))
    }

    /// An empty batch, if that is the quicker way to score so many requests.
    #[inline]
    pub fn batch(&'a self, arena: &'a Arena, rows: usize) -> Option<NetworkBatch<'a, T>> {
        (rows >= FEWEST_ROWS).then(|| self.batch_on(Level::chosen(), arena, rows))?
    }

    /// An empty batch for up to so many requests, unless the arena's limit rules that out.
    pub fn batch_on(
        &'a self,
        level: Level,
        arena: &'a Arena,
        rows: usize,
    ) -> Option<NetworkBatch<'a, T>> {
        let widest = (0..self.layers.len()).map(|at| self.layer(at).width()).max()?;
        let room = rows.min(ROWS) * widest;
        let both = fits(arena, 2 * room * size_of::<T>()).then(|| arena.filled(2 * room, T::ZERO));
        let (values, spare) = both?.ok()?.split_at_mut(room);
        let (first, slots) = (self.layer(0), Slots::new(self.layer(self.layers.len() - 1).outputs));
        Some(NetworkBatch { network: self, first, level, arena, values, spare, slots })
    }
}

/// The first layer's sums for up to [`ROWS`] requests, and the scores of those before them.
pub struct NetworkBatch<'a, T> {
    network: &'a Network<'a, T>,
    first: Layer<'a>,
    level: Level,
    arena: &'a Arena,
    values: &'a mut [T],
    spare: &'a mut [T],
    slots: Slots<'a, T>,
}

impl<'a, T: Real> NetworkBatch<'a, T> {
    /// Sets the inputs of a slot that has none.
    #[inline]
    pub fn put(&mut self, slot: usize, x: &[T]) {
        let (layer, width) = (&self.first, self.first.width());
        self.slots.fill(slot);
        self.level.run(Multiply {
            layer,
            x,
            step: 0,
            out: &mut self.values[slot * width..][..width],
        });
    }

    /// Scores the first `rows` slots, and empties them for the next part.
    #[inline]
    pub fn score(&mut self, rows: usize) {
        let mut last = self.first;
        last.activate(self.level, &mut self.values[..rows * last.width()]);
        for at in 1..self.network.layers.len() {
            let layer = &self.network.layer(at);
            let out = &mut self.spare[..rows * layer.width()];
            self.level.run(Multiply { layer, x: self.values, step: last.width(), out });
            layer.activate(self.level, out);
            core::mem::swap(&mut self.values, &mut self.spare);
            last = *layer;
        }
        self.slots.score(self.arena, rows, |scores| {
            let values = self.values.chunks_exact(last.width());
            for (scores, values) in scores.chunks_exact_mut(last.outputs).zip(values) {
                scores.copy_from_slice(&values[..last.outputs]);
            }
        });
    }

    /// The outputs of a slot.
    #[inline]
    pub fn get(&self, slot: usize) -> Result<List<'a, T>, Full> {
        self.slots.get(slot)
    }
}

/// Fills each row of `out`, whose inputs start `step` after those of the row before.
struct Multiply<'a, T> {
    layer: &'a Layer<'a>,
    x: &'a [T],
    step: usize,
    out: &'a mut [T],
}

impl<T: Real> Work for Multiply<'_, T> {
    #[inline(always)]
    fn run(self, isa: impl Isa) {
        match (size_of::<T>(), self.layer.panel * size_of::<T>() / LINE) {
            (8, 1) => self.by_panels::<8>(isa),
            (4, 1) | (8, 2) => self.by_panels::<16>(isa),
            (4, 2) | (8, _) => self.by_panels::<32>(isa),
            _ => self.by_panels::<64>(isa),
        }
    }
}

impl<T: Real> Multiply<'_, T> {
    #[inline(always)]
    fn by_panels<const PANEL: usize>(self, isa: impl Isa) {
        let (Layer { panels, inputs, activation, skips, .. }, row) =
            (*self.layer, size_of::<[T; PANEL]>());
        let floor = T::narrow(if activation == Activation::Relu { 0.0 } else { f64::NEG_INFINITY });
        let (out, count) = (self.out.as_chunks_mut::<PANEL>().0, self.layer.width() / PANEL);
        for panel in 0..count {
            let (bias, weights) = panels[panel * row * (1 + inputs)..].split_at(row);
            let (mut at, mut first) = (panel, 0);
            while let Some(out) = out.get_mut(at) {
                let mut sums = sums::<T, PANEL>(isa, weights, &self.x[first..][..inputs], skips);
                add(&mut sums, bias, T::ONE);
                for (out, sum) in out.iter_mut().zip(sums) {
                    *out = if sum < floor { floor } else { sum };
                }
                (at, first) = (at + count, first + self.step);
            }
        }
    }
}

#[inline(always)]
fn sums<T: Real, const PANEL: usize>(
    isa: impl Isa,
    mut weights: &[u8],
    mut x: &[T],
    skips: bool,
) -> [T; PANEL] {
    let (mut sums, row) = ([T::ZERO; PANEL], size_of::<[T; PANEL]>());
    while skips && x.len() >= RUN {
        let (now, later) = x.split_at((x.len() / RUN * RUN).min(64));
        let (rows, rest) = weights.split_at(now.len() * row);
        let mut used = 0;
        for run in now.as_chunks().0.iter().rev() {
            used = used << RUN | u64::from(isa.nonzero(run));
        }
        while let Some(&x) = now.get(used.trailing_zeros() as usize) {
            add(&mut sums, &rows[used.trailing_zeros() as usize * row..][..row], x);
            used &= used - 1;
        }
        (x, weights) = (later, rest);
    }
    for (weights, &x) in weights.chunks_exact(row).zip(x) {
        add(&mut sums, weights, x);
    }
    sums
}
