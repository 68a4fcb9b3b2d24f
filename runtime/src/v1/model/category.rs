//! From a category to its code. Each function gives NaN for one that is not among its keys.

use crate::__v1::{List, Str};

#[inline(always)]
fn find(words: List<'_, Str<'_>>, text: &str) -> Option<usize> {
    let order =
        |word: &Str<'_>| word.len().cmp(&text.len()).then_with(|| word.bytes().cmp(text.bytes()));
    words.parts().0.binary_search_by(order).ok()
}

#[inline(always)]
fn code(codes: List<'_, f64>, at: Option<usize>) -> f64 {
    at.and_then(|at| codes.parts().0.get(at).copied()).unwrap_or(f64::NAN)
}

/// The position of `text` among `words`, which are sorted by length, then by bytes.
#[inline]
pub fn position(words: List<'_, Str<'_>>, text: &str) -> f64 {
    find(words, text).map_or(f64::NAN, |at| at as f64)
}

/// The code at that position.
#[inline]
pub fn of_text(words: List<'_, Str<'_>>, codes: List<'_, f64>, text: &str) -> f64 {
    code(codes, find(words, text))
}

/// The code at the position of `x` among sorted `keys`.
#[inline]
pub fn of_number<T: Copy + PartialOrd>(keys: List<'_, T>, codes: List<'_, f64>, x: T) -> f64 {
    let keys = keys.parts().0;
    let at = keys.partition_point(|&key| key < x);
    code(codes, (keys.get(at) == Some(&x)).then_some(at))
}

/// The number that CatBoost knows a category by: the low half of its hash, with a sign.
#[inline]
pub fn hashed(text: &str) -> f64 {
    (super::city::hash(text.as_bytes()) as i32).into()
}
