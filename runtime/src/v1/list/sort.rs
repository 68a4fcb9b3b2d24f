//! Sorting, which keeps equal elements in their order.

use core::cmp::Ordering;

use super::super::order::SqlOrd;
use super::super::{Arena, Full, List};
use super::{collect, entry, gather, has_flags};

/// Up to this many numbers, each finds its place by counting those before it.
const SHORT: usize = 32;

/// `list_grade_up`: the positions, from 1, of the elements in order.
pub fn grade<'a, T: Copy + SqlOrd>(
    arena: &'a Arena,
    list: List<'_, T>,
    descending: bool,
    nulls_first: bool,
) -> Result<List<'a, i64>, Full> {
    let flip = |order: Ordering, is_flipped| if is_flipped { order.reverse() } else { order };
    let positions = collect(arena, list.len(), 1_i64..)?;
    // A stable sort would need the heap.
    positions.sort_unstable_by(|&a, &b| {
        let order = match (list.get(a as usize - 1), list.get(b as usize - 1)) {
            (Some(a), Some(b)) => flip(a.sql_cmp(&b), descending),
            (a, b) => flip(a.is_none().cmp(&b.is_none()), nulls_first),
        };
        order.then(a.cmp(&b))
    });
    Ok(List::new(positions))
}

/// `list_sort`.
pub fn sort<'a, T: Copy + SqlOrd>(
    arena: &'a Arena,
    list: List<'a, T>,
    descending: bool,
    nulls_first: bool,
) -> Result<List<'a, T>, Full> {
    if let (values, None) = list.parts()
        && values.len() <= SHORT
        && size_of::<T>() <= 8
    {
        let sorted = collect(arena, values.len(), values.iter().copied())?;
        let is_before = |a: &T, b: &T| if descending { b.sql_lt(a) } else { a.sql_lt(b) };
        // Counting has no branch to mispredict.
        for (at, value) in values.iter().enumerate() {
            let earlier = values[..at].iter().filter(|other| !is_before(value, other)).count();
            let later = values[at..].iter().filter(|other| is_before(other, value)).count();
            sorted[earlier + later] = *value;
        }
        return Ok(List::new(sorted));
    }
    let positions = grade(arena, list, descending, nulls_first)?.parts().0;
    let sorted = positions.iter().map(|&position| entry(list, position as usize - 1));
    gather(arena, list.len(), has_flags(list), sorted)
}

/// Three numbers for each distinct value that is not NULL: its first and last positions, and its count.
/// They come in the order of the values if `is_sorted`, and else of the first positions.
pub fn groups<'a, T: Copy + SqlOrd>(
    arena: &'a Arena,
    list: List<'_, T>,
    is_sorted: bool,
) -> Result<List<'a, i64>, Full> {
    let (values, mut order, mut groups) = (list.parts().0, arena.buffer(), arena.buffer());
    (0..list.len()).filter(|&at| list.get(at).is_some()).try_for_each(|at| order.try_push(at))?;
    let order = order.finish_mut()?;
    order.sort_unstable_by(|&a, &b| values[a].sql_cmp(&values[b]).then(a.cmp(&b)));
    for run in order.chunk_by(|&a, &b| values[a].sql_cmp(&values[b]).is_eq()) {
        groups.try_push([run[0], run[run.len() - 1], run.len()].map(|it| it as i64))?;
    }
    if !is_sorted {
        groups.as_mut_slice().sort_unstable();
    }
    Ok(List::new(groups.finish()?.as_flattened()))
}
