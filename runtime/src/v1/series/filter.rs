//! Exponential smoothing of a level, a damped trend and a season, for several settings at once.

use core::array::from_fn;

use super::season::Kind;

/// So many settings run side by side, which hides each one's wait for its last step.
pub const LANES: usize = 8;
pub type Lanes = [f64; LANES];

/// The first lane with the least value. NaN counts as the greatest.
pub fn least(values: &Lanes) -> usize {
    (1..LANES).fold(0, |best, lane| {
        if values[lane] < values[best] || values[best].is_nan() { lane } else { best }
    })
}

/// How much of an error goes into each part of the state, and how much of the trend lasts a step.
#[derive(Clone, Copy)]
pub struct Gains {
    pub level: Lanes,
    pub trend: Lanes,
    pub season: Lanes,
    pub damping: Lanes,
}

#[derive(Clone, Copy)]
pub struct State {
    pub level: Lanes,
    pub trend: Lanes,
}

impl State {
    /// Moves a step on, and gives what is expected there.
    #[inline(always)]
    pub fn advance(&mut self, gains: &Gains, kind: Kind, index: &Lanes) -> Lanes {
        self.trend = from_fn(|lane| self.trend[lane] * gains.damping[lane]);
        self.level = from_fn(|lane| self.level[lane] + self.trend[lane]);
        from_fn(|lane| kind.join(self.level[lane], index[lane]))
    }

    /// Learns from that step's errors. `inverse` is one over what was expected.
    #[inline(always)]
    pub fn correct(
        &mut self,
        gains: &Gains,
        kind: Kind,
        index: &mut Lanes,
        errors: &Lanes,
        inverse: &Lanes,
    ) {
        for lane in 0..LANES {
            let [for_level, for_index] = match kind {
                Kind::Additive => [errors[lane]; 2],
                Kind::Multiplicative => {
                    [self.level[lane], index[lane]].map(|part| part * errors[lane] * inverse[lane])
                }
            };
            self.level[lane] += gains.level[lane] * for_level;
            self.trend[lane] += gains.trend[lane] * for_level;
            index[lane] += gains.season[lane] * for_index;
        }
    }
}
