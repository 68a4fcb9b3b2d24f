/* Two queries in one program, and each way in which a call can fail. */

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "checked.h"
#include "zscore.h"

static specgen_str str(const char *text) { return (specgen_str){text, strlen(text)}; }

/* All but the flags is left uninitialised, so that valgrind sees any read of it. */
static checked_row_in *two_requests(void) {
    checked_row_in *rows = malloc(2 * sizeof *rows);
    for (int at = 0; at < 2; at++) {
        rows[at].int_ = 2;
        rows[at].name.valid = rows[at].price.valid = rows[at].size.valid = false;
        rows[at].vector.valid = rows[at].tags.valid = false;
    }
    return rows;
}

/* The second request must fail, and leave the output as it was. */
static void expect(checked_row_in *rows, specgen_status status, const char *column, const char *cause) {
    checked_arena *arena = checked_arena_new(1 << 20);
    checked_row_out out[8] = {{.twice = -1}};
    specgen_result result = checked_run(rows, 2, out, 8, arena);
    assert(result.status == status && result.request == 1 && result.count == 0);
    assert(!column || strcmp(result.column, column) == 0);
    assert(strstr(result.cause, cause));
    assert(out[0].twice == -1);
    checked_arena_free(arena);
    free(rows);
}

static void bad_requests(void) {
    checked_row_in *rows = two_requests();
    rows[1].int_ = INT32_MIN;
    expect(rows, SPECGEN_TRAP, "twice", "Out of Range");

    rows = two_requests();
    rows[1].int_ = 1000000;
    expect(rows, SPECGEN_TRAP, NULL, "arena");

    rows = two_requests();
    rows[1].name = (specgen_opt_str){true, str("\xc3")};
    expect(rows, SPECGEN_INVALID_UTF8, "name", "UTF-8");

    rows = two_requests();
    rows[1].name = (specgen_opt_str){true, {NULL, 1}};
    expect(rows, SPECGEN_NULL_POINTER, "name", "null");

    rows = two_requests();
    rows[1].price = (specgen_opt_i128){true, {10000, 0}};
    expect(rows, SPECGEN_INVALID_VALUE, "price", "digits");

    rows = two_requests();
    rows[1].size = (specgen_opt_str){true, str("medium")};
    expect(rows, SPECGEN_INVALID_VALUE, "size", "ENUM");

    rows = two_requests();
    rows[1].vector = (specgen_opt_list_f32){true, {(float[]){1}, 1, NULL}};
    expect(rows, SPECGEN_INVALID_VALUE, "vector", "length");

    rows = two_requests();
    checked_struct1 tag = {.key = {true, str("\xff")}};
    rows[1].tags = (checked_opt_list_struct1){true, {&tag, 1, NULL}};
    expect(rows, SPECGEN_INVALID_UTF8, "tags", "UTF-8");
}

static void bad_calls(void) {
    checked_arena *arena = checked_arena_new(0);
    checked_row_in *rows = two_requests();
    checked_row_out out[4];
    assert(checked_run(rows, 2, out, 4, NULL).status == SPECGEN_NULL_POINTER);
    assert(checked_run(NULL, 2, out, 4, arena).status == SPECGEN_NULL_POINTER);
    assert(checked_run(rows, 2, NULL, 4, arena).status == SPECGEN_NULL_POINTER);
    assert(checked_run(rows, SIZE_MAX, out, 4, arena).status == SPECGEN_INVALID_VALUE);
    assert(checked_run(NULL, 0, NULL, 0, arena).status == SPECGEN_OK);

    specgen_result result = checked_run(rows, 2, out, 3, arena);
    assert(result.status == SPECGEN_BUFFER_TOO_SMALL && result.request == SIZE_MAX);
    assert(result.count == 4 && checked_run(rows, 2, NULL, 0, arena).count == 4);
    assert(checked_run(rows, 2, out, 4, arena).status == SPECGEN_OK);
    checked_arena_free(arena);
    checked_arena_free(NULL);
    free(rows);
}

static void nested_values(void) {
    checked_arena *arena = checked_arena_new(0);
    checked_row_in *rows = two_requests();
    checked_struct1 *tags = malloc(2 * sizeof *tags);
    tags[1] = (checked_struct1){.key = {true, str("k")}, .class_ = {true, true}};
    rows[1].name = (specgen_opt_str){true, {NULL, 0}};
    rows[1].price = (specgen_opt_i128){true, {(uint64_t)-150, -1}};
    rows[1].vector = (specgen_opt_list_f32){true, {(float[]){1, 2}, 2, NULL}};
    rows[1].tags = (checked_opt_list_struct1){true, {tags, 2, (bool[]){false, true}}};

    checked_row_out out[4];
    assert(checked_run(rows, 2, out, 4, arena).count == 4);
    assert(!out[0].shout.valid && !out[0].tags.valid && out[3].step.value == 1 && out[3].twice == 4);
    assert(out[3].shout.value.len == 1 && out[3].shout.value.data[0] == '!');
    assert(out[3].dearer.value.low == (uint64_t)-50 && out[3].dearer.value.high == -1);
    assert(out[3].vector.value.len == 2 && out[3].vector.value.values[1] == 2);
    checked_list_struct1 got = out[3].tags.value;
    assert(got.len == 2 && !got.valid[0] && got.valid[1] && got.values[1].class_.value);
    checked_arena_free(arena);
    free(tags);
    free(rows);
}

static void limit_of_work(void) {
    checked_arena *arena = checked_arena_new(0);
    checked_row_in *rows = two_requests();
    checked_row_out out[4];
    checked_arena_set_work_limit(arena, 1);
    specgen_result result = checked_run(rows, 2, out, 4, arena);
    assert(result.status == SPECGEN_TRAP && strstr(result.cause, "limit of work"));
    checked_arena_set_work_limit(arena, 0);
    assert(checked_run(rows, 2, out, 4, arena).status == SPECGEN_OK);
    checked_arena_set_work_limit(NULL, 1);
    checked_arena_free(arena);
    free(rows);
}

static void another_query(void) {
    zscore_arena *arena = zscore_arena_new(0);
    zscore_row_in birds[] = {{7, {true, str("Emperor")}, {true, 1}}, {8, {true, str("Adelie")}, {0}}};
    zscore_row_out out[2];
    assert(zscore_run(birds, 2, out, 2, arena).count == 1 && out[0].row_id == 8 && !out[0].relative_mass.valid);
    zscore_arena_free(arena);
    assert(strcmp(zscore_fingerprint(), ZSCORE_FINGERPRINT) == 0);
    assert(strcmp(checked_fingerprint(), CHECKED_FINGERPRINT) == 0);
}

int main(void) {
    bad_requests();
    bad_calls();
    nested_values();
    limit_of_work();
    another_query();
}
