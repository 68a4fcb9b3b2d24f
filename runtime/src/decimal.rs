use crate::Field;

/// SQL's `DECIMAL(P, S)`: an integer of at most `P` digits, the last `S` of them after the point.
///
/// ```
/// use specgen_runtime::Decimal;
///
/// let price: Decimal<6, 2> = "12.345".parse()?;
/// assert_eq!(price.to_string(), "12.35");
/// assert_eq!((price.unscaled(), price.to_f64()), (1235, 12.35));
/// assert!("10000".parse::<Decimal<6, 2>>().is_err());
/// # Ok::<(), specgen_runtime::ParseError>(())
/// ```
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal<const P: u8, const S: u8>(i128);

impl<const P: u8, const S: u8> Decimal<P, S> {
    /// The number `unscaled / 10^S`, or `None` if it has more than `P` digits.
    #[inline]
    pub const fn from_unscaled(unscaled: i128) -> Option<Self> {
        const { assert!(1 <= P && P <= 38 && S <= P) };
        if unscaled.unsigned_abs() < 10_u128.pow(P as u32) { Some(Self(unscaled)) } else { None }
    }

    /// The number times `10^S`.
    #[inline]
    pub const fn unscaled(self) -> i128 {
        self.0
    }

    #[doc(hidden)]
    #[inline]
    pub const fn from_raw(unscaled: i128) -> Self {
        Self(unscaled)
    }
}

impl<const P: u8, const S: u8> Field for Decimal<P, S> {
    const PLACEHOLDER: Self = Self(0);
}
