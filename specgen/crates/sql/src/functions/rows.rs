//! Rows that are held as a list for each column: loops over them, their orders, and searches.
//! The runtime's `window` module says what an order is.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{AnyList, Builder, Cmp, Exit, Lane, Turns, Var, kernel};
use specgen_runtime::__v1::Full;
use specgen_runtime::List;

use super::operand::Operand;

/// An order, frames, or a number for each row.
pub type Ints<'a> = List<'a, i64>;

/// Which rows count.
pub type Mask<'a> = List<'a, bool>;

/// A list to sort by, whether its order is descending, and whether NULL comes first.
pub type Sorter = (Var, bool, bool);

/// Folds over the numbers from `start` up to `end`.
pub fn fold_range(
    b: &mut Builder,
    [start, end]: [Var; 2],
    init: &[Var],
    step: impl FnOnce(&mut Builder, Var, &[Var]) -> Result<Vec<Var>>,
) -> Result<Vec<Var>> {
    b.repeat(Turns::Range { start, end }, init, false, |b, items, state| {
        step(b, items[0], state).map(Exit::Yield)
    })
}

/// The list of what `value` gives for each number below `count`.
pub fn tabulate(
    b: &mut Builder,
    count: Var,
    ty: &Type,
    value: impl FnOnce(&mut Builder, Var) -> Result<Lane>,
) -> Result<Var> {
    let (buffer, zero) = (b.buffer(ty, count), b.literal(0_i64));
    fold_range(b, [zero, count], &[], |b, at, _| {
        let value = value(b, at)?;
        b.append(buffer, value);
        Ok(Vec::new())
    })?;
    Ok(b.finish(buffer))
}

/// The two numbers of the pair at a position of a list.
pub fn pair_at(b: &mut Builder, list: Var, at: Var) -> [Var; 2] {
    let pair = b.element(list, at).value;
    [kernel!(window::high(i64) -> i64), kernel!(window::low(i64) -> i64)]
        .map(|half| b.call(half, &[pair]).value)
}

pub fn row_at(b: &mut Builder, order: Var, place: Var) -> Var {
    pair_at(b, order, place)[1]
}

/// Folds over the rows at some places of an order.
pub fn fold_rows(
    b: &mut Builder,
    order: Var,
    places: [Var; 2],
    init: &[Var],
    step: impl FnOnce(&mut Builder, Var, &[Var]) -> Result<Vec<Var>>,
) -> Result<Vec<Var>> {
    fold_range(b, places, init, |b, place, state| {
        let row = row_at(b, order, place);
        step(b, row, state)
    })
}

pub fn unsorted(b: &mut Builder, count: Var) -> Var {
    b.call(kernel!(window::unsorted(arena, i64) -> Result<Ints, Full>), &[count]).value
}

/// `order` with its ties sorted by each key in turn. The builder shares what two orders begin with.
pub fn refined(b: &mut Builder, order: Var, keys: &[Sorter]) -> Var {
    let refine = kernel!(window::refine(arena, Ints, AnyList, bool, bool) -> Result<Ints, Full>);
    keys.iter().fold(order, |order, &(list, is_descending, nulls_first)| {
        let args = [order, list, b.literal(is_descending), b.literal(nulls_first)];
        b.call(refine, &args).value
    })
}

/// The same for a reader of only the first `most` rows of each partition, and their peers.
pub fn best(b: &mut Builder, partitions: Var, keys: &[Sorter], most: i64) -> Var {
    let refine = kernel!(window::refine_best(arena, Ints, Ints, AnyList, bool, bool, i64) -> Result<Ints, Full>);
    keys.iter().fold(partitions, |order, &(list, is_descending, nulls_first)| {
        let [is_descending, nulls_first] = [is_descending, nulls_first].map(|flag| b.literal(flag));
        let args = [partitions, order, list, is_descending, nulls_first, b.literal(most)];
        b.call(refine, &args).value
    })
}

/// The start and the end of each run of an order, perhaps in the order of their first rows.
pub fn runs(b: &mut Builder, order: Var, by_arrival: bool) -> Var {
    let args = [order, b.literal(by_arrival)];
    b.call(kernel!(window::runs(arena, Ints, bool) -> Result<Ints, Full>), &args).value
}

/// The first number below `end` that `is_before` does not hold for, or else `end`. It must hold
/// for all those before that one.
pub fn search(
    b: &mut Builder,
    end: Var,
    is_before: impl FnOnce(&mut Builder, Var) -> Result<Var>,
) -> Result<Var> {
    let (zero, bits) = (b.literal(0_i64), b.literal(i64::from(i32::BITS)));
    let turns = Turns::Range { start: zero, end: bits };
    let state = b.repeat(turns, &[Var::FALSE, zero, end], true, |b, _, state| {
        let (low, high) = (state[1], state[2]);
        let halve = |b: &mut Builder| {
            let middle = low.plus(b, high).over(b, 2_i64);
            let (is_before, next) = (is_before(b, middle)?, middle.plus(b, 1_i64));
            Ok(vec![Var::FALSE, b.select(is_before, next, low), b.select(is_before, high, middle)])
        };
        let is_open = low.is(b, Cmp::Lt, high);
        b.branch(is_open, halve, |_| Ok(vec![Var::TRUE, low, high])).map(Exit::Yield)
    })?;
    Ok(state[1])
}

/// Whether one row's keys sort before another's, or if `or_ties`, no later. Each key comes with the
/// two values, whether its order is descending, and whether NULL comes first.
pub fn sorts_before(b: &mut Builder, keys: &[([Lane; 2], bool, bool)], or_ties: bool) -> Var {
    let tie = b.literal(or_ties);
    keys.iter().rev().fold(tie, |later, &([x, y], is_descending, nulls_first)| {
        let is_less = b.compare(if is_descending { Cmp::Gt } else { Cmp::Lt }, x.value, y.value);
        let is_equal = b.compare(Cmp::Eq, x.value, y.value);
        let of_values = b.select(is_equal, later, is_less);
        let [before_value, before_null] = [nulls_first, !nulls_first].map(|flag| b.literal(flag));
        let of_value = b.select(y.valid, of_values, before_null);
        let of_null = b.select(y.valid, before_value, later);
        b.select(x.valid, of_value, of_null)
    })
}
