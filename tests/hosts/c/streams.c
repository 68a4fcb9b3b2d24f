/* Prints the rows of the events on its input, and restarts from a saved state after each tenth. */

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "paid.h"

#ifdef PAID_SIGNATURE
#define DATA data,
#else
#define DATA
#endif

static paid_state *restarted(paid_state *state) {
    size_t size = paid_state_save(state, NULL, 0);
    char *saved = malloc(size), error[100];
    assert(paid_state_save(state, saved + 1, size - 1) == size);
    assert(paid_state_save(state, saved, size) == size);
    paid_state_free(state);
    assert(!paid_state_load(saved, size - 1, error, sizeof error) && strstr(error, "damaged"));
    assert(!paid_state_load(NULL, size, NULL, 0));
    state = paid_state_load(saved, size, error, sizeof error);
    free(saved);
    assert(state);
    return state;
}

int main(void) {
#ifdef PAID_SIGNATURE
    paid_data *data = paid_data_open("paid.pack", NULL, 0);
#endif
    paid_arena *arena = paid_arena_new(0);
    paid_state *state = paid_state_new(1 << 20);
    paid_row_in event = {.card.valid = true, .amount.valid = true};
    paid_row_out out[2], peeked[2];
    char card[16];
    uint64_t count = 0;
    while (scanf("%" SCNd64 "%" SCNd64 "%15s%" SCNd64, &event.id, &event.second, card,
                 &event.amount.value) == 4) {
        event.card.value = (specgen_str){card, strlen(card)};
        specgen_result peek = paid_peek_one(DATA state, &event, peeked, 2, arena);
        specgen_result result = paid_run_one(DATA state, &event, out, peek.count - 1, arena);
        assert(result.status == SPECGEN_BUFFER_TOO_SMALL && result.count == peek.count);
        assert(paid_state_events(state) == count);
        result = paid_run_one(DATA state, &event, out, result.count, arena);
        assert(result.status == SPECGEN_OK && paid_state_events(state) == ++count);
        for (size_t at = 0; at < result.count; at++) {
            assert(out[at].spent.value == peeked[at].spent.value);
            printf("%" PRId64 " %" PRId64 "\n", out[at].id, out[at].spent.value);
        }
        if (count % 10 == 0) state = restarted(state);
    }
    assert(paid_state_limit(state) == 1 << 20 && paid_state_bytes(state) > 0);

    paid_row_in late = event, invalid = event, stranger = event;
    late.second = 0;
    invalid.card.value = (specgen_str){"\xff", 1};
    stranger.card.value = (specgen_str){"a card that has never paid before", 33};
    assert(paid_run_one(DATA state, &late, out, 2, arena).status == SPECGEN_LATE_EVENT);
    assert(paid_run_one(DATA state, &invalid, out, 2, arena).status == SPECGEN_INVALID_UTF8);
    assert(paid_run_one(DATA state, NULL, out, 2, arena).status == SPECGEN_NULL_POINTER);
    assert(paid_run_one(DATA NULL, &event, out, 2, arena).status == SPECGEN_NULL_POINTER);
    paid_state_set_limit(state, 1);
    assert(paid_run_one(DATA state, &stranger, out, 2, arena).status == SPECGEN_STATE_FULL);
    assert(paid_state_events(state) == count);

    paid_state_free(state);
    paid_state_free(NULL);
    paid_arena_free(arena);
#ifdef PAID_SIGNATURE
    paid_data_free(data);
#endif
    return 0;
}
