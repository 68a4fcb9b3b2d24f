/* The rows of a request need not stand together. */

#include <assert.h>

#include "baskets.h"

int main(void) {
    baskets_row_in rows[4] = {
        {.basket = {true, {"b", 1}}, .line = 0, .price = {true, 1}},
        {.line = 1, .price = {true, 5}},
        {.basket = {true, {"b", 1}}, .line = 2, .price = {true, 9}},
        {.basket = {true, {"a", 1}}, .line = 3, .price = {true, 2}},
    };
    const int wanted[4][3] = {{0, 2, 2}, {2, 2, 1}, {1, 1, 1}, {3, 1, 1}};
    baskets_row_out out[4];
    baskets_arena *arena = baskets_arena_new(0);
    specgen_result result = baskets_run(rows, 4, out, 4, arena);
    assert(result.status == SPECGEN_OK && result.count == 4);
    for (int at = 0; at < 4; at++) {
        assert(out[at].line == wanted[at][0]);
        assert(out[at].size.value == wanted[at][1] && out[at].place.value == wanted[at][2]);
    }

    rows[3].price.value = INT64_MAX;
    result = baskets_run(rows, 4, out, 4, arena);
    assert(result.status == SPECGEN_TRAP && result.request == 3);
    baskets_arena_free(arena);
    return 0;
}
