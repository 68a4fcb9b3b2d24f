//! The part of DuckDB's stable C extension API that is used.

use core::ffi::{CStr, c_char, c_void};

/// The positions below are those of this version, which every later one keeps.
pub const VERSION: &CStr = c"v1.2.0";

/// Any of DuckDB's objects.
pub type Handle = *mut c_void;

/// `duckdb_extension_access`.
#[repr(C)]
pub struct Access {
    pub(super) set_error: unsafe extern "C" fn(Handle, *const c_char),
    pub(super) get_database: unsafe extern "C" fn(Handle) -> *const Handle,
    pub(super) get_api: unsafe extern "C" fn(Handle, *const c_char) -> *const *const c_void,
}

/// Takes what a call is about, its arguments and its result.
pub type Function = unsafe extern "C" fn(Handle, Handle, Handle);

/// `duckdb_string_t`: the length, then up to 12 bytes, or else the first four and a pointer.
pub type Text = [u8; 16];
pub const INLINE: usize = 12;

/// `duckdb_list_entry`: the position of the first element, and their number.
pub type Span = [u64; 2];

/// DuckDB flips a UUID's first bit, so that it sorts as a signed number.
pub const UUID_FLIP: u128 = 1 << 127;

crate::__shell::extension::api! {
    3 => fn connect(Handle, *mut Handle) -> u32;
    6 => fn disconnect(*mut Handle);
    156 => fn create_logical_type(u32) -> Handle;
    159 => fn create_list_type(Handle) -> Handle;
    160 => fn create_array_type(Handle, u64) -> Handle;
    161 => fn create_map_type(Handle, Handle) -> Handle;
    163 => fn create_struct_type(*const Handle, *const *const c_char, u64) -> Handle;
    164 => fn create_enum_type(*const *const c_char, u64) -> Handle;
    165 => fn create_decimal_type(u8, u8) -> Handle;
    184 => fn destroy_logical_type(*mut Handle);
    190 => fn data_chunk_get_vector(Handle, u64) -> Handle;
    191 => fn data_chunk_get_size(Handle) -> u64;
    194 => fn vector_get_data(Handle) -> *mut u8;
    195 => fn vector_get_validity(Handle) -> *mut u64;
    196 => fn vector_ensure_validity_writable(Handle);
    198 => fn vector_assign_string_element_len(Handle, u64, *const u8, u64);
    199 => fn list_vector_get_child(Handle) -> Handle;
    200 => fn list_vector_get_size(Handle) -> u64;
    201 => fn list_vector_set_size(Handle, u64) -> u32;
    202 => fn list_vector_reserve(Handle, u64) -> u32;
    203 => fn struct_vector_get_child(Handle, u64) -> Handle;
    204 => fn array_vector_get_child(Handle) -> Handle;
    209 => fn create_scalar_function() -> Handle;
    210 => fn destroy_scalar_function(*mut Handle);
    211 => fn scalar_function_set_name(Handle, *const c_char);
    213 => fn scalar_function_set_special_handling(Handle);
    214 => fn scalar_function_set_volatile(Handle);
    215 => fn scalar_function_add_parameter(Handle, Handle);
    216 => fn scalar_function_set_return_type(Handle, Handle);
    217 => fn scalar_function_set_extra_info(Handle, *mut c_void, unsafe extern "C" fn(*mut c_void));
    218 => fn scalar_function_set_function(Handle, Function);
    219 => fn register_scalar_function(Handle, Handle) -> u32;
    220 => fn scalar_function_get_extra_info(Handle) -> *const c_void;
    221 => fn scalar_function_set_error(Handle, *const c_char);
}
