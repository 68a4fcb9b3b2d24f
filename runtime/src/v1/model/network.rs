//! Dense layers with their activations, one after another.
//!
//! For one request, each step waits for the one before. A batch takes many through one step at
//! a time, so that they overlap and share their loads.

use core::marker::PhantomData;

use super::activation::Activation;
use super::batch::{Slots, fits};
use super::check::{Checked, Shape, ensure};
use super::data::{LINE, Sections, U32, index};
use super::layer::Layer;
use super::simd::Level;
use super::tiles::{STRIPS, Tiles, lanes};
use super::{ROWS, Real};
use crate::__v1::{Arena, Full, List};

/// Up to so many quarters of a line, requests are not worth a tile.
const FEW_QUARTERS: usize = 3;

/// The fewest requests for which a batch is quicker.
const FEWEST_ROWS: usize = 8;

/// Layers that compute in `T`. Each output is added in the order of the inputs, with its bias last.
pub struct Network<'a, T> {
    /// For each layer: where its weights start, and the other fields of a [`Layer`].
    layers: &'a [[U32; 6]],
    weights: &'a [u8],
    sums: PhantomData<T>,
}

impl<'a, T: Real> Network<'a, T> {
    /// A view of bytes that the compiler wrote.
    pub const fn new(bytes: &'a [u8]) -> Self {
        let mut sections = Sections::new(bytes);
        Self { layers: sections.tuples(), weights: sections.bytes(), sums: PhantomData }
    }

    #[inline(always)]
    fn layer(&self, at: usize) -> Layer<'a> {
        let [start, inputs, outputs, panel, activation, is_finite] = self.layers[at].map(index);
        let (panels, activation) = (&self.weights[start..], Activation::ALL[activation]);
        Layer { panels, inputs, outputs, panel, activation, is_finite: is_finite != 0 }
    }

    #[inline(always)]
    pub(super) fn layers(&self) -> impl Iterator<Item = Layer<'a>> {
        (0..self.layers.len()).map(|at| self.layer(at))
    }

    #[inline(always)]
    pub(super) fn inputs(&self) -> usize {
        self.layer(0).inputs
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
            let (layer, x) = (self.layer(at), if at == 0 { x } else { outputs });
            let out = arena.filled(layer.width(), T::ZERO)?;
            layer.apply(level, &[x], out);
            outputs = &out[..layer.outputs];
        }
        Ok(List::new(outputs))
    }

    /// Whether a batch is the quicker way to score so many rows.
    #[inline]
    pub fn pays_for(&self, rows: usize) -> bool {
        rows >= FEWEST_ROWS
    }

    /// An empty batch, if that is the quicker way to score so many requests.
    #[inline]
    pub fn batch(&'a self, arena: &'a Arena, rows: usize) -> Option<NetworkBatch<'a, T>> {
        self.pays_for(rows).then(|| self.batch_on(Level::chosen(), arena, rows))?
    }

    /// An empty batch for up to so many requests, unless the arena's limit rules that out.
    #[inline]
    pub fn batch_on(
        &'a self,
        level: Level,
        arena: &'a Arena,
        rows: usize,
    ) -> Option<NetworkBatch<'a, T>> {
        let widest = self.layers().map(|layer| layer.width()).max()?.max(self.inputs());
        let rows = rows.min(ROWS);
        let lines = 2 * widest * rows.div_ceil(lanes::<T>()).clamp(1, STRIPS);
        if !fits(arena, lines * LINE + rows * size_of::<&[T]>()) {
            return None;
        }
        let zeros = &*arena.filled(self.inputs(), T::ZERO).ok()?;
        let inputs = arena.filled(rows, zeros).ok()?;
        let room = arena.filled((lines + 1) * lanes::<T>(), T::ZERO).ok()?;
        let padding = room.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>();
        let room = &mut room[padding..][..lines * lanes::<T>()];
        let used = arena.filled(widest.div_ceil(64), 0).ok()?;
        let slots = Slots::new(self.layers().last()?.outputs);
        Some(NetworkBatch { network: self, level, arena, inputs, room, used, slots })
    }

    /// The outputs for less than a line of requests, a layer at a time.
    #[inline(always)]
    fn score_few(&self, level: Level, inputs: &[&[T]], room: &mut [T], scores: &mut [T]) {
        let ((mut values, mut spare), rows) = (room.split_at_mut(room.len() / 2), inputs.len());
        let mut last = self.layer(0);
        last.apply(level, inputs, &mut values[..rows * last.width()]);
        for layer in self.layers().skip(1) {
            let mut inputs: [&[T]; LINE / 4] = [&[]; _];
            inputs.iter_mut().zip(values.chunks(last.width())).for_each(|(x, row)| *x = row);
            layer.apply(level, &inputs[..rows], &mut spare[..rows * layer.width()]);
            (values, spare, last) = (spare, values, layer);
        }
        for (scores, values) in
            scores.chunks_exact_mut(last.outputs).zip(values.chunks(last.width())).take(rows)
        {
            scores.copy_from_slice(&values[..last.outputs]);
        }
    }
}

/// Checks that each layer takes the outputs of the one before, and has weights of its own.
pub(super) fn check<T: Real>(bytes: &[u8], shape: Shape) -> Checked {
    const ASTRAY: &str = "the weights do not match the layers";
    Sections::checked(bytes, 2)?;
    let network = Network::<T>::new(bytes);
    let &[_, inputs, ..] = network.layers.first().ok_or("the network has no layers")?;
    shape.has_no_start()?;
    shape.has_inputs(index(inputs))?;
    let (mut width, mut used) = (shape.inputs, 0);
    for (at, &[start, .., activation, _]) in network.layers.iter().enumerate() {
        ensure(index(start) == used, ASTRAY)?;
        ensure(index(activation) < Activation::ALL.len(), "a layer has an unknown activation")?;
        let layer = network.layer(at);
        ensure(layer.inputs == width, "a layer does not fit the one before")?;
        (width, used) = (layer.outputs, used + layer.check::<T>()?);
    }
    ensure(used == network.weights.len(), ASTRAY)?;
    shape.has_outputs(width)
}

/// The inputs of up to [`ROWS`] requests, and the scores of those before them.
pub struct NetworkBatch<'a, T> {
    network: &'a Network<'a, T>,
    level: Level,
    arena: &'a Arena,
    inputs: &'a mut [&'a [T]],
    room: &'a mut [T],
    used: &'a mut [u64],
    slots: Slots<'a, T>,
}

impl<'a, T: Real> NetworkBatch<'a, T> {
    /// Sets the inputs of a slot that has none.
    #[inline]
    pub fn put(&mut self, slot: usize, x: &'a [T]) {
        if let Some(input) = self.inputs.get_mut(slot) {
            // Only a damaged pack can give too few.
            *input = if x.len() < input.len() { *input } else { x };
            self.slots.fill(slot);
        }
    }

    /// Scores the first `rows` slots, and empties them for the next part.
    #[inline]
    pub fn score(&mut self, rows: usize) {
        let Self { network, level, arena, inputs, room, used, slots } = self;
        let (outputs, rows) = (slots.outputs, rows.min(inputs.len()));
        let few = Some(rows % lanes::<T>()).filter(|few| 4 * few <= FEW_QUARTERS * lanes::<T>());
        let (inputs, few) = inputs[..rows].split_at(rows - few.unwrap_or(0));
        let spare = if inputs.is_empty() { 0 } else { 2 * lanes::<T>() };
        slots.score(arena, rows + spare, |scores| {
            level.run(Tiles { network, inputs, room, used, scores });
            if !few.is_empty() {
                network.score_few(*level, few, room, &mut scores[inputs.len() * outputs..]);
            }
        });
    }

    /// The outputs of a slot.
    #[inline]
    pub fn get(&self, slot: usize) -> Result<List<'a, T>, Full> {
        self.slots.get(slot)
    }
}
