//! `approx_count_distinct`: a HyperLogLog sketch, with the estimate of Ertl (arXiv:1702.01284).

use crate::List;

/// How many of a hash's bits choose a register.
const CHOOSING: u32 = 10;
const REGISTERS: usize = 1 << CHOOSING;
const REST: usize = (u64::BITS - CHOOSING) as usize;

/// The estimate from the hashes that are not NULL.
pub fn approx_count_distinct(hashes: List<'_, u64>) -> i64 {
    let (mut registers, mut counts) = ([0_u8; REGISTERS], [0_u32; REST + 2]);
    counts[0] = REGISTERS as u32;
    for hash in hashes.iter().flatten() {
        let register = &mut registers[hash as usize % REGISTERS];
        let rank = (hash >> CHOOSING | 1 << REST).trailing_zeros() as u8 + 1;
        if rank > *register {
            counts[usize::from(std::mem::replace(register, rank))] -= 1;
            counts[usize::from(rank)] += 1;
        }
    }
    if counts[0] == REGISTERS as u32 {
        return 0;
    }
    let all = REGISTERS as f64;
    let highest = all * tau(1.0 - f64::from(counts[REST]) / all);
    let ranked =
        counts[1..=REST].iter().rfold(highest, |sum, &count| (sum + f64::from(count)) / 2.0);
    let sum = ranked + all * sigma(f64::from(counts[0]) / all);
    (std::f64::consts::LOG2_E / 2.0 * all * all / sum).round() as i64
}

/// Adds terms to `sum` until they change nothing.
fn series(mut sum: f64, mut term: impl FnMut() -> f64) -> f64 {
    loop {
        let next = sum + term();
        if next == sum {
            return sum;
        }
        sum = next;
    }
}

/// The correction for the share of registers that are empty, which is below 1.
fn sigma(mut share: f64) -> f64 {
    let mut weight = 0.5;
    series(share, move || {
        (share, weight) = (share * share, weight * 2.0);
        share * weight
    })
}

/// The correction for the share of registers that are not nearly full.
fn tau(mut share: f64) -> f64 {
    if share == 0.0 {
        return 0.0;
    }
    let mut weight = -1.0;
    let term = move || {
        (share, weight) = (share.sqrt(), weight / 2.0);
        (1.0 - share) * (1.0 - share) * weight
    };
    series(1.0 - share, term) / 3.0
}
