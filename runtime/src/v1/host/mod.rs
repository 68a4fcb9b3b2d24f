//! What the hosts share: a query's columns, described at run time.

#![cfg_attr(
    not(all(feature = "arrow", feature = "c")),
    allow(dead_code, reason = "no one host needs all of it")
)]

pub(crate) mod convert;
pub(crate) mod error;
pub(crate) mod flags;
mod reading;
mod stream;

pub use self::reading::{Reading, Split};
pub use self::stream::{Rows, Stream};
use super::group::Requests;
use super::{Arena, Field, Full, Opt, Trap};

/// What [`Query::requests`] gives.
pub type Found<'r, R> = Result<Option<Requests<'r, R>>, Full>;

/// A generated query without `stream`.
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

    /// The names of the columns that the rows of one request share. None if a request is one row.
    const GROUP: &'static [&'static str] = &[];

    /// Its `run`.
    fn run<'a>(
        data: &'a Self::Data,
        rows: &[Self::In<'a>],
        arena: &'a mut Arena,
    ) -> Result<&'a [Self::Out<'a>], Trap>;

    /// Answers the rows of one request.
    #[inline]
    fn run_one<'a>(
        data: &'a Self::Data,
        rows: &[Self::In<'a>],
        arena: &'a mut Arena,
    ) -> Result<&'a [Self::Out<'a>], Trap> {
        Self::run(data, rows, arena)
    }

    /// The requests among some rows, unless each row is one.
    fn requests<'r, 'a>(_rows: &'r [Self::In<'a>], _arena: &'r Arena) -> Found<'r, Self::In<'a>> {
        Ok(None)
    }

    /// The same rows, for a call that ends before they do.
    fn shorten<'s, 'a: 's>(rows: &'s [Self::In<'a>]) -> &'s [Self::In<'s>];
}

/// How many requests to run at a time: few enough for their rows to stay in the first cache, but
/// many if the rows are small, as those of a model are, which scores large batches best.
pub(crate) fn block_len<Q: Query>() -> usize {
    ((32 << 10) / size_of::<Q::Out<'_>>().max(1)).clamp(64, 512) / 64 * 64
}

/// Hands `each` all the rows, a block of whole requests at a time. The position in its error, which
/// `moved` changes, becomes one among all the rows.
pub(crate) fn in_blocks<'a, Q: Query, E: From<Full>>(
    rows: &[Q::In<'a>],
    arena: &Arena,
    moved: impl Fn(E, &dyn Fn(usize) -> usize) -> E,
    mut each: impl FnMut(&[Q::In<'a>]) -> Result<(), E>,
) -> Result<(), E> {
    let Some(mut requests) = Q::requests(rows, arena)? else { return each(rows) };
    while let Some(block) = requests.take_some(block_len::<Q>()) {
        each(block.rows()).map_err(|error| moved(error, &|at| block.position(at)))?;
    }
    Ok(())
}

/// The first row of the request that gave the output row at `position`.
#[cold]
pub(crate) fn origin<Q: Query>(data: &Q::Data, rows: &[Q::In<'_>], position: usize) -> usize {
    let (mut given, arena) = (0, Arena::with_limit(usize::MAX));
    let gave_it = |(_, rows): &(usize, &[Q::In<'_>])| {
        given += Q::run(data, Q::shorten(rows), &mut Arena::new()).map_or(0, <[_]>::len);
        given > position
    };
    let found = match Q::requests(rows, &arena) {
        Ok(Some(requests)) => requests.iter().find(gave_it),
        _ => rows.chunks(1).enumerate().find(gave_it),
    };
    found.map_or(rows.len(), |(first, _)| first)
}

/// A column of a row, or a field of a STRUCT.
#[derive(Debug)]
pub struct Column {
    pub(crate) name: &'static str,
    pub(crate) sql: &'static str,
    pub(crate) ty: Type,
    pub(crate) nullable: bool,
    pub(crate) reading: Reading,
    /// Whether a request that goes by names must have it.
    pub(crate) is_needed: bool,
}

impl Column {
    /// `sql` is the type as DuckDB writes it.
    pub const fn new(name: &'static str, sql: &'static str, ty: Type, nullable: bool) -> Self {
        Self { name, sql, ty, nullable, reading: Reading::PLAIN, is_needed: true }
    }

    /// The column, as one that the query does not read and its user did not declare.
    pub const fn unread(self) -> Self {
        Self { is_needed: false, ..self }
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
    /// An input's labels are sorted, and an output's are in their type's order.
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
    /// With the STRUCT of an entry.
    Map(&'static Type),
    Struct(&'static [Column]),
    /// A STRUCT whose fields go by position.
    Tuple(&'static [Column]),
}

impl Type {
    /// The type of a list's elements.
    pub(crate) fn element(&self) -> &Self {
        match self {
            Self::List(element) | Self::Array(element, _) | Self::Map(element) => element,
            other => other,
        }
    }

    pub(crate) fn is_zoned(&self) -> bool {
        matches!(self, Self::TimestampTz)
    }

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

    /// Whether it is an [`Opt`].
    const IS_NULLABLE: bool;

    /// A field that cannot be NULL ignores `valid`.
    fn join(valid: bool, value: Self::Value) -> Self;

    /// Whether there is a value, and that value.
    fn split(self) -> (bool, Self::Value);
}

impl<T: Field> Slot for T {
    type Value = T;

    const IS_NULLABLE: bool = false;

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

    const IS_NULLABLE: bool = true;

    #[inline]
    fn join(valid: bool, value: T) -> Self {
        Self::from_parts(valid, value)
    }

    #[inline]
    fn split(self) -> (bool, T) {
        self.parts()
    }
}
