//! Variance, correlation, regression and the higher moments.

use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Prim, Ty, Var};
use specgen_runtime::__v1::Cause;

use super::Fold;
use crate::functions::kernel;
use crate::functions::operand::Operand;

/// Gives the result from the count, as a DOUBLE, and the state.
type Finish = fn(&mut Builder, Var, &[Var]) -> Lane;

/// The state of one variable is its running mean, its spread and its sum. That of two is the
/// state of `y`, that of `x`, and their joint spread.
const SPREAD: usize = 1;
const SUM: usize = 2;
const X: usize = 3;
const JOINT: usize = 6;

pub(super) fn fold(name: &str) -> Option<Fold> {
    let single: Option<Finish> = match name {
        "var_pop" => Some(|b, n, s| var_pop(b, n, s[SPREAD])),
        "var_samp" | "variance" => Some(|b, n, s| var_samp(b, n, s[SPREAD])),
        "stddev_pop" => Some(|b, n, s| root(b, |b| var_pop(b, n, s[SPREAD]))),
        "stddev_samp" | "stddev" => Some(|b, n, s| root(b, |b| var_samp(b, n, s[SPREAD]))),
        "sem" => Some(|b, n, s| b.call(kernel!(aggregate::sem(f64, f64) -> f64), &[n, s[SPREAD]])),
        _ => None,
    };
    if let Some(finish) = single {
        return Some(statistic(
            X,
            |b, n, state, args| welford(b, n, state, args[0]).into(),
            |b, counts, states| merge_welford(b, counts, states).into(),
            finish,
        ));
    }
    Some(match name {
        "skewness" => statistic(3, central, merge_central, |b, n, s| {
            let skewness =
                kernel!(aggregate::skewness(f64, f64, f64) -> Result<Option<f64>, Cause>);
            b.call(skewness, &[n, s[1], s[2]])
        }),
        "kurtosis" => statistic(4, central, merge_central, |b, n, s| kurtosis(b, n, s, Var::TRUE)),
        "kurtosis_pop" => {
            statistic(4, central, merge_central, |b, n, s| kurtosis(b, n, s, Var::FALSE))
        }
        _ => statistic(JOINT + 1, joint, merge_joint, of_pairs(name)?),
    })
}

fn of_pairs(name: &str) -> Option<Finish> {
    Some(match name {
        "covar_pop" => |b, n, s| per(b, n, s[JOINT]),
        "covar_samp" => |b, n, s| var_samp(b, n, s[JOINT]),
        "corr" => |b, n, s| {
            let corr = kernel!(aggregate::corr(f64, f64, f64, f64) -> f64);
            b.call(corr, &[n, s[JOINT], s[SPREAD], s[X + SPREAD]])
        },
        "regr_r2" => |b, n, s| {
            let r2 = kernel!(aggregate::regr_r2(f64, f64, f64, f64) -> Option<f64>);
            b.call(r2, &[n, s[JOINT], s[SPREAD], s[X + SPREAD]])
        },
        "regr_avgy" => |b, n, s| per(b, n, s[SUM]),
        "regr_avgx" => |b, n, s| per(b, n, s[X + SUM]),
        "regr_syy" => |b, n, s| times(b, n, |b| var_pop(b, n, s[SPREAD])),
        "regr_sxx" => |b, n, s| times(b, n, |b| var_pop(b, n, s[X + SPREAD])),
        "regr_sxy" => |b, n, s| times(b, n, |b| per(b, n, s[JOINT])),
        "regr_slope" => slope,
        "regr_intercept" => |b, n, s| {
            let intercept = kernel!(aggregate::regr_intercept(f64, f64, f64, f64) -> Option<f64>);
            let args = [n, slope(b, n, s).value, s[SUM], s[X + SUM]];
            b.call(intercept, &args)
        },
        _ => return None,
    })
}

/// Joins the states of two runs of rows, given their counts.
type Merge = fn(&mut Builder, [Var; 2], [&[Var]; 2]) -> Vec<Var>;

/// A fold with `size` DOUBLEs of state. `step` gets the count with the new row, as a DOUBLE.
fn statistic(
    size: usize,
    step: fn(&mut Builder, Var, &[Var], &[Var]) -> Vec<Var>,
    merge: Merge,
    finish: Finish,
) -> Fold {
    let merge = move |b: &mut Builder, counts: [Var; 2], states: [&[Var]; 2]| {
        let counts = counts.map(|count| b.convert(count, Ty::F64));
        Ok(merge(b, counts, states))
    };
    let step = move |b: &mut Builder, count, state: &[Var], args: &[Lane]| {
        let one = b.literal(1_i64);
        let count = b.arithmetic(Prim::Add, &[count, one]);
        let count = b.convert(count, Ty::F64);
        Ok(step(b, count, state, &args.iter().map(|arg| arg.value).collect::<Vec<_>>()))
    };
    Fold::new(&Type::Double, &vec![Ty::F64; size], step, merge, move |b, count, state| {
        let count = b.convert(count, Ty::F64);
        Ok(finish(b, count, state))
    })
}

fn welford(b: &mut Builder, count: Var, state: &[Var], value: Var) -> [Var; 3] {
    let deviation = value.minus(b, state[0]);
    let mean = deviation.over(b, count).plus(b, state[0]);
    let spread = value.minus(b, mean).times(b, deviation).plus(b, state[SPREAD]);
    [mean, spread, state[SUM].plus(b, value)]
}

fn joint(b: &mut Builder, count: Var, state: &[Var], args: &[Var]) -> Vec<Var> {
    let (y, x) = (welford(b, count, state, args[0]), welford(b, count, &state[X..], args[1]));
    let args = [state[JOINT], args[1].minus(b, state[X]), args[0].minus(b, y[0])];
    let joint = b.call(kernel!(aggregate::joint_spread(f64, f64, f64) -> f64), &args).value;
    [&y[..], &x, &[joint]].concat()
}

/// The state is the mean, and then the sum of each power of the deviations, from the second.
fn central(b: &mut Builder, count: Var, state: &[Var], args: &[Var]) -> Vec<Var> {
    let deviation = args[0].minus(b, state[0]);
    let moments = [
        kernel!(aggregate::second_moment(f64, f64) -> f64),
        kernel!(aggregate::third_moment(f64, f64, f64) -> f64),
        kernel!(aggregate::fourth_moment(f64, f64, f64, f64) -> f64),
    ];
    let mut next = vec![deviation.over(b, count).plus(b, state[0])];
    for (at, moment) in (1..state.len()).zip(moments) {
        let added = b.call(moment, &[&[count, deviation], &state[1..at]].concat());
        next.push(state[at].plus(b, added.value));
    }
    next
}

/// What two runs' spreads lack of the whole's, if their means are these two gaps apart.
fn between(b: &mut Builder, [m, n]: [Var; 2], gaps: [Var; 2]) -> Var {
    let all = m.plus(b, n);
    gaps[0].times(b, gaps[1]).times(b, m).times(b, n).over(b, all)
}

/// The gap between two runs' means, the mean of both, and their spread.
fn merge_spread(b: &mut Builder, [m, n]: [Var; 2], [first, second]: [&[Var]; 2]) -> [Var; 3] {
    let (gap, all) = (second[0].minus(b, first[0]), m.plus(b, n));
    let mean = gap.times(b, n).over(b, all).plus(b, first[0]);
    let spread = between(b, [m, n], [gap, gap]).plus(b, first[SPREAD]).plus(b, second[SPREAD]);
    [gap, mean, spread]
}

fn merge_welford(b: &mut Builder, counts: [Var; 2], states: [&[Var]; 2]) -> [Var; 3] {
    let [_, mean, spread] = merge_spread(b, counts, states);
    [mean, spread, states[0][SUM].plus(b, states[1][SUM])]
}

fn merge_joint(b: &mut Builder, counts: [Var; 2], [first, second]: [&[Var]; 2]) -> Vec<Var> {
    let [y, x] = [0, X].map(|at| merge_welford(b, counts, [&first[at..], &second[at..]]));
    let gaps = [0, X].map(|at| second[at].minus(b, first[at]));
    let joint = between(b, counts, gaps).plus(b, first[JOINT]).plus(b, second[JOINT]);
    [&y[..], &x, &[joint]].concat()
}

/// Moves each run's sums of powers to the common mean, by the binomial theorem, and adds them.
fn merge_central(b: &mut Builder, counts: [Var; 2], states: [&[Var]; 2]) -> Vec<Var> {
    let [_, mean, spread] = merge_spread(b, counts, states);
    let moved = [0, 1].map(|at| {
        let (s, n, d) = (states[at], counts[at], states[at][0].minus(b, mean));
        let n_d2 = n.times(b, d).times(b, d);
        let third = s[1].times(b, 3.0).plus(b, n_d2).times(b, d).plus(b, s[2]);
        let fourth = s.get(3).map(|&fourth| {
            let odd = s[2].times(b, 4.0);
            s[1].times(b, 6.0).plus(b, n_d2).times(b, d).plus(b, odd).times(b, d).plus(b, fourth)
        });
        Vec::from_iter([third].into_iter().chain(fourth))
    });
    let higher = moved[0].iter().zip(&moved[1]).map(|(first, &second)| first.plus(b, second));
    [mean, spread].into_iter().chain(higher).collect()
}

fn per(b: &mut Builder, count: Var, total: Var) -> Lane {
    b.arithmetic(Prim::Div, &[total, count]).into()
}

fn times(b: &mut Builder, count: Var, each: impl FnOnce(&mut Builder) -> Lane) -> Lane {
    let each = each(b).value;
    b.arithmetic(Prim::Mul, &[count, each]).into()
}

fn root(b: &mut Builder, square: impl FnOnce(&mut Builder) -> Lane) -> Lane {
    let square = square(b);
    Lane { value: b.call(kernel!(number::sqrt(f64) -> f64), &[square.value]).value, ..square }
}

fn var_pop(b: &mut Builder, count: Var, spread: Var) -> Lane {
    b.call(kernel!(aggregate::var_pop(f64, f64) -> f64), &[count, spread])
}

fn var_samp(b: &mut Builder, count: Var, spread: Var) -> Lane {
    b.call(kernel!(aggregate::var_samp(f64, f64) -> Option<f64>), &[count, spread])
}

fn slope(b: &mut Builder, count: Var, state: &[Var]) -> Lane {
    let slope = kernel!(aggregate::regr_slope(f64, f64, f64) -> f64);
    b.call(slope, &[count, state[JOINT], state[X + SPREAD]])
}

fn kurtosis(b: &mut Builder, count: Var, state: &[Var], is_sample: Var) -> Lane {
    let kurtosis = kernel!(aggregate::kurtosis(f64, f64, f64, bool) -> Result<Option<f64>, Cause>);
    b.call(kurtosis, &[count, state[1], state[3], is_sample])
}
