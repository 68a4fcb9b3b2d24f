//! The part of `duckdb.h` that specgen uses, and the library that has it.
//!
//! The library is loaded by its path, and not linked. A user's build script could not find a linked
//! one, since `cargo check` does not put a dependency's libraries on the loader's path.

use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use specgen_ir::error::{Error, Result};

macro_rules! handles {
    ($($name:ident),+) => {$(
        pub type $name = *mut pointee::$name;
    )+
        mod pointee {
            $(pub enum $name {})+
        }
    };
}

handles! {
    AppenderPtr, BindInfo, ConfigPtr, ConnectionPtr, ChunkPtr, DatabasePtr, ErrorDataPtr,
    CallInfo, InitInfo, TypePtr, StatementPtr, FunctionPtr, OverloadsPtr, SourcePtr, VectorPtr
}

pub type State = u32;
pub const SUCCESS: State = 0;

pub type TypeId = u32;

pub mod id {
    macro_rules! ids {
        ($($name:ident = $id:literal),+) => { $(pub const $name: super::TypeId = $id;)+ };
    }

    ids! {
        BOOLEAN = 1, TINYINT = 2, SMALLINT = 3, INTEGER = 4, BIGINT = 5, UTINYINT = 6,
        USMALLINT = 7, UINTEGER = 8, UBIGINT = 9, FLOAT = 10, DOUBLE = 11, TIMESTAMP = 12,
        DATE = 13, TIME = 14, INTERVAL = 15, HUGEINT = 16, VARCHAR = 17, BLOB = 18,
        DECIMAL = 19, TIMESTAMP_S = 20, TIMESTAMP_MS = 21, TIMESTAMP_NS = 22, ENUM = 23,
        LIST = 24, STRUCT = 25, MAP = 26, UUID = 27, UNION = 28, BIT = 29, TIME_TZ = 30,
        TIMESTAMP_TZ = 31, UHUGEINT = 32, ARRAY = 33, ANY = 34, BIGNUM = 35, SQLNULL = 36,
        TIME_NS = 39, GEOMETRY = 40, VARIANT = 41, TIMESTAMP_TZ_NS = 42
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct RawResult([u64; 3], [*mut c_void; 3]);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct RawString([u64; 2]);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListEntry {
    pub offset: u64,
    pub length: u64,
}

type Callback<T> = unsafe extern "C" fn(T);
type Call = unsafe extern "C" fn(CallInfo, ChunkPtr, VectorPtr);
type Scan = unsafe extern "C" fn(CallInfo, ChunkPtr);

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

functions! {
    duckdb_add_scalar_function_to_set(a: OverloadsPtr, b: FunctionPtr) -> State;
    duckdb_append_data_chunk(a: AppenderPtr, b: ChunkPtr) -> State;
    duckdb_appender_add_column(a: AppenderPtr, b: *const c_char) -> State;
    duckdb_appender_clear(a: AppenderPtr) -> State;
    duckdb_appender_column_count(a: AppenderPtr) -> u64;
    duckdb_appender_column_type(a: AppenderPtr, b: u64) -> TypePtr;
    duckdb_appender_create(
        a: ConnectionPtr, b: *const c_char, c: *const c_char, d: *mut AppenderPtr
    ) -> State;
    duckdb_appender_destroy(a: *mut AppenderPtr) -> State;
    duckdb_appender_error_data(a: AppenderPtr) -> ErrorDataPtr;
    duckdb_appender_flush(a: AppenderPtr) -> State;
    duckdb_array_type_array_size(a: TypePtr) -> u64;
    duckdb_array_type_child_type(a: TypePtr) -> TypePtr;
    duckdb_array_vector_get_child(a: VectorPtr) -> VectorPtr;
    duckdb_bind_add_result_column(a: BindInfo, b: *const c_char, c: TypePtr);
    duckdb_bind_get_extra_info(a: BindInfo) -> *mut c_void;
    duckdb_bind_varchar_length(a: StatementPtr, b: u64, c: *const c_char, d: u64) -> State;
    duckdb_close(a: *mut DatabasePtr);
    duckdb_column_count(a: *mut RawResult) -> u64;
    duckdb_column_logical_type(a: *mut RawResult, b: u64) -> TypePtr;
    duckdb_column_name(a: *mut RawResult, b: u64) -> *const c_char;
    duckdb_connect(a: DatabasePtr, b: *mut ConnectionPtr) -> State;
    duckdb_create_config(a: *mut ConfigPtr) -> State;
    duckdb_create_data_chunk(a: *mut TypePtr, b: u64) -> ChunkPtr;
    duckdb_create_logical_type(a: TypeId) -> TypePtr;
    duckdb_create_scalar_function() -> FunctionPtr;
    duckdb_create_scalar_function_set(a: *const c_char) -> OverloadsPtr;
    duckdb_create_table_function() -> SourcePtr;
    duckdb_data_chunk_get_column_count(a: ChunkPtr) -> u64;
    duckdb_data_chunk_get_size(a: ChunkPtr) -> u64;
    duckdb_data_chunk_get_vector(a: ChunkPtr, b: u64) -> VectorPtr;
    duckdb_data_chunk_set_size(a: ChunkPtr, b: u64);
    duckdb_decimal_scale(a: TypePtr) -> u8;
    duckdb_decimal_width(a: TypePtr) -> u8;
    duckdb_destroy_config(a: *mut ConfigPtr);
    duckdb_destroy_data_chunk(a: *mut ChunkPtr);
    duckdb_destroy_error_data(a: *mut ErrorDataPtr);
    duckdb_destroy_logical_type(a: *mut TypePtr);
    duckdb_destroy_prepare(a: *mut StatementPtr);
    duckdb_destroy_result(a: *mut RawResult);
    duckdb_destroy_scalar_function(a: *mut FunctionPtr);
    duckdb_destroy_scalar_function_set(a: *mut OverloadsPtr);
    duckdb_destroy_table_function(a: *mut SourcePtr);
    duckdb_disconnect(a: *mut ConnectionPtr);
    duckdb_enum_dictionary_size(a: TypePtr) -> u32;
    duckdb_enum_dictionary_value(a: TypePtr, b: u64) -> *mut c_char;
    duckdb_error_data_message(a: ErrorDataPtr) -> *const c_char;
    duckdb_execute_prepared(a: StatementPtr, b: *mut RawResult) -> State;
    duckdb_execute_prepared_streaming(a: StatementPtr, b: *mut RawResult) -> State;
    duckdb_fetch_chunk(a: RawResult) -> ChunkPtr;
    duckdb_free(a: *mut c_void);
    duckdb_function_get_extra_info(a: CallInfo) -> *mut c_void;
    duckdb_function_set_error(a: CallInfo, b: *const c_char);
    duckdb_get_type_id(a: TypePtr) -> TypeId;
    duckdb_init_set_max_threads(a: InitInfo, b: u64);
    duckdb_interrupt(a: ConnectionPtr);
    duckdb_library_version() -> *const c_char;
    duckdb_list_type_child_type(a: TypePtr) -> TypePtr;
    duckdb_list_vector_get_child(a: VectorPtr) -> VectorPtr;
    duckdb_list_vector_get_size(a: VectorPtr) -> u64;
    duckdb_list_vector_reserve(a: VectorPtr, b: u64) -> State;
    duckdb_list_vector_set_size(a: VectorPtr, b: u64) -> State;
    duckdb_logical_type_get_alias(a: TypePtr) -> *mut c_char;
    duckdb_map_type_key_type(a: TypePtr) -> TypePtr;
    duckdb_map_type_value_type(a: TypePtr) -> TypePtr;
    duckdb_open_ext(
        a: *const c_char, b: *mut DatabasePtr, c: ConfigPtr, d: *mut *mut c_char
    ) -> State;
    duckdb_prepare(a: ConnectionPtr, b: *const c_char, c: *mut StatementPtr) -> State;
    duckdb_prepare_error(a: StatementPtr) -> *const c_char;
    duckdb_prepared_statement_column_count(a: StatementPtr) -> u64;
    duckdb_prepared_statement_column_logical_type(a: StatementPtr, b: u64) -> TypePtr;
    duckdb_prepared_statement_column_name(a: StatementPtr, b: u64) -> *const c_char;
    duckdb_query(a: ConnectionPtr, b: *const c_char, c: *mut RawResult) -> State;
    duckdb_register_scalar_function_set(a: ConnectionPtr, b: OverloadsPtr) -> State;
    duckdb_register_table_function(a: ConnectionPtr, b: SourcePtr) -> State;
    duckdb_result_error(a: *mut RawResult) -> *const c_char;
    duckdb_scalar_function_add_parameter(a: FunctionPtr, b: TypePtr);
    duckdb_scalar_function_get_extra_info(a: CallInfo) -> *mut c_void;
    duckdb_scalar_function_set_error(a: CallInfo, b: *const c_char);
    duckdb_scalar_function_set_extra_info(a: FunctionPtr, b: *mut c_void, c: Callback<*mut c_void>);
    duckdb_scalar_function_set_function(a: FunctionPtr, b: Call);
    duckdb_scalar_function_set_name(a: FunctionPtr, b: *const c_char);
    duckdb_scalar_function_set_return_type(a: FunctionPtr, b: TypePtr);
    duckdb_scalar_function_set_special_handling(a: FunctionPtr);
    duckdb_scalar_function_set_varargs(a: FunctionPtr, b: TypePtr);
    duckdb_set_config(a: ConfigPtr, b: *const c_char, c: *const c_char) -> State;
    duckdb_string_t_data(a: *mut RawString) -> *const c_char;
    duckdb_string_t_length(a: RawString) -> u32;
    duckdb_struct_type_child_count(a: TypePtr) -> u64;
    duckdb_struct_type_child_name(a: TypePtr, b: u64) -> *mut c_char;
    duckdb_struct_type_child_type(a: TypePtr, b: u64) -> TypePtr;
    duckdb_struct_vector_get_child(a: VectorPtr, b: u64) -> VectorPtr;
    duckdb_table_function_set_bind(a: SourcePtr, b: Callback<BindInfo>);
    duckdb_table_function_set_extra_info(a: SourcePtr, b: *mut c_void, c: Callback<*mut c_void>);
    duckdb_table_function_set_function(a: SourcePtr, b: Scan);
    duckdb_table_function_set_init(a: SourcePtr, b: Callback<InitInfo>);
    duckdb_table_function_set_name(a: SourcePtr, b: *const c_char);
    duckdb_union_type_member_count(a: TypePtr) -> u64;
    duckdb_union_type_member_name(a: TypePtr, b: u64) -> *mut c_char;
    duckdb_union_type_member_type(a: TypePtr, b: u64) -> TypePtr;
    duckdb_unsafe_vector_assign_string_element_len(a: VectorPtr, b: u64, c: *const c_char, d: u64);
    duckdb_validity_set_row_invalid(a: *mut u64, b: u64);
    duckdb_vector_ensure_validity_writable(a: VectorPtr);
    duckdb_vector_get_column_type(a: VectorPtr) -> TypePtr;
    duckdb_vector_get_data(a: VectorPtr) -> *mut c_void;
    duckdb_vector_get_validity(a: VectorPtr) -> *mut u64;
    duckdb_vector_size() -> u64;
}
