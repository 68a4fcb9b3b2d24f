/* Opens two packs, prints their fingerprints and rows as JSON, and fails to open bad ones. */

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "features.h"

static void print_text(const char *key, specgen_opt_str text) {
    if (text.valid) {
        printf("\"%s\": \"%.*s\", ", key, (int)text.value.len, text.value.data);
    } else {
        printf("\"%s\": null, ", key);
    }
}

static void serve(const features_data *data, features_arena *arena) {
    const features_row_in requests[4] = {
        {.seg = {true, {"new", 3}}, .age = {true, 40}},
        {.seg = {true, {"old", 3}}, .age = {true, 40}},
        {.seg = {true, {"a rather longer key", 19}}, .age = {true, 40}},
        {.age = {true, 40}},
    };
    features_row_out rows[4];
    specgen_result result = features_run(data, requests, 4, rows, 4, arena);
    assert(result.status == SPECGEN_OK && result.count == 4);
    printf("\"%s\"\n", features_data_fingerprint(data));
    for (int at = 0; at < 4; at++) {
        printf("{");
        print_text("seg", rows[at].seg);
        print_text("label", rows[at].label);
        rows[at].extra.valid ? printf("\"extra\": %.17g, ", rows[at].extra.value) : printf("\"extra\": null, ");
        rows[at].score.valid ? printf("\"score\": %d}\n", rows[at].score.value) : printf("\"score\": null}\n");
    }
}

/* The bytes are freed before the pack is used. */
static features_data *from_bytes(const char *path) {
    char error[200], *bytes = malloc(1 << 16);
    FILE *file = fopen(path, "rb");
    size_t len = fread(bytes + 1, 1, (1 << 16) - 1, file);
    fclose(file);
    assert(!features_data_from_bytes(bytes + 1, len - 1, error, sizeof error) && strstr(error, "damaged"));
    features_data *data = features_data_from_bytes(bytes + 1, len, NULL, 0);
    free(bytes);
    return data;
}

static void bad_packs(void) {
    char error[200];
    assert(!features_data_open("absent.pack", error, sizeof error) && strstr(error, "cannot open absent.pack"));
    assert(!features_data_open("\xff", error, sizeof error) && strstr(error, "cannot open"));
    assert(!features_data_open(NULL, error, sizeof error) && strstr(error, "null pointer"));
    assert(!features_data_from_bytes(NULL, 1, error, sizeof error) && strstr(error, "null"));
    assert(!features_data_from_bytes(NULL, 0, error, sizeof error) && strstr(error, "not a pack"));
    assert(!features_data_open("absent.pack", NULL, sizeof error));

    /* The message is cut between characters, and valgrind sees any write past its room. */
    for (size_t size = 0; size <= 15; size++) {
        char *room = malloc(size);
        assert(!features_data_open("\xc3\xa9.pack", room, size));
        assert(size == 0 || strlen(room) == (size == 14 ? 12 : size - 1));
        free(room);
    }
}

int main(int count, char **paths) {
    assert(count == 3 && strcmp(features_signature(), FEATURES_SIGNATURE) == 0);
    features_arena *arena = features_arena_new(0);
    features_data *first = features_data_open(paths[1], NULL, 0), *second = from_bytes(paths[2]);
    assert(first && second);
    serve(first, arena);
    features_data_free(first);
    serve(second, arena);
    features_data_free(second);

    bad_packs();
    specgen_result result = features_run(NULL, NULL, 0, NULL, 0, arena);
    assert(result.status == SPECGEN_NULL_POINTER && strstr(result.cause, "data"));
    assert(strcmp(features_data_fingerprint(NULL), "") == 0);
    features_data_free(NULL);
    features_arena_free(arena);
}
