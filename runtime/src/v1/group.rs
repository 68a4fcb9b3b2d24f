//! Requests of several rows: finding them in a batch, and the loops around their query.

use core::hash::{BuildHasher, Hash};
use std::hash::RandomState;

use super::call::OUTPUT;
use super::order::{SqlOrd, normalize};
use super::{Arena, At, Buffer, Bytes, Date, Decimal, Fault, Full, Interval, List, Opt, Str, Time};
use super::{Timestamp, Trap, Uuid};

/// The site of a full arena while a batch's rows are sorted into requests.
const FINDING: &[&str; 2] = &["", "finding the requests"];

const SEVERAL: Trap = Trap::new(
    &Fault::invalid_input("the rows differ in the columns of `group`, so they are not one request"),
    &["", "run_one"],
);

/// Its keys are random, so that nobody can choose values that collide.
pub type Hasher = std::hash::DefaultHasher;

/// What tells requests apart, as PARTITION BY does: a value, or a row by its columns of `group`.
pub trait Key: Copy {
    /// Whether both belong to one request.
    fn is_same(&self, other: &Self) -> bool;

    /// Writes the same for any two that are the same, and else never one's bytes and then more.
    fn feed(&self, to: &mut Hasher);
}

macro_rules! keys {
    ($plain:expr => $([$($generics:tt)*] $ty:ty),+) => {
        $(impl<$($generics)*> Key for $ty {
            #[inline]
            fn is_same(&self, other: &Self) -> bool {
                self.sql_eq(other)
            }

            #[inline]
            fn feed(&self, to: &mut Hasher) {
                ($plain)(*self).hash(to);
            }
        })+
    };
}

keys!(core::convert::identity => [] bool, [] i8, [] i16, [] i32, [] i64, [] i128, [] u8, [] u16);
keys!(core::convert::identity => [] u32, [] u64, [] u128, [] Date, [] Time, [] Uuid);
keys!(core::convert::identity => [const P: u8, const S: u8] Decimal<P, S>, [const D: u8] Timestamp<D>);
keys!(Str::as_str => [] Str<'_>);
keys!(Bytes::as_bytes => [] Bytes<'_>);
keys!(normalize => [] Interval);
// Adding zero drops the sign of a zero.
keys!(|x: Self| (!x.is_nan()).then(|| (x + 0.0).to_bits()) => [] f32, [] f64);

impl<T: Key> Key for Option<T> {
    #[inline]
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(a), Some(b)) => a.is_same(b),
            _ => self.is_none() == other.is_none(),
        }
    }

    #[inline]
    fn feed(&self, to: &mut Hasher) {
        self.is_some().hash(to);
        self.iter().for_each(|value| value.feed(to));
    }
}

impl<T: Key> Key for Opt<T> {
    #[inline]
    fn is_same(&self, other: &Self) -> bool {
        self.get().is_same(&other.get())
    }

    #[inline]
    fn feed(&self, to: &mut Hasher) {
        self.get().feed(to);
    }
}

impl<T: Key> Key for List<'_, T> {
    fn is_same(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other.iter()).all(|(a, b)| a.is_same(&b))
    }

    fn feed(&self, to: &mut Hasher) {
        self.len().hash(to);
        self.iter().for_each(|item| item.feed(to));
    }
}

/// The row at `index`, or else the first. There is at least one.
#[inline(always)]
pub fn member<R>(rows: &[R], index: i64) -> &R {
    usize::try_from(index).ok().and_then(|index| rows.get(index)).unwrap_or_else(|| &rows[0])
}

/// Rows that belong to one request: all of them, or some that stand together.
#[derive(Clone, Copy)]
struct Span {
    /// The position of the first in the batch.
    first: usize,
    len: usize,
}

/// The requests of a batch, in the order of their first rows.
pub struct Requests<'r, R> {
    /// The rows of one request after another.
    rows: &'r [R],
    spans: &'r [Span],
}

impl<'r, R: Key> Requests<'r, R> {
    /// Finds them in linear time, with the arena held to `limit`. The rows are copied only if
    /// those of some request do not stand together.
    pub fn find(rows: &'r [R], arena: &'r Arena, limit: usize) -> Result<Self, Full> {
        let (mut runs, mut first) = (arena.slots_within(rows.len(), limit)?, 0);
        for run in rows.chunk_by(R::is_same) {
            runs.push(Span { first, len: run.len() });
            first += run.len();
        }
        let runs = &*runs.finish();
        if runs.len() <= 2 {
            return Ok(Self { rows, spans: runs });
        }

        const FREE: usize = usize::MAX;
        let table = arena.filled_within((2 * runs.len()).next_power_of_two(), FREE, limit)?;
        let spans = arena.filled_within(runs.len(), runs[0], limit)?;
        let owners = arena.filled_within(runs.len(), 0, limit)?;
        let (keys, mask, mut count) = (RandomState::new(), table.len() - 1, 0);
        for (run, owner) in runs.iter().zip(&mut *owners) {
            let (row, mut hasher) = (&rows[run.first], keys.build_hasher());
            row.feed(&mut hasher);
            let mut at = core::hash::Hasher::finish(&hasher) as usize & mask;
            while table[at] != FREE && !row.is_same(&rows[spans[table[at]].first]) {
                at = (at + 1) & mask;
            }
            if table[at] == FREE {
                (table[at], spans[count]) = (count, Span { len: 0, ..*run });
                count += 1;
            }
            *owner = table[at];
            spans[*owner].len += run.len;
        }
        let spans = &spans[..count];
        if count == runs.len() {
            return Ok(Self { rows, spans });
        }

        // The table is now where each request's next rows go.
        let mut start = 0;
        for (next, span) in table.iter_mut().zip(spans) {
            (*next, start) = (start, start + span.len);
        }
        let gathered = arena.filled_within(rows.len(), rows[0], limit)?;
        for (run, &owner) in runs.iter().zip(&*owners) {
            gathered[table[owner]..][..run.len].copy_from_slice(&rows[run.first..][..run.len]);
            table[owner] += run.len;
        }
        Ok(Self { rows: gathered, spans })
    }
}

impl<'r, R> Requests<'r, R> {
    /// Takes the first few, which have at least `rows` rows if all do.
    pub fn take_some(&mut self, rows: usize) -> Option<Self> {
        let (mut count, mut len) = (0, 0);
        while let Some(span) = self.spans.get(count).filter(|_| len < rows) {
            (count, len) = (count + 1, len + span.len);
        }
        let some =
            Self { rows: self.rows.split_off(..len)?, spans: self.spans.split_off(..count)? };
        (count > 0).then_some(some)
    }

    /// The rows of one after another.
    pub fn rows(&self) -> &'r [R] {
        self.rows
    }

    /// Where the batch had the first row of the request that is at `at` among [`Requests::rows`].
    #[cold]
    pub fn position(&self, at: usize) -> usize {
        let mut end = 0;
        let holds_it = |span: &&Span| {
            end += span.len;
            at < end
        };
        self.spans.iter().find(holds_it).map_or(0, |span| span.first)
    }

    /// The position of each one's first row in the batch, and its rows.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, &'r [R])> + use<'r, R> {
        let mut rest = self.rows;
        self.spans.iter().map(move |span| {
            let rows;
            (rows, rest) = rest.split_at(span.len);
            (span.first, rows)
        })
    }
}

/// An empty result, with room for as many rows as came in unless the arena is small.
#[inline]
fn output<O: Copy>(arena: &Arena, rows: usize) -> Result<Buffer<'_, O>, Trap> {
    let mut out = arena.buffer();
    out.reserve(rows.min(arena.limit() / 64 / size_of::<O>().max(1))).at(OUTPUT)?;
    Ok(out)
}

/// Runs a query on the rows of one request.
#[inline]
pub fn one<'a, R: Key, O: Copy>(
    rows: &[R],
    arena: &'a Arena,
    query: impl FnOnce(&[R], &mut Buffer<'a, O>) -> Result<(), Trap>,
) -> Result<&'a [O], Trap> {
    let Some((first, others)) = rows.split_first() else { return Ok(&[]) };
    if !others.iter().all(|row| row.is_same(first)) {
        return Err(SEVERAL);
    }
    let mut out = output(arena, rows.len())?;
    query(rows, &mut out)?;
    out.finish().at(OUTPUT)
}

/// Runs it on each request of a batch, and gives all their rows.
#[inline]
pub fn batch<'a, R: Key, O: Copy>(
    rows: &[R],
    arena: &'a Arena,
    mut query: impl FnMut(&[R], &mut Buffer<'a, O>) -> Result<(), Trap>,
) -> Result<&'a [O], Trap> {
    let requests = Requests::find(rows, arena, arena.limit()).at(FINDING)?;
    let mut out = output(arena, rows.len())?;
    for (first, rows) in requests.iter() {
        query(rows, &mut out).map_err(|trap| trap.in_request(first))?;
    }
    out.finish().at(OUTPUT)
}

/// Gives each request of a batch its own result.
///
/// The slice has no way to report a full arena, so finding them is not held to the arena's limit.
#[inline]
pub fn each<'a, R: Key, O: Copy>(
    rows: &[R],
    arena: &'a Arena,
    mut query: impl FnMut(&[R], &mut Buffer<'a, O>) -> Result<(), Trap>,
) -> &'a [Result<&'a [O], Trap>] {
    let requests = Requests::find(rows, arena, usize::MAX)
        .unwrap_or_else(|Full| std::alloc::handle_alloc_error(std::alloc::Layout::new::<R>()));
    let mut results = arena.slots_past_limit(requests.spans.len());
    for (first, rows) in requests.iter() {
        let result = super::call::many(arena, |out| query(rows, out));
        results.push(result.map_err(|trap| trap.in_request(first)));
    }
    results.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A key, and the row's position.
    #[derive(Clone, Copy)]
    struct Row<T>(T, usize);

    impl<T: Key> Key for Row<T> {
        fn is_same(&self, other: &Self) -> bool {
            self.0.is_same(&other.0)
        }

        fn feed(&self, to: &mut Hasher) {
            self.0.feed(to);
        }
    }

    fn rows<T>(keys: impl IntoIterator<Item = T>) -> Vec<Row<T>> {
        keys.into_iter().zip(0..).map(|(key, at)| Row(key, at)).collect()
    }

    fn requests<T: Key>(keys: impl IntoIterator<Item = T>) -> Vec<Vec<usize>> {
        let (rows, arena) = (rows(keys), Arena::new());
        let positions = |(first, rows): (usize, &[Row<T>])| {
            assert_eq!(first, rows[0].1);
            rows.iter().map(|row| row.1).collect()
        };
        Requests::find(&rows, &arena, usize::MAX).unwrap().iter().map(positions).collect()
    }

    #[test]
    fn any_order_of_rows_gives_the_requests_by_their_first_rows() {
        for len in 0..=6 {
            for number in 0..4_u32.pow(len) {
                let keys: Vec<u32> = (0..len).map(|at| number >> (2 * at) & 3).collect();
                let of = |key| (0..keys.len()).filter(|&at| keys[at] == key).collect::<Vec<_>>();
                let mut expected: Vec<_> = (0..4).map(of).filter(|it| !it.is_empty()).collect();
                expected.sort();
                assert_eq!(requests(keys.clone()), expected);
            }
        }
    }

    #[test]
    fn values_are_the_same_as_in_a_partition() {
        let pairs = [[0, 3], [1, 4], [2, 5]];
        let floats = [Some(0.0), Some(f64::NAN), None, Some(-0.0), Some(-f64::NAN), None];
        assert_eq!(requests(floats), pairs);
        let nulls = [(false, 1), (true, 1), (true, 2), (false, 2), (true, 1), (true, 2)];
        assert_eq!(requests(nulls.map(|(valid, value)| Opt::from_parts(valid, value))), pairs);
        let spans =
            [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 30, 0), (0, 0, 86_400_000_000), (0, 0, 1)];
        assert_eq!(requests(spans.map(|(a, b, c)| Interval::new(a, b, c))), pairs);
        let lists: [&[f32]; 6] = [&[], &[0.0], &[0.0, 1.0], &[], &[-0.0], &[-0.0, 1.0]];
        assert_eq!(requests(lists.map(List::new)), pairs);
    }

    #[test]
    fn rows_that_stand_together_are_not_copied() {
        let (rows, arena) = (rows([5, 5, 3, 9, 9, 1]), Arena::new());
        let found = Requests::find(&rows, &arena, usize::MAX).unwrap();
        assert!(core::ptr::eq(found.rows, &rows[..]));
    }

    #[test]
    fn a_trap_has_the_position_of_its_first_row() {
        let (rows, arena) = (rows([5, 5, 3, 5, 9, 3]), Arena::new());
        let query = |rows: &[Row<i32>], out: &mut Buffer<usize>| {
            out.push(rows.len());
            if rows[0].0 == 9 { Err(super::super::call::NO_ROW) } else { Ok(()) }
        };
        assert_eq!(batch(&rows, &arena, query).unwrap_err().request(), 4);
        let results = each(&rows, &arena, query).iter().map(|it| it.map_err(|trap| trap.request()));
        assert_eq!(Vec::from_iter(results), [Ok(&[3][..]), Ok(&[2]), Err(4)]);
        assert_eq!(one(&rows[..2], &arena, query), Ok(&[2][..]));
        assert_eq!(one(&rows[..0], &arena, query), Ok(&[][..]));
        assert_eq!(one(&rows[..4], &arena, query), Err(SEVERAL));
    }

    #[test]
    fn a_full_arena_is_a_trap_of_a_batch_and_of_each_request() {
        let (rows, arena) = (rows([1, 2, 1, 2]), Arena::with_limit(0));
        let query = |_: &[Row<i32>], out: &mut Buffer<[u8; 4096]>| out.reserve(1).at(OUTPUT);
        assert!(batch(&rows, &arena, query).unwrap_err().kind().is_limit());
        assert!(matches!(each(&rows, &arena, query), [Err(_), Err(_)]));
    }
}
