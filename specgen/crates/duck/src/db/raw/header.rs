//! The part of `duckdb.h` that specgen uses. `examples/bindings.rs` holds all of it to the bindings
//! of `libduckdb-sys`, and says why those cannot stand here.

use std::ffi::c_void;

macro_rules! handles {
    ($($name:ident),+) => {$(
        pub type $name = *mut pointee::$name;
    )+
        pub mod pointee {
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

/// Hands a macro each type's name, its number, and its name in the bindings.
macro_rules! with_ids {
    ($then:ident) => {
        $then! {
            BOOLEAN = 1, DUCKDB_TYPE_DUCKDB_TYPE_BOOLEAN;
            TINYINT = 2, DUCKDB_TYPE_DUCKDB_TYPE_TINYINT;
            SMALLINT = 3, DUCKDB_TYPE_DUCKDB_TYPE_SMALLINT;
            INTEGER = 4, DUCKDB_TYPE_DUCKDB_TYPE_INTEGER;
            BIGINT = 5, DUCKDB_TYPE_DUCKDB_TYPE_BIGINT;
            UTINYINT = 6, DUCKDB_TYPE_DUCKDB_TYPE_UTINYINT;
            USMALLINT = 7, DUCKDB_TYPE_DUCKDB_TYPE_USMALLINT;
            UINTEGER = 8, DUCKDB_TYPE_DUCKDB_TYPE_UINTEGER;
            UBIGINT = 9, DUCKDB_TYPE_DUCKDB_TYPE_UBIGINT;
            FLOAT = 10, DUCKDB_TYPE_DUCKDB_TYPE_FLOAT;
            DOUBLE = 11, DUCKDB_TYPE_DUCKDB_TYPE_DOUBLE;
            TIMESTAMP = 12, DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP;
            DATE = 13, DUCKDB_TYPE_DUCKDB_TYPE_DATE;
            TIME = 14, DUCKDB_TYPE_DUCKDB_TYPE_TIME;
            INTERVAL = 15, DUCKDB_TYPE_DUCKDB_TYPE_INTERVAL;
            HUGEINT = 16, DUCKDB_TYPE_DUCKDB_TYPE_HUGEINT;
            VARCHAR = 17, DUCKDB_TYPE_DUCKDB_TYPE_VARCHAR;
            BLOB = 18, DUCKDB_TYPE_DUCKDB_TYPE_BLOB;
            DECIMAL = 19, DUCKDB_TYPE_DUCKDB_TYPE_DECIMAL;
            TIMESTAMP_S = 20, DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_S;
            TIMESTAMP_MS = 21, DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_MS;
            TIMESTAMP_NS = 22, DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_NS;
            ENUM = 23, DUCKDB_TYPE_DUCKDB_TYPE_ENUM;
            LIST = 24, DUCKDB_TYPE_DUCKDB_TYPE_LIST;
            STRUCT = 25, DUCKDB_TYPE_DUCKDB_TYPE_STRUCT;
            MAP = 26, DUCKDB_TYPE_DUCKDB_TYPE_MAP;
            UUID = 27, DUCKDB_TYPE_DUCKDB_TYPE_UUID;
            UNION = 28, DUCKDB_TYPE_DUCKDB_TYPE_UNION;
            BIT = 29, DUCKDB_TYPE_DUCKDB_TYPE_BIT;
            TIME_TZ = 30, DUCKDB_TYPE_DUCKDB_TYPE_TIME_TZ;
            TIMESTAMP_TZ = 31, DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_TZ;
            UHUGEINT = 32, DUCKDB_TYPE_DUCKDB_TYPE_UHUGEINT;
            ARRAY = 33, DUCKDB_TYPE_DUCKDB_TYPE_ARRAY;
            ANY = 34, DUCKDB_TYPE_DUCKDB_TYPE_ANY;
            BIGNUM = 35, DUCKDB_TYPE_DUCKDB_TYPE_BIGNUM;
            SQLNULL = 36, DUCKDB_TYPE_DUCKDB_TYPE_SQLNULL;
            TIME_NS = 39, DUCKDB_TYPE_DUCKDB_TYPE_TIME_NS;
            GEOMETRY = 40, DUCKDB_TYPE_DUCKDB_TYPE_GEOMETRY;
            VARIANT = 41, DUCKDB_TYPE_DUCKDB_TYPE_VARIANT;
            TIMESTAMP_TZ_NS = 42, DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_TZ_NS;
        }
    };
}

pub mod id {
    macro_rules! ids {
        ($($name:ident = $id:literal, $bound:ident;)+) => { $(pub const $name: super::TypeId = $id;)+ };
    }

    with_ids!(ids);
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

pub type Callback<T> = unsafe extern "C" fn(T);
pub type Call = unsafe extern "C" fn(CallInfo, ChunkPtr, VectorPtr);
pub type Scan = unsafe extern "C" fn(CallInfo, ChunkPtr);

/// Hands a macro each function's signature.
macro_rules! with_functions {
    ($then:ident) => { $then! {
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
    }};
}
