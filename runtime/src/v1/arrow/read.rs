//! From Arrow's arrays to the fields of rows. Text, and lists of numbers, are borrowed.

#[cfg(feature = "dynamic")]
mod any;

use core::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait, types};
use arrow_schema::Fields;

use super::foreign::getter;
use super::pick::Pick;
use super::{Error, Record};
use crate::__v1::host::convert::{Convert, Foreign};
use crate::__v1::host::{Column, Reading, Slot, Split, Type};
use crate::__v1::text::word;
use crate::{Arena, Bytes, Date, Decimal, Field, Interval, List, Str, Time, Timestamp, Uuid};

type Extents<'a> = Box<dyn Fn(usize) -> Range<usize> + 'a>;

/// An array, and what is wanted of it.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    array: &'a dyn Array,
    pick: Pick<'a>,
    ty: &'static Type,
    reading: Reading,
    arena: &'a Arena,
}

/// A type that an Arrow array can give.
pub trait Read<'a>: Field + 'a {
    /// The array is no dictionary, and has no runs.
    fn read(part: Part<'a>) -> Result<List<'a, Self>, Error>;
}

impl<'a> Part<'a> {
    fn values<T: Read<'a>>(self) -> Result<List<'a, T>, Error> {
        let mut part = self.decoded()?;
        if part.array.data_type().is_floating() && (part.reading.is_pandas || !part.ty.is_float()) {
            part.pick = part.pick.without_nan(part.array, part.arena)?;
        }
        T::read(part)
    }

    /// Goes from a dictionary, or from runs, to their values.
    fn decoded(self) -> Result<Self, Error> {
        macro_rules! runs {
            ($($ends:ident),+) => {$(
                if let Some(runs) = self.array.as_run_opt::<types::$ends>() {
                    let array = &**runs.values();
                    let run = |index| Some(runs.get_physical_index(index)).filter(|&run| run < array.len());
                    let beyond = || Error::bad_value("the value lies beyond the last run");
                    let pick = self.pick.follow(runs, self.arena, |index| run(index).ok_or_else(beyond))?;
                    return Self { array, pick, ..self }.decoded();
                }
            )+};
        }
        runs!(Int16Type, Int32Type, Int64Type);
        let Some(dictionary) = self.array.as_any_dictionary_opt() else { return Ok(self) };
        let (keys, array) = (dictionary.keys(), &**dictionary.values());
        let (key, len) = (getter(keys), array.len() as i128);
        let pick = self.pick.follow(keys, self.arena, |index| {
            match key.as_ref().map(|key| key(index)) {
                Some(Foreign::Int(key)) if (0..len).contains(&key) => Ok(key as usize),
                _ => Err(Error::bad_value("the key is not in the dictionary")),
            }
        })?;
        Self { array, pick, ..self }.decoded()
    }

    #[inline]
    fn gather<T: Field>(
        self,
        get: impl FnMut(usize) -> Result<T, Error>,
    ) -> Result<List<'a, T>, Error> {
        self.pick.gather(self.array, self.arena, get)
    }

    fn refuse<T: Field>(self) -> Result<List<'a, T>, Error> {
        self.pick.refuse(self.array, self.arena)
    }

    #[inline]
    fn convert<T: Convert>(self, get: impl Fn(usize) -> Foreign) -> Result<List<'a, T>, Error> {
        let is_zoned = self.ty.is_zoned();
        self.gather(|index| {
            T::convert(get(index), is_zoned).map_err(|misfit| misfit.error(self.array.data_type()))
        })
    }

    fn convert_any<T: Convert>(self) -> Result<List<'a, T>, Error> {
        let Some(get) = getter(self.array) else { return self.refuse() };
        self.convert(|index| self.reading.settle(get(index), self.ty))
    }

    /// The bytes of each value of a binary or text array.
    fn bytes(self) -> Result<List<'a, &'a [u8]>, Error> {
        macro_rules! each {
            ($($array:expr),+) => {$(
                if let Some(array) = $array {
                    return self.gather(|index| Ok(AsRef::<[u8]>::as_ref(array.value(index))));
                }
            )+};
        }
        let array = self.array;
        each!(
            array.as_string_view_opt(),
            array.as_string_opt::<i32>(),
            array.as_string_opt::<i64>()
        );
        each!(
            array.as_binary_view_opt(),
            array.as_binary_opt::<i32>(),
            array.as_binary_opt::<i64>()
        );
        each!(array.as_fixed_size_binary_opt());
        self.refuse()
    }

    /// An array that came through the C interface is unchecked, so its text is checked here.
    fn text(self) -> Result<List<'a, Str<'a>>, Error> {
        let quick = (self.array.as_string_opt::<i32>().and_then(|array| self.text_run(array)))
            .or_else(|| self.text_run(self.array.as_string_opt::<i64>()?));
        match quick {
            Some(text) => Ok(text),
            None if !self.array.data_type().is_string() => self.refuse(),
            None => self.map(self.bytes()?, |bytes| {
                word::text(bytes)
                    .map(Str::new)
                    .ok_or_else(|| Error::bad_value("the text is not UTF-8"))
            }),
        }
    }

    /// Values that lie one after the other are checked as one text.
    fn text_run<O: OffsetSizeTrait>(
        self,
        array: &'a GenericStringArray<O>,
    ) -> Option<List<'a, Str<'a>>> {
        let Pick::Range { start, len } = self.pick else { return None };
        let offsets = &array.value_offsets()[start..=start + len];
        let first = offsets[0].as_usize();
        let bytes = array.value_data().get(first..offsets[len].as_usize())?;
        let ranges = (offsets.iter().zip(&offsets[1..])).map(|(start, end)| {
            start.as_usize().wrapping_sub(first)..end.as_usize().wrapping_sub(first)
        });
        let slots = self.arena.slots(len).ok()?;
        let values = match word::ascii_parts(bytes) {
            Some(part) => slots.try_fill(ranges.map(|range| part(range).map(Str::new))),
            None => {
                let text = str::from_utf8(bytes).ok()?;
                slots.try_fill(ranges.map(|range| text.get(range).map(Str::new)))
            }
        }?;
        Some(List::from_parts(values, self.pick.validity(array, self.arena).ok()?))
    }

    fn map<T: Field, U: Field>(
        self,
        list: List<'a, T>,
        change: impl Fn(T) -> Result<U, Error>,
    ) -> Result<List<'a, U>, Error> {
        let values = self.arena.filled(list.len(), U::PLACEHOLDER)?;
        for (at, (slot, value)) in values.iter_mut().zip(list.iter()).enumerate() {
            if let Some(value) = value {
                *slot = change(value).map_err(|error| error.at(at))?;
            }
        }
        Ok(List::from_parts(values, list.parts().1))
    }

    /// Gives `read` the fields of the structs, and which of those are not NULL.
    fn with_fields<T: Field>(
        self,
        read: impl FnOnce(&Source<'a, '_>, Option<&'a [bool]>) -> Result<List<'a, T>, Error>,
    ) -> Result<List<'a, T>, Error> {
        let Self { array, pick, ty, reading, arena } = self;
        let Some(array) = array.as_struct_opt() else { return self.refuse() };
        let columns = ty.fields();
        let arrays = &match ty {
            Type::Tuple(_) if array.num_columns() != columns.len() => return self.refuse(),
            Type::Tuple(_) => array.columns().iter().map(|array| &**array).collect(),
            _ => match_names(columns, array.fields(), array.columns())?,
        };
        let validity = pick.validity(array, arena)?;
        let pick = if validity.is_some() { pick.follow(array, arena, Ok)? } else { pick };
        read(&Source { arrays, columns, pick, split: reading.split, arena }, validity)
    }

    /// The elements of all the lists, and which of them the list at an index has.
    fn elements(self) -> Option<(&'a dyn Array, Extents<'a>)> {
        macro_rules! each {
            ($array:expr, |$lists:ident, $index:ident| $start:expr, $len:expr) => {
                if let Some($lists) = $array {
                    let range =
                        move |$index: usize| $start as usize..$start as usize + $len as usize;
                    return Some((&**$lists.values(), Box::new(range)));
                }
            };
        }
        let array = self.array;
        each!(array.as_list_opt::<i32>(), |it, at| it.value_offsets()[at], it.value_length(at));
        each!(array.as_list_opt::<i64>(), |it, at| it.value_offsets()[at], it.value_length(at));
        each!(array.as_list_view_opt::<i32>(), |it, at| it.value_offset(at), it.value_size(at));
        each!(array.as_list_view_opt::<i64>(), |it, at| it.value_offset(at), it.value_size(at));
        let maps = array.as_map_opt().filter(|_| matches!(self.ty, Type::Map(_)));
        if let Some(maps) = maps {
            let offsets = maps.value_offsets();
            return Some((
                maps.entries(),
                Box::new(|at| offsets[at] as usize..offsets[at + 1] as usize),
            ));
        }
        let lists = array.as_fixed_size_list_opt()?;
        let size = lists.value_length() as usize;
        Some((&**lists.values(), Box::new(move |index| index * size..(index + 1) * size)))
    }
}

macro_rules! numbers {
    ($($ty:ty: $arrow:ident),+) => {$(
        impl<'a> Read<'a> for $ty {
            fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
                if let Some(array) = part.array.as_primitive_opt::<types::$arrow>() {
                    return part.pick.lend(array, array.values(), part.arena);
                }
                // What most frames make of any integer.
                match part.array.as_primitive_opt::<types::Int64Type>() {
                    Some(array) => part.convert(|index| Foreign::Int(array.value(index).into())),
                    None => part.convert_any(),
                }
            }
        }
    )+};
}

numbers!(i8: Int8Type, i16: Int16Type, i32: Int32Type, i64: Int64Type, f32: Float32Type);
numbers!(u8: UInt8Type, u16: UInt16Type, u32: UInt32Type, u64: UInt64Type, f64: Float64Type);

macro_rules! converted {
    ($([$($generics:tt)*] $ty:ty),+) => {$(
        impl<'a, $($generics)*> Read<'a> for $ty {
            fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
                part.convert_any()
            }
        }
    )+};
}

converted!([] i128, [] u128, [] Time, [] Interval, [const P: u8, const S: u8] Decimal<P, S>);

impl<'a> Read<'a> for Date {
    fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
        match part.array.as_primitive_opt::<types::Date32Type>() {
            Some(array) => part.gather(|index| Ok(Self::from_days(array.value(index)))),
            None => part.convert_any(),
        }
    }
}

impl<'a, const DIGITS: u8> Read<'a> for Timestamp<DIGITS> {
    fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
        let is_naive = |array: &&arrow_array::TimestampMicrosecondArray| {
            matches!(part.ty, Type::Timestamp(6)) && array.timezone().is_none()
        };
        match part.array.as_primitive_opt().filter(is_naive) {
            Some(array) => part.gather(|index| Ok(Self::from_ticks(array.value(index)))),
            None => part.convert_any(),
        }
    }
}

impl<'a> Read<'a> for bool {
    fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
        let Some(array) = part.array.as_boolean_opt() else { return part.refuse() };
        part.gather(|index| Ok(array.value(index)))
    }
}

impl<'a> Read<'a> for Str<'a> {
    fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
        let texts = part.text()?;
        if !matches!(part.ty, Type::Enum(_)) {
            return Ok(texts);
        }
        part.map(texts, |text| part.ty.check_text(&text).map(|()| text).map_err(Error::bad_value))
    }
}

impl<'a> Read<'a> for Bytes<'a> {
    fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
        // SQL's cast from text reads escapes, so text is not taken for its bytes.
        if part.array.data_type().is_string() {
            return part.refuse();
        }
        part.map(part.bytes()?, |bytes| Ok(Self::new(bytes)))
    }
}

impl<'a> Read<'a> for Uuid {
    fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
        if part.array.data_type().is_string() {
            return part.map(part.text()?, |text| text.parse().map_err(Error::bad_value));
        }
        part.map(part.bytes()?, |bytes| {
            let bytes = bytes.try_into().map_err(|_| Error::bad_value("a UUID has 16 bytes"))?;
            Ok(Self::from_u128(u128::from_be_bytes(bytes)))
        })
    }
}

impl<'a, T: Read<'a>> Read<'a> for List<'a, T> {
    fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
        let Some((array, range)) = part.elements() else { return part.refuse() };
        part.gather(|index| {
            let range = range(index);
            part.ty.check_length(range.len()).map_err(Error::bad_value)?;
            let pick = Pick::Range { start: range.start, len: range.len() };
            Part { array, pick, ty: part.ty.element(), ..part }.values()
        })
    }
}

impl<'a, R: Record<'a> + Field + 'a> Read<'a> for R {
    fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
        part.with_fields(|source, validity| Ok(List::from_parts(source.records()?, validity)))
    }
}

/// The array of each column. As in SQL, a name may differ in case, though an exact one wins.
pub(super) fn match_names<'a>(
    columns: &'static [Column],
    fields: &Fields,
    arrays: &'a [ArrayRef],
) -> Result<Vec<&'a dyn Array>, Error> {
    fn folded(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().map(|byte| byte.to_ascii_lowercase())
    }
    let mut order: Vec<_> = fields.iter().map(|field| field.name().as_str()).zip(arrays).collect();
    order.sort_unstable_by(|(one, _), (other, _)| folded(one).cmp(folded(other)));
    let find = |column: &'static Column| {
        let first = order.partition_point(|(name, _)| folded(name).lt(folded(column.name)));
        let alike =
            order[first..].iter().take_while(|(name, _)| name.eq_ignore_ascii_case(column.name));
        let has_exact = alike.clone().any(|(name, _)| *name == column.name);
        let mut found = alike.filter(|(name, _)| !has_exact || *name == column.name);
        match (found.next(), found.next()) {
            (Some(&(_, array)), None) => Ok(&**array),
            (Some(_), Some(_)) => Err(Error::bad_value("several columns have this name")),
            (None, _) => Err(Error::missing()),
        }
        .map_err(|error| error.within(column))
    };
    columns.iter().map(find).collect()
}

/// The arrays of a batch or of a STRUCT, in the order of its columns.
pub struct Source<'a, 's> {
    pub(super) arrays: &'s [&'a dyn Array],
    pub(super) columns: &'static [Column],
    pub(super) pick: Pick<'a>,
    /// For the durations of a column that has no split of its own.
    pub(super) split: Option<Split>,
    pub(super) arena: &'a Arena,
}

impl<'a> Source<'a, '_> {
    pub(super) fn records<R: Record<'a> + 'a>(&self) -> Result<&'a [R], Error> {
        let rows = self.arena.filled(self.pick.len(), R::default())?;
        R::fill(rows, self)?;
        Ok(rows)
    }

    #[inline(never)]
    pub(super) fn column<T: Read<'a>>(&self, at: usize) -> Result<List<'a, T>, Error> {
        let (column, &Self { pick, arena, .. }) = (&self.columns[at], self);
        let reading = Reading { split: column.reading.split.or(self.split), ..column.reading };
        let part = Part { array: self.arrays[at], pick, ty: &column.ty, reading, arena };
        let values = part.values::<T>().map_err(|error| error.within(column))?;
        let flags = values.parts().1.filter(|_| !column.nullable);
        match flags.and_then(|flags| flags.iter().position(|valid| !valid)) {
            Some(row) => Err(Error::null().at(row).within(column)),
            None => Ok(values),
        }
    }

    /// Sets one field of all the rows from the column at `at`.
    #[inline]
    pub fn fill<R, S: Slot<Value: Read<'a>>>(
        &self,
        at: usize,
        rows: &mut [R],
        field: impl Fn(&mut R) -> &mut S,
    ) -> Result<(), Error> {
        let (values, flags) = self.column::<S::Value>(at)?.parts();
        let pairs = rows.iter_mut().zip(values);
        match flags {
            None => pairs.for_each(|(row, &value)| *field(row) = S::join(true, value)),
            Some(flags) => {
                pairs
                    .zip(flags)
                    .for_each(|((row, &value), &valid)| *field(row) = S::join(valid, value));
            }
        }
        Ok(())
    }
}
