//! What the extensions of DuckDB and SQLite share: the data that is served, and calls that cannot unwind.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use super::data::Open;
use super::rows::Row;
use crate::__v1::host::Query;
use crate::__v1::host::error::Error;
use crate::PackError;

/// A query whose rows are described whole.
pub trait Described: for<'a> Query<In<'a>: Row<'a>, Out<'a>: Row<'a>> {}

impl<Q: for<'a> Query<In<'a>: Row<'a>, Out<'a>: Row<'a>>> Described for Q {}

/// A query's data, and its fingerprint.
pub(super) type Held<D> = Arc<(D, String)>;

/// Where a pack is.
pub(super) enum Source<'a> {
    File(&'a Path),
    #[cfg_attr(not(feature = "sqlite"), expect(dead_code, reason = "DuckDB takes a path"))]
    Bytes(&'a [u8]),
}

type Opener<D> = fn(Source<'_>) -> Result<(D, String), PackError>;

/// What one database serves.
pub struct Served<D> {
    /// The function's name.
    pub(super) name: &'static str,
    /// Whether a request may give several rows.
    pub(super) is_many: bool,
    held: RwLock<Option<Held<D>>>,
    open: Option<Opener<D>>,
}

impl Served<()> {
    /// For a query whose data is in its code.
    pub fn embedded(name: &'static str, is_many: bool, fingerprint: &str) -> Self {
        Self {
            name,
            is_many,
            held: RwLock::new(Some(Arc::new(((), fingerprint.to_owned())))),
            open: None,
        }
    }
}

impl<D: Open> Served<D> {
    /// For one that has none until it is given a pack.
    pub fn from_packs(name: &'static str, is_many: bool) -> Self {
        let open: Opener<D> = |source| {
            let data = match source {
                Source::File(path) => D::open(path),
                Source::Bytes(bytes) => D::from_bytes(bytes),
            }?;
            let fingerprint = data.fingerprint().to_owned();
            Ok((data, fingerprint))
        };
        Self { name, is_many, held: RwLock::new(None), open: Some(open) }
    }
}

impl<D> Served<D> {
    pub(super) fn takes_packs(&self) -> bool {
        self.open.is_some()
    }

    pub(super) fn held(&self) -> Result<Held<D>, Failure> {
        let held = self.held.read().unwrap_or_else(PoisonError::into_inner).clone();
        held.ok_or_else(|| {
            Failure(format!("no pack is loaded: run SELECT {}_load('FILE') first", self.name))
        })
    }

    /// Serves a pack from now on, and gives its fingerprint. A bad one leaves the last in place.
    pub(super) fn load(&self, source: Source<'_>) -> Result<String, Failure> {
        let open = self.open.expect("only then is there a function that loads");
        let held = Arc::new(open(source).map_err(|error| Failure(error.to_string()))?);
        *self.held.write().unwrap_or_else(PoisonError::into_inner) = Some(held.clone());
        Ok(held.1.clone())
    }

    /// Makes a call. Its error or its panic becomes a message, which ends with its only NUL.
    #[inline]
    pub(super) fn guarded<T>(
        &self,
        call: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<T, String> {
        catch_unwind(AssertUnwindSafe(call))
            .unwrap_or_else(|_| Err(Failure("a fault of specgen's".to_owned())))
            .map_err(|Failure(cause)| format!("{}: {}\0", self.name, cause.replace('\0', "\\0")))
    }
}

/// Why a call failed, for the database's user.
pub(super) struct Failure(pub String);

impl<E: Into<Error>> From<E> for Failure {
    #[cold]
    fn from(error: E) -> Self {
        Self(error.into().in_any_row().to_string())
    }
}

/// Declares functions that a database hands its extensions as an array of pointers. Each has its
/// position there.
macro_rules! api {
    ($($at:literal => fn $name:ident($($param:tt)*) $(-> $result:ty)?;)+) => {
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($param)*) $(-> $result)?,)+
        }

        static API: std::sync::OnceLock<Api> = std::sync::OnceLock::new();

        /// Copies the pointers, since the array may not last.
        ///
        /// # Safety
        ///
        /// `array` is the database's, of a version that has each of these.
        pub unsafe fn start(array: *const *const c_void) {
            // SAFETY: our caller promises that each position holds such a function.
            API.get_or_init(|| unsafe { Api { $($name: array.add($at).cast::<unsafe extern "C" fn($($param)*) $(-> $result)?>().read(),)+ } });
        }

        #[inline]
        pub fn api() -> &'static Api {
            API.get().expect("the extension has started")
        }
    };
}
pub(super) use api;
