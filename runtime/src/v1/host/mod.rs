//! What Arrow, C and Python share: a query's columns, described at run time.

#[cfg(feature = "arrow")]
pub(crate) mod convert;
#[cfg(feature = "arrow")]
pub(crate) mod error;
mod reading;

pub use self::reading::{Reading, Split};
use super::{Arena, Field, Opt, Trap};

/// A generated query.
pub trait Query: 'static {
    /// Its `Data`, or `()` if the data is embedded.
    type Data: Send + Sync;
    /// Its `RowIn`.
    type In<'a>: Copy + Default + 'a;
    /// Its `RowOut`.
    type Out<'a>: Copy + 'a;

    /// The columns that a request must have.
    const INPUTS: &'static [Column];
    /// The result's columns.
    const OUTPUTS: &'static [Column];

    /// Its `run`.
    fn run<'a>(
        data: &'a Self::Data,
        rows: &[Self::In<'a>],
        arena: &'a mut Arena,
    ) -> Result<&'a [Self::Out<'a>], Trap>;

    /// How many rows a request gives.
    fn count(data: &Self::Data, row: &Self::In<'_>) -> usize;
}

/// How many requests to run at a time: few enough for their rows to stay in the first cache, but
/// many if the rows are small, as those of a model are, which scores large batches best.
#[cfg(feature = "arrow")]
pub(crate) fn block_len<Q: Query>() -> usize {
    ((32 << 10) / size_of::<Q::Out<'_>>().max(1)).clamp(64, 512) / 64 * 64
}

/// The request that gave the output row at `position`.
#[cfg(feature = "arrow")]
#[cold]
pub(crate) fn origin<Q: Query>(data: &Q::Data, rows: &[Q::In<'_>], position: usize) -> usize {
    let mut given = 0;
    rows.iter()
        .take_while(|row| {
            given += Q::count(data, row);
            given <= position
        })
        .count()
}

/// A column of a row, or a field of a STRUCT.
#[derive(Debug)]
#[cfg_attr(not(feature = "arrow"), expect(dead_code, reason = "C's header has the types"))]
pub struct Column {
    pub(crate) name: &'static str,
    pub(crate) sql: &'static str,
    pub(crate) ty: Type,
    pub(crate) nullable: bool,
    pub(crate) reading: Reading,
}

impl Column {
    /// `sql` is the type as DuckDB writes it.
    pub const fn new(name: &'static str, sql: &'static str, ty: Type, nullable: bool) -> Self {
        Self { name, sql, ty, nullable, reading: Reading::PLAIN }
    }

    /// The column, with its values read in another way.
    pub const fn read_as(self, reading: Reading) -> Self {
        Self { reading, ..self }
    }
}

/// A SQL type, with what its Rust type leaves out.
#[derive(Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named after its type")]
pub enum Type {
    Boolean,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    Float,
    Double,
    Decimal(u8, u8),
    Varchar,
    /// The labels are sorted.
    Enum(&'static [&'static str]),
    Blob,
    Uuid,
    Date,
    Time,
    /// With the decimals in a second.
    Timestamp(u8),
    TimestampTz,
    Interval,
    List(&'static Type),
    Array(&'static Type, usize),
    Struct(&'static [Column]),
    /// A STRUCT whose fields go by position.
    Tuple(&'static [Column]),
}

impl Type {
    /// The type of a list's elements.
    pub(crate) fn element(&self) -> &Self {
        match self {
            Self::List(element) | Self::Array(element, _) => element,
            other => other,
        }
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn is_zoned(&self) -> bool {
        matches!(self, Self::TimestampTz)
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn is_float(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub(crate) fn fields(&self) -> &'static [Column] {
        match self {
            Self::Struct(fields) | Self::Tuple(fields) => fields,
            _ => &[],
        }
    }

    #[inline]
    pub(crate) fn check_text(&self, text: &str) -> Result<(), &'static str> {
        match self {
            Self::Enum(labels) if labels.binary_search(&text).is_err() => {
                Err("the text is not one of the ENUM's labels")
            }
            _ => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn check_length(&self, length: usize) -> Result<(), &'static str> {
        match self {
            Self::Array(_, size) if *size != length => Err("the list has another length"),
            _ => Ok(()),
        }
    }
}

/// A field of a row: a value, or an [`Opt`] of one.
pub trait Slot: Copy {
    /// The value's type.
    type Value: Field;

    /// A field that cannot be NULL ignores `valid`.
    fn join(valid: bool, value: Self::Value) -> Self;

    /// Whether there is a value, and that value.
    fn split(self) -> (bool, Self::Value);
}

impl<T: Field> Slot for T {
    type Value = T;

    #[inline]
    fn join(_: bool, value: T) -> Self {
        value
    }

    #[inline]
    fn split(self) -> (bool, T) {
        (true, self)
    }
}

impl<T: Field> Slot for Opt<T> {
    type Value = T;

    #[inline]
    fn join(valid: bool, value: T) -> Self {
        Self::from_parts(valid, value)
    }

    #[inline]
    fn split(self) -> (bool, T) {
        self.parts()
    }
}
