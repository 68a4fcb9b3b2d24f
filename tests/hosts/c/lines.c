/* Answers each line of JSON with a line, or else with the status, the request, the column and the cause. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>

#include "query.h"

int main(void) {
    query_arena *arena = query_arena_new(0);
#ifdef STREAM
    query_state *state = query_state_new(0);
#endif
    char *line = NULL;
    size_t room = 0;
    for (ssize_t len; (len = getline(&line, &room, stdin)) > 0;) {
        specgen_str answer;
#ifdef STREAM
        query_peek_one_json(state, line, (size_t)len, &answer, arena);
        specgen_result result = query_run_one_json(state, line, (size_t)len, &answer, arena);
#else
        specgen_result result = query_run_json(line, (size_t)len, &answer, arena);
#endif
        if (result.status == SPECGEN_OK) {
            puts(answer.data);
        } else {
            printf("%d %d %s: %s\n", (int)result.status, (int)result.request, result.column, result.cause);
        }
    }
    free(line);
#ifdef STREAM
    query_state_free(state);
#endif
    query_arena_free(arena);
    return 0;
}
