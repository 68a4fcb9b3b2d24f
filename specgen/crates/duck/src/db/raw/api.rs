//! DuckDB's library, and a wrapper for each of its functions that specgen uses.
//!
//! The library is loaded by its path, and not linked. A user's build script could not find a linked
//! one, since `cargo check` does not put a dependency's libraries on the loader's path.

use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use specgen_ir::error::{Error, Result};

pub use super::header::*;

static API: LazyLock<std::result::Result<Api, String>> = LazyLock::new(Api::find);

/// This must succeed before any other function here is called.
pub fn load() -> Result<()> {
    #[cfg(not(feature = "bundled"))]
    super::processor::check(&library_path())?;
    API.as_ref().map(drop).map_err(|cause| {
        Error::io(format!("cannot load DuckDB: {cause}"))
            .help("set DUCKDB_LIB_DIR to the folder of DuckDB's library, or build specgen again")
    })
}

#[cfg(not(feature = "bundled"))]
fn library_path() -> std::path::PathBuf {
    let folder = std::env::var_os("DUCKDB_LIB_DIR").filter(|folder| !folder.is_empty());
    let folder = folder.unwrap_or_else(|| env!("SPECGEN_DUCKDB_DIR").into());
    std::path::Path::new(&folder).join(libloading::library_filename("duckdb"))
}

#[cfg(not(feature = "bundled"))]
fn symbol(name: &str) -> std::result::Result<*const (), String> {
    use std::error::Error;

    fn describe(error: libloading::Error) -> String {
        error.source().unwrap_or(&error).to_string()
    }
    static LIBRARY: LazyLock<std::result::Result<libloading::Library, String>> =
        LazyLock::new(|| {
            #[cfg(target_os = "linux")]
            super::locale::pin_classic();
            // SAFETY: loading DuckDB asks nothing of the program, and it is never unloaded.
            unsafe { libloading::Library::new(library_path()) }.map_err(describe)
        });
    // SAFETY: every symbol is an address.
    unsafe { LIBRARY.as_ref()?.get(name) }.map(|address| *address).map_err(describe)
}

/// Gives each function a wrapper of the same name, which calls the loaded one.
macro_rules! functions {
    ($($name:ident($($arg:ident: $ty:ty),*) $(-> $result:ty)?;)+) => {
        struct Api {
            $($name: unsafe extern "C" fn($($ty),*) $(-> $result)?,)+
        }

        impl Api {
            fn find() -> std::result::Result<Self, String> {
                Ok(Self {$($name: {
                    #[cfg(feature = "bundled")]
                    let address = libduckdb_sys::$name as *const ();
                    #[cfg(not(feature = "bundled"))]
                    let address = symbol(stringify!($name))?;
                    type Function = unsafe extern "C" fn($($ty),*) $(-> $result)?;
                    // SAFETY: this is the function's signature in `duckdb.h`.
                    unsafe { std::mem::transmute::<*const (), Function>(address) }
                },)+})
            }
        }

        $(pub unsafe extern "C" fn $name($($arg: $ty),*) $(-> $result)? {
            let Ok(api) = &*API else { unreachable!("DuckDB is loaded before it is called") };
            // SAFETY: the caller keeps the function's own contract.
            unsafe { (api.$name)($($arg),*) }
        })+
    };
}

with_functions!(functions);
