//! Compiles only if every signature, layout and number in `header.rs` is that of `libduckdb-sys`.
//!
//! That crate cannot be an ordinary dependency. It links DuckDB unless `loadable-extension` is on,
//! and cargo would turn that on for a user's own `duckdb` too, whose every call would then panic. And
//! a build can hold only one version of it, so ours would decide which `duckdb` a user may have.

#[macro_use]
#[path = "../src/db/raw/header.rs"]
#[allow(dead_code, reason = "nothing here calls DuckDB")]
mod header;

use std::ffi::{c_char, c_void};
use std::mem::offset_of;

use header::*;
use libduckdb_sys as sys;
use specgen_runtime::Interval;

/// A type of ours, and the one that stands in its place in the bindings.
trait Bound {
    type As;
}

type As<T> = <T as Bound>::As;

impl<T: Bound> Bound for *mut T {
    type As = *mut As<T>;
}

impl<T: Bound> Bound for *const T {
    type As = *const As<T>;
}

/// A callback of ours is never null.
macro_rules! callbacks {
    ($(($($T:ident),+)),+) => {$(
        impl<$($T: Bound),+> Bound for unsafe extern "C" fn($($T),+) {
            type As = Option<unsafe extern "C" fn($(As<$T>),+)>;
        }
    )+};
}

callbacks!((A), (A, B), (A, B, C));

macro_rules! bound {
    ($($ours:ty => $theirs:ty,)+) => {$(
        impl Bound for $ours {
            type As = $theirs;
        }
    )+};
}

bound! {
    c_void => c_void,
    i8 => i8,
    u8 => u8,
    u32 => u32,
    u64 => u64,
    RawResult => sys::duckdb_result,
    RawString => sys::duckdb_string_t,
    pointee::AppenderPtr => sys::_duckdb_appender,
    pointee::BindInfo => sys::_duckdb_bind_info,
    pointee::CallInfo => sys::_duckdb_function_info,
    pointee::ChunkPtr => sys::_duckdb_data_chunk,
    pointee::ConfigPtr => sys::_duckdb_config,
    pointee::ConnectionPtr => sys::_duckdb_connection,
    pointee::DatabasePtr => sys::_duckdb_database,
    pointee::ErrorDataPtr => sys::_duckdb_error_data,
    pointee::FunctionPtr => sys::_duckdb_scalar_function,
    pointee::InitInfo => sys::_duckdb_init_info,
    pointee::OverloadsPtr => sys::_duckdb_scalar_function_set,
    pointee::SourcePtr => sys::_duckdb_table_function,
    pointee::StatementPtr => sys::_duckdb_prepared_statement,
    pointee::TypePtr => sys::_duckdb_logical_type,
    pointee::VectorPtr => sys::_duckdb_vector,
}

macro_rules! same_signatures {
    ($($name:ident($($arg:ident: $ty:ty),*) $(-> $result:ty)?;)+) => {$(
        const _: unsafe extern "C" fn($(As<$ty>),*) $(-> As<$result>)? = sys::$name;
    )+};
}

with_functions!(same_signatures);

macro_rules! same_numbers {
    ($($name:ident = $id:literal, $bound:ident;)+) => {
        $(const _: () = assert!(id::$name == sys::$bound);)+
    };
}

with_ids!(same_numbers);

const _: () = assert!(SUCCESS == sys::DuckDBSuccess);

macro_rules! same_layouts {
    ($($ours:ty => $theirs:ty { $($field:ident),* })+) => {$(
        const _: () = {
            assert!(size_of::<$ours>() == size_of::<$theirs>());
            assert!(align_of::<$ours>() == align_of::<$theirs>());
            $(assert!(offset_of!($ours, $field) == offset_of!($theirs, $field));)*
        };
    )+};
}

same_layouts! {
    RawResult => sys::duckdb_result {}
    RawString => sys::duckdb_string_t {}
    ListEntry => sys::duckdb_list_entry { offset, length }
    Interval => sys::duckdb_interval { months, days, micros }
}

// These are read as unaligned, little-endian integers.
const _: () = {
    assert!(size_of::<sys::duckdb_hugeint>() == size_of::<i128>());
    assert!(size_of::<sys::duckdb_uhugeint>() == size_of::<u128>());
    assert!(offset_of!(sys::duckdb_hugeint, lower) == 0);
    assert!(offset_of!(sys::duckdb_uhugeint, lower) == 0);
};
