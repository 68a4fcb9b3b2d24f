//! Selections of an array's values.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_buffer::bit_chunk_iterator::BitChunks;
use arrow_schema::DataType;

use super::Error;
use super::foreign::getter;
use crate::__v1::host::convert::Foreign;
use crate::__v1::host::flags::{has_null, unpack};
use crate::{Arena, Field, List};

/// In [`Pick::At`], a NULL: the value under a NULL key or struct is never looked at.
pub const SKIP: usize = usize::MAX;

/// Which values of an array are wanted. An error's position counts within it.
#[derive(Clone, Copy)]
pub enum Pick<'p> {
    Range { start: usize, len: usize },
    At(&'p [usize]),
}

impl<'p> Pick<'p> {
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Self::Range { len, .. } => len,
            Self::At(indices) => indices.len(),
        }
    }

    #[inline]
    pub fn index(self, at: usize) -> usize {
        match self {
            Self::Range { start, .. } => start + at,
            Self::At(indices) => indices[at],
        }
    }

    /// Which of the values are not NULL, or nothing if none is.
    pub fn validity<'a>(
        self,
        array: &dyn Array,
        arena: &'a Arena,
    ) -> Result<Option<&'a [bool]>, Error> {
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        let flags = match (self, nulls) {
            _ if *array.data_type() == DataType::Null => arena.filled(self.len(), false)?,
            (Self::Range { .. }, None) => return Ok(None),
            (Self::Range { start, len }, Some(nulls)) => {
                let flags = arena.filled(len.next_multiple_of(64), true)?;
                let bits = BitChunks::new(nulls.validity(), nulls.offset() + start, len);
                for (flags, word) in flags.as_chunks_mut().0.iter_mut().zip(bits.iter_padded()) {
                    unpack(word, flags);
                }
                &mut flags[..len]
            }
            (Self::At(indices), _) => {
                let flags = arena.filled(indices.len(), false)?;
                for (flag, &index) in flags.iter_mut().zip(indices) {
                    *flag = index != SKIP && nulls.is_none_or(|nulls| nulls.is_valid(index));
                }
                flags
            }
        };
        Ok(has_null(flags).then_some(flags))
    }

    /// The values that `get` gives, which is called with the index of each that is not NULL.
    #[inline]
    pub fn gather<'a, T: Field>(
        self,
        array: &dyn Array,
        arena: &'a Arena,
        mut get: impl FnMut(usize) -> Result<T, Error>,
    ) -> Result<List<'a, T>, Error> {
        let validity = self.validity(array, arena)?;
        let values = arena.filled(self.len(), T::PLACEHOLDER)?;
        for (at, value) in values.iter_mut().enumerate() {
            if validity.is_none_or(|flags| flags[at]) {
                *value = get(self.index(at)).map_err(|error| error.at(at))?;
            }
        }
        Ok(List::from_parts(values, validity))
    }

    /// The same for values that are already of the right type, which a range borrows.
    pub fn lend<'a, T: Field>(
        self,
        array: &dyn Array,
        values: &'a [T],
        arena: &'a Arena,
    ) -> Result<List<'a, T>, Error> {
        match self {
            Self::Range { start, len } => {
                Ok(List::from_parts(&values[start..][..len], self.validity(array, arena)?))
            }
            Self::At(_) => self.gather(array, arena, |index| Ok(values[index])),
        }
    }

    /// For an array of the wrong type. NULLs pass, since a frame has to guess the type of a column
    /// that holds nothing else.
    pub fn refuse<'a, T: Field>(
        self,
        array: &dyn Array,
        arena: &'a Arena,
    ) -> Result<List<'a, T>, Error> {
        self.gather(array, arena, |_| Err(Error::wrong_type(array.data_type())))
    }

    /// The same values, with NULL in place of each NaN.
    pub fn without_nan<'a>(self, array: &dyn Array, arena: &'a Arena) -> Result<Pick<'a>, Error>
    where
        'p: 'a,
    {
        // Few columns have one, and the others stay borrowed.
        if let Self::Range { start, len } = self {
            let doubles = array.as_primitive_opt::<Float64Type>().map(|it| it.values());
            let floats = array.as_primitive_opt::<Float32Type>().map(|it| it.values());
            if doubles.is_some_and(|all| !all[start..][..len].iter().any(|it| it.is_nan()))
                || floats.is_some_and(|all| !all[start..][..len].iter().any(|it| it.is_nan()))
            {
                return Ok(self);
            }
        }
        let Some(get) = getter(array) else { return Ok(self) };
        self.follow(array, arena, |index| {
            Ok(if matches!(get(index), Foreign::Float(it) if it.is_nan()) { SKIP } else { index })
        })
    }

    /// For each value, the index that `get` gives, or [`SKIP`] for NULL.
    pub fn follow<'a>(
        self,
        array: &dyn Array,
        arena: &'a Arena,
        get: impl Fn(usize) -> Result<usize, Error>,
    ) -> Result<Pick<'a>, Error> {
        let validity = self.validity(array, arena)?;
        let indices = arena.filled(self.len(), SKIP)?;
        for (at, index) in indices.iter_mut().enumerate() {
            if validity.is_none_or(|flags| flags[at]) {
                *index = get(self.index(at)).map_err(|error| error.at(at))?;
            }
        }
        Ok(Pick::At(indices))
    }
}
