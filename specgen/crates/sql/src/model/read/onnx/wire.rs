//! Declares messages that prost's decoders fill. Its derive would add seconds to every first build.

pub use prost::encoding::WireType;
use prost::encoding::{self, DecodeContext};

pub type Decoded = Result<(), prost::DecodeError>;

/// What the occurrences of a field are merged into.
pub trait Field {
    fn merge(&mut self, wire: WireType, bytes: &mut &[u8]) -> Decoded;
}

/// None holds itself, so their depth needs no limit.
pub trait Message: Default {
    fn merge_field(&mut self, tag: u32, wire: WireType, bytes: &mut &[u8]) -> Decoded;

    fn decode(mut bytes: &[u8]) -> Result<Self, prost::DecodeError> {
        let mut message = Self::default();
        while !bytes.is_empty() {
            message.merge_next(&mut bytes)?;
        }
        Ok(message)
    }

    fn merge_next(&mut self, bytes: &mut &[u8]) -> Decoded {
        let (tag, wire) = encoding::decode_key(bytes)?;
        self.merge_field(tag, wire, bytes)
    }
}

pub fn skip(tag: u32, wire: WireType, bytes: &mut &[u8]) -> Decoded {
    encoding::skip_field(wire, tag, bytes, DecodeContext::default())
}

fn merge_message(message: &mut impl Message, wire: WireType, bytes: &mut &[u8]) -> Decoded {
    encoding::check_wire_type(WireType::LengthDelimited, wire)?;
    encoding::merge_loop(message, bytes, DecodeContext::default(), |it, bytes, _| {
        it.merge_next(bytes)
    })
}

impl<M: Message> Field for Option<M> {
    fn merge(&mut self, wire: WireType, bytes: &mut &[u8]) -> Decoded {
        merge_message(self.get_or_insert_default(), wire, bytes)
    }
}

impl<M: Message> Field for Vec<M> {
    fn merge(&mut self, wire: WireType, bytes: &mut &[u8]) -> Decoded {
        merge_message(self.push_mut(M::default()), wire, bytes)
    }
}

macro_rules! fields {
    ($($ty:ty: $($decoder:ident)::+,)+) => {$(
        impl Field for $ty {
            fn merge(&mut self, wire: WireType, bytes: &mut &[u8]) -> Decoded {
                encoding::$($decoder)::+(wire, self, bytes, DecodeContext::default())
            }
        }
    )+};
}

fields! {
    i32: int32::merge,
    i64: int64::merge,
    f32: float::merge,
    String: string::merge,
    Vec<u8>: bytes::merge,
    Vec<i32>: int32::merge_repeated,
    Vec<i64>: int64::merge_repeated,
    Vec<f32>: float::merge_repeated,
    Vec<f64>: double::merge_repeated,
    Vec<String>: string::merge_repeated,
    Vec<Vec<u8>>: bytes::merge_repeated,
}

/// Each field has its tag, its name and its type.
macro_rules! messages {
    ($($name:ident { $($tag:literal => $field:ident: $ty:ty,)+ })+) => {$(
        #[derive(Default)]
        pub struct $name {
            $(pub $field: $ty,)+
        }

        impl wire::Message for $name {
            fn merge_field(&mut self, tag: u32, kind: wire::WireType, bytes: &mut &[u8]) -> wire::Decoded {
                match tag {
                    $($tag => wire::Field::merge(&mut self.$field, kind, bytes),)+
                    _ => wire::skip(tag, kind, bytes),
                }
            }
        }
    )+};
}
pub(super) use messages;
