/* Prints the ENUM and the ARRAY that each pack gives, going by their lengths. */

#include <assert.h>
#include <stdio.h>

#include "odd.h"

int main(int count, char **paths) {
    odd_arena *arena = odd_arena_new(0);
    for (int at = 1; at < count; at++) {
        odd_data *data = odd_data_open(paths[at], NULL, 0);
        odd_row_in request = {.id = 1};
        odd_row_out row;
        specgen_result result = odd_run(data, &request, 1, &row, 1, arena);
        assert(result.status == SPECGEN_OK && result.count == 1);
        printf("%.*s", (int)row.size.value.len, row.size.value.data);
        for (size_t element = 0; element < row.vector.value.len; element++) {
            printf(" %d", row.vector.value.values[element]);
        }
        printf("\n");
        odd_data_free(data);
    }
    odd_arena_free(arena);
}
