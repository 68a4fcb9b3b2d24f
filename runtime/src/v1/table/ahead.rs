//! Fetches the rows of large tables while earlier requests of a batch are answered.
#![allow(unsafe_code)]

/// How many requests pass between one step of a look-up and the next.
const LEAD: usize = 24;

/// What a look-up is to fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fetch {
    /// The part of the index that says where the row is.
    Index,
    /// The row.
    Row,
}

/// Walks ahead of the request that is being answered.
pub struct Ahead<'r, I, F> {
    rest: &'r [I],
    fetch: F,
}

impl<'r, I, F: Fn(&I, Fetch)> Ahead<'r, I, F> {
    /// Starts on the first requests.
    #[inline]
    pub fn new(rows: &'r [I], fetch: F) -> Self {
        rows.iter().take(2 * LEAD).for_each(|row| fetch(row, Fetch::Index));
        rows.iter().take(LEAD).for_each(|row| fetch(row, Fetch::Row));
        Self { rest: rows.get(LEAD..).unwrap_or_default(), fetch }
    }

    /// Moves on by one request, which `answer` answers.
    #[inline(always)]
    pub fn step<T>(&mut self, answer: impl FnOnce() -> T) -> T {
        if let Some(far) = self.rest.get(LEAD) {
            (self.fetch)(far, Fetch::Index);
        }
        if let Some(near) = self.rest.split_off_first() {
            (self.fetch)(near, Fetch::Row);
        }
        answer()
    }
}

/// Asks for the start and the end of the item at `index` to be brought into the cache.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let start = items.as_ptr().wrapping_add(index).cast::<u8>();
    prefetch_byte(start);
    if !64_usize.is_multiple_of(size_of::<T>()) {
        prefetch_byte(start.wrapping_add(size_of::<T>().saturating_sub(1)));
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch_byte(byte: *const u8) {
    // SAFETY: a prefetch is a hint, which is allowed for any address.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    unsafe {
        core::arch::x86_64::_mm_prefetch(byte.cast(), core::arch::x86_64::_MM_HINT_T0);
    }
}
