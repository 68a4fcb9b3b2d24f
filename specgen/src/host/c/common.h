#ifndef SPECGEN_COMMON_V1
#define SPECGEN_COMMON_V1

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __arm__
#define SPECGEN_WIDEST 8
#else
#define SPECGEN_WIDEST 16
#endif

#ifdef __cplusplus
#define SPECGEN_ALIGN_128 alignas(SPECGEN_WIDEST)
#define SPECGEN_LAYOUT(test) static_assert(test, "the library has another layout")
#else
#define SPECGEN_ALIGN_128 _Alignas(SPECGEN_WIDEST)
#define SPECGEN_LAYOUT(test) _Static_assert(test, "the library has another layout")
#endif

typedef enum specgen_status {
    SPECGEN_OK = 0,
    /* A SQL run-time error, such as an overflow, or a limit of the arena that was reached. */
    SPECGEN_TRAP = 1,
    /* The result's count is the capacity that is needed. */
    SPECGEN_BUFFER_TOO_SMALL = 2,
    SPECGEN_NULL_POINTER = 3,
    SPECGEN_INVALID_UTF8 = 4,
    /* A value that its SQL type does not have, or a misaligned pointer. */
    SPECGEN_INVALID_VALUE = 5,
    /* A fault of specgen's. */
    SPECGEN_INTERNAL_ERROR = 6,
    /* Only over a stream: an event beyond `lateness`, and one that the state cannot hold. */
    SPECGEN_LATE_EVENT = 7,
    SPECGEN_STATE_FULL = 8
} specgen_status;

typedef struct specgen_result {
    specgen_status status;
    /* How many rows were written. */
    size_t count;
    /* The index of the request that failed, or SIZE_MAX if none is to blame. */
    size_t request;
    /* The column that failed, and why. They may be empty, but are never null. */
    const char *column;
    const char *cause;
} specgen_result;

/* UTF-8 with no NUL at its end. Any pointer may be null if its length is 0. */
typedef struct specgen_str { const char *data; size_t len; } specgen_str;
typedef struct specgen_bytes { const uint8_t *data; size_t len; } specgen_bytes;
typedef struct specgen_interval { int32_t months; int32_t days; int64_t micros; } specgen_interval;
/* Also a DECIMAL(p, s) times 10^s, and a UUID. */
typedef struct specgen_i128 { SPECGEN_ALIGN_128 uint64_t low; int64_t high; } specgen_i128;
typedef struct specgen_u128 { SPECGEN_ALIGN_128 uint64_t low; uint64_t high; } specgen_u128;

/*
 * A DATE is days since 1970-01-01, a TIME microseconds since midnight, and a TIMESTAMP
 * microseconds (or the unit in its name) since 1970-01-01 00:00.
 * An `opt` is NULL unless `valid` is set. A `list` has no NULLs if `valid` is a null pointer.
 */

SPECGEN_LAYOUT(sizeof(specgen_status) == 4);

#endif
