//! Universal Binary JSON, as a format for serde.

use serde::de::value::{BorrowedStrDeserializer, Error};
use serde::de::{self, Deserialize, DeserializeSeed, Error as _, Visitor};

const MOST_DEPTH: usize = 64;

pub fn from_slice<'de, T: Deserialize<'de>>(bytes: &'de [u8]) -> Result<T, Error> {
    T::deserialize(Next { rest: &mut Rest(bytes), marker: None, depth: 0 })
}

struct Rest<'de>(&'de [u8]);

impl<'de> Rest<'de> {
    fn take(&mut self, count: usize) -> Result<&'de [u8], Error> {
        self.0.split_off(..count).ok_or_else(|| Error::custom("the file is cut short"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        Ok(self.take(N)?.as_chunks().0[0])
    }

    fn marker(&mut self) -> Result<u8, Error> {
        Ok(self.take(1)?[0])
    }

    fn skips(&mut self, marker: u8) -> bool {
        self.0.first() == Some(&marker) && self.marker().is_ok()
    }

    fn integer(&mut self, marker: u8) -> Result<i64, Error> {
        Ok(match marker {
            b'i' => i8::from_be_bytes(self.array()?).into(),
            b'U' | b'C' => u8::from_be_bytes(self.array()?).into(),
            b'I' => i16::from_be_bytes(self.array()?).into(),
            b'l' => i32::from_be_bytes(self.array()?).into(),
            b'L' => i64::from_be_bytes(self.array()?),
            // XGBoost's own, for the codes of categories.
            b'u' => u16::from_be_bytes(self.array()?).into(),
            b'm' => u32::from_be_bytes(self.array()?).into(),
            b'M' => i64::from_be_bytes(self.array()?),
            other => return Err(Error::custom(format!("{other:#04x} is no marker of UBJSON"))),
        })
    }

    /// It is never more than the bytes that are left, even for values that take none.
    fn length(&mut self) -> Result<usize, Error> {
        let marker = self.marker()?;
        let length = usize::try_from(self.integer(marker)?).ok().filter(|&n| n <= self.0.len());
        length.ok_or_else(|| Error::custom("the file is cut short"))
    }

    fn text(&mut self) -> Result<&'de str, Error> {
        let length = self.length()?;
        str::from_utf8(self.take(length)?).map_err(Error::custom)
    }
}

/// The next value, whose marker its container may have given.
struct Next<'a, 'de> {
    rest: &'a mut Rest<'de>,
    marker: Option<u8>,
    depth: usize,
}

impl<'de> de::Deserializer<'de> for Next<'_, 'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Self { rest, marker, depth } = self;
        match marker.map_or_else(|| rest.marker(), Ok)? {
            b'Z' => visitor.visit_unit(),
            marker @ (b'T' | b'F') => visitor.visit_bool(marker == b'T'),
            b'd' => visitor.visit_f32(f32::from_be_bytes(rest.array()?)),
            b'D' => visitor.visit_f64(f64::from_be_bytes(rest.array()?)),
            b'S' => visitor.visit_borrowed_str(rest.text()?),
            b'[' => visitor.visit_seq(Items::open(rest, depth, b']')?),
            b'{' => visitor.visit_map(Items::open(rest, depth, b'}')?),
            other => visitor.visit_i64(rest.integer(other)?),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// An array or an object, which has a count or else ends with `closer`.
struct Items<'a, 'de> {
    item: Next<'a, 'de>,
    left: Option<usize>,
    closer: u8,
}

impl<'a, 'de> Items<'a, 'de> {
    fn open(rest: &'a mut Rest<'de>, depth: usize, closer: u8) -> Result<Self, Error> {
        let marker = rest.skips(b'$').then(|| rest.marker()).transpose()?;
        let left = rest.skips(b'#').then(|| rest.length()).transpose()?;
        // Values that take no bytes could keep a reader busy for ever.
        if depth == MOST_DEPTH || marker.is_some_and(|marker| b"ZTF[{".contains(&marker)) {
            return Err(Error::custom("a container is nested too deeply, or has no content"));
        }
        Ok(Self { item: Next { rest, marker, depth: depth + 1 }, left, closer })
    }

    fn has_next(&mut self) -> bool {
        match &mut self.left {
            Some(left) => left.checked_sub(1).map(|rest| *left = rest).is_some(),
            None => !self.item.rest.skips(self.closer),
        }
    }

    fn value<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value, Error> {
        seed.deserialize(Next { rest: self.item.rest, ..self.item })
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_element_seed<T>(&mut self, seed: T) -> Result<Option<T::Value>, Error>
    where
        T: DeserializeSeed<'de>,
    {
        self.has_next().then(|| self.value(seed)).transpose()
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_key_seed<K>(&mut self, seed: K) -> Result<Option<K::Value>, Error>
    where
        K: DeserializeSeed<'de>,
    {
        let key = self.has_next().then(|| self.item.rest.text()).transpose()?;
        key.map(|key| seed.deserialize(BorrowedStrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        self.value(seed)
    }
}
