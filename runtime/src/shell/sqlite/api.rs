//! The part of SQLite's interface for loadable extensions that is used.

use core::ffi::{c_char, c_int, c_void};

/// The first release that has all of it, as `sqlite3_libversion_number` gives it.
pub const OLDEST: c_int = 3_031_000;

/// Any of SQLite's objects.
pub type Handle = *mut c_void;

pub const OK: c_int = 0;
pub const ERROR: c_int = 1;
pub const CONSTRAINT: c_int = 19;

pub const INTEGER: c_int = 1;
pub const FLOAT: c_int = 2;
pub const TEXT: c_int = 3;
pub const BLOB: c_int = 4;

pub const UTF8: c_int = 1;
pub const DETERMINISTIC: c_int = 0x800;
pub const DIRECT_ONLY: c_int = 0x8_0000;
pub const INNOCUOUS: c_int = 0x20_0000;
pub const TABLE_IS_INNOCUOUS: c_int = 2;
pub const EQUALS: u8 = 2;
/// In place of a destructor, it has SQLite copy the bytes.
pub const TRANSIENT: isize = -1;

pub type Function = unsafe extern "C" fn(Handle, c_int, *const Handle);
pub type Destructor = unsafe extern "C" fn(*mut c_void);
type Unused = Option<unsafe extern "C" fn()>;

/// `sqlite3_module`, in its first version. With no `create`, its table is there under its own name.
#[repr(C)]
pub struct Module {
    pub version: c_int,
    pub create: Unused,
    pub connect: unsafe extern "C" fn(
        Handle,
        *mut c_void,
        c_int,
        *const c_void,
        *mut *mut TableBase,
        *mut *mut c_char,
    ) -> c_int,
    pub best_index: unsafe extern "C" fn(*mut TableBase, *mut IndexInfo) -> c_int,
    pub disconnect: unsafe extern "C" fn(*mut TableBase) -> c_int,
    pub destroy: Unused,
    pub open: unsafe extern "C" fn(*mut TableBase, *mut Handle) -> c_int,
    pub close: unsafe extern "C" fn(Handle) -> c_int,
    pub filter: unsafe extern "C" fn(Handle, c_int, *const c_char, c_int, *const Handle) -> c_int,
    pub next: unsafe extern "C" fn(Handle) -> c_int,
    pub eof: unsafe extern "C" fn(Handle) -> c_int,
    pub column: unsafe extern "C" fn(Handle, Handle, c_int) -> c_int,
    pub rowid: unsafe extern "C" fn(Handle, *mut i64) -> c_int,
    pub for_writing: [Unused; 7],
}

/// `sqlite3_vtab`.
#[repr(C)]
pub struct TableBase {
    pub module: *const Module,
    pub references: c_int,
    pub error: *mut c_char,
}

/// `sqlite3_index_info`, as far as it is used.
#[repr(C)]
pub struct IndexInfo {
    pub constraint_count: c_int,
    pub constraints: *const Constraint,
    order_count: c_int,
    order: *const c_void,
    pub usage: *mut Usage,
    pub number: c_int,
    text: *mut c_char,
    frees_text: c_int,
    is_ordered: c_int,
    pub cost: f64,
    pub rows: i64,
}

#[repr(C)]
pub struct Constraint {
    pub column: c_int,
    pub operator: u8,
    pub is_usable: u8,
    term: c_int,
}

#[repr(C)]
pub struct Usage {
    /// Its place among `filter`'s arguments, from 1.
    pub argument: c_int,
    pub omit: u8,
}

/// The error is a message in SQLite's memory.
///
/// # Safety
///
/// `array` is SQLite's. Any version has these two functions.
pub unsafe fn check_version(array: *const *const c_void) -> Result<(), *mut c_char> {
    // SAFETY: our caller promises the array.
    unsafe {
        let version = array.add(67).cast::<unsafe extern "C" fn() -> c_int>().read()();
        if version >= OLDEST {
            return Ok(());
        }
        let print =
            array.add(69).cast::<unsafe extern "C" fn(*const c_char, ...) -> *mut c_char>().read();
        let text = c"this extension needs SQLite 3.31 or later, and this is %d.%d";
        Err(print(text.as_ptr(), version / 1_000_000, version / 1000 % 1000))
    }
}

crate::__shell::extension::api! {
    50 => fn declare_vtab(Handle, *const c_char) -> c_int;
    58 => fn free(*mut c_void);
    69 => fn mprintf(*const c_char, ...) -> *mut c_char;
    79 => fn result_double(Handle, f64);
    80 => fn result_error(Handle, *const u8, c_int);
    83 => fn result_int64(Handle, i64);
    84 => fn result_null(Handle);
    101 => fn user_data(Handle) -> *const c_void;
    102 => fn value_blob(Handle) -> *const u8;
    103 => fn value_bytes(Handle) -> c_int;
    105 => fn value_double(Handle) -> f64;
    107 => fn value_int64(Handle) -> i64;
    109 => fn value_text(Handle) -> *const u8;
    113 => fn value_type(Handle) -> c_int;
    119 => fn create_module_v2(Handle, *const c_char, *const Module, *mut c_void, Destructor) -> c_int;
    162 => fn create_function_v2(Handle, *const c_char, c_int, c_int, *mut c_void, Function, Unused, Unused, Destructor) -> c_int;
    177 => fn vtab_config(Handle, c_int, ...) -> c_int;
    201 => fn result_blob64(Handle, *const u8, u64, isize);
    202 => fn result_text64(Handle, *const u8, u64, isize, u8);
    220 => fn result_pointer(Handle, *mut c_void, *const c_char, Destructor);
    221 => fn value_pointer(Handle, *const c_char) -> *const c_void;
}
