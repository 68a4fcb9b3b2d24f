use crate::Field;

/// SQL's `UUID`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid(u128);

impl Uuid {
    /// The UUID whose 32 hexadecimal digits spell `bits`.
    #[inline]
    pub const fn from_u128(bits: u128) -> Self {
        Self(bits)
    }

    /// The number that the 32 hexadecimal digits spell.
    #[inline]
    pub const fn as_u128(self) -> u128 {
        self.0
    }
}

impl Field for Uuid {
    const PLACEHOLDER: Self = Self(0);
}
