//! A table's points, in the blocks that are measured together.

use specgen_ir::weights::{Measure, Nearest, Real};
use specgen_runtime::__v1::model::{BLOCK, MAGNITUDES, PRODUCTS, SQUARES};

use super::{Laid, Section, join};

/// Within these lengths, the squares and products of a cosine stay normal numbers in `f32`.
const LENGTHS: std::ops::RangeInclusive<f64> = 1e-8..=1e8;
/// The same for the coordinates of the other measures, scaled or not.
const MOST: f64 = 1e15;

fn length(point: &[f64]) -> f64 {
    point.iter().map(|x| x * x).sum::<f64>().sqrt()
}

pub fn nearest(Nearest { measure, k, scales, most, points }: &Nearest) -> Laid {
    let (dimensions, is_cosine) = (scales.len(), *measure == Measure::Cosines);
    let is_distance = matches!(measure, Measure::Squares | Measure::Magnitudes);
    let widest = scales.iter().fold(1.0, |widest, scale| scale.abs().max(widest));
    let most = most.min(if is_cosine {
        LENGTHS.end() / (dimensions as f64).sqrt()
    } else {
        MOST / widest
    });
    let is_tame = |point: &&[f64]| {
        point.iter().all(|x| x.abs() <= most) && (!is_cosine || LENGTHS.contains(&length(point)))
    };
    let points: Vec<Option<&[f64]>> =
        points.iter().map(|point| point.as_deref().filter(is_tame)).collect();

    // Measured from the median, a distance loses little to `f32` even where the values are large.
    let median = |axis: usize| {
        let mut all: Vec<f64> = points.iter().flatten().map(|point| point[axis]).collect();
        let middle = all.len() / 2;
        if is_distance && middle > 0 {
            *all.select_nth_unstable_by(middle, f64::total_cmp).1
        } else {
            0.0
        }
    };
    let centres: Vec<f64> = (0..dimensions).map(median).collect();
    let [mut facts, mut axes, mut blocks] = <[Section; 3]>::default();
    let mut floor = widest * 1e-18 * dimensions as f64;
    for (&centre, &scale) in centres.iter().zip(scales) {
        axes.numbers(Real::F64, &[centre, scale], 0);
        // A BIGINT or a DECIMAL was rounded before the centre was taken from it.
        floor += (centre * scale).abs() * 16.0 * f64::EPSILON;
    }
    let mut longest = 0_f64;
    for block in points.chunks(BLOCK) {
        let lengths: Vec<f64> = block.iter().map(|point| point.map_or(0.0, length)).collect();
        longest = if is_cosine { 1.0 } else { lengths.iter().copied().fold(longest, f64::max) };
        for axis in 0..dimensions {
            let coordinate = |row: usize| match block.get(row).copied().flatten() {
                None => f64::NAN,
                Some(point) if is_distance => (point[axis] - centres[axis]) * scales[axis],
                Some(point) => point[axis] / if is_cosine { lengths[row] } else { 1.0 },
            };
            blocks.numbers(Real::F32, &std::array::from_fn::<_, BLOCK, _>(coordinate), 0);
        }
    }
    let least = if is_cosine { *LENGTHS.start() } else { 0.0 };
    facts.numbers(Real::F64, &[*k as f64, points.len() as f64, most, least, longest, floor], 0);
    let size = match measure {
        Measure::Squares => SQUARES,
        Measure::Magnitudes => MAGNITUDES,
        Measure::Products | Measure::Cosines => PRODUCTS,
    };
    let summary = format!("The nearest {k} of {} points in {dimensions} dimensions", points.len());
    Laid { bytes: join([facts, axes, blocks]), size, summary, has_batches: false }
}
