/* Reads flights as CSV from the standard input, and prints their features as CSV. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "flights.h"

enum { BATCH = 64, LINE = 256 };

/* Takes the next field of a line. The text is borrowed from the line, and not copied. */
static specgen_str text(char **line) {
    specgen_str field = {*line, strcspn(*line, ",\r\n")};
    *line += field.len + ((*line)[field.len] == ',');
    return field;
}

static int32_t integer(char **line) { return atoi(text(line).data); }

static flights_row_in parse(char *line) {
    flights_row_in row;
    row.row_id = atoll(text(&line).data);
    row.month = integer(&line);
    row.day = integer(&line);
    row.hour = integer(&line);
    row.minute = integer(&line);
    row.sched_arr_time = integer(&line);
    row.carrier = text(&line);
    row.flight = integer(&line);
    row.tailnum.value = text(&line);
    row.tailnum.valid = row.tailnum.value.len > 0;
    row.origin = text(&line);
    row.dest = text(&line);
    row.distance = integer(&line);
    specgen_str delay = text(&line);
    row.dep_delay.valid = delay.len > 0;
    if (row.dep_delay.valid) row.dep_delay.value = strtod(delay.data, NULL);
    return row;
}

static void show_bool(bool value) { printf(",%s", value ? "true" : "false"); }
static void show_integer(int64_t value) { printf(",%" PRId64, value); }
static void show_double(double value) { printf(",%.17g", value); }
static void show_text(specgen_str value) { printf(",\"%.*s\"", (int)value.len, value.data); }

/* A DECIMAL of up to 18 digits is all in the low word. */
static void show_decimal(specgen_i128 value, int scale) {
    printf(",%" PRId64 "e-%d", (int64_t)value.low, scale);
}
static void show_tenths(specgen_i128 value) { show_decimal(value, 1); }
static void show_thousandths(specgen_i128 value) { show_decimal(value, 3); }

#define NULLABLE(show, field) ((field).valid ? show((field).value) : (void)putchar(','))

static void print(const flights_row_out *row) {
    printf("%" PRId64, row->row_id);
    show_text(row->carrier_code);
    show_text(row->flight_code);
    show_text(row->route_key);
    NULLABLE(show_text, row->tail_suffix);
    show_integer(row->dep_minute_of_day);
    NULLABLE(show_integer, row->arr_minute_of_day);
    show_bool(row->is_overnight);
    show_text(row->day_part);
    NULLABLE(show_double, row->hour_mean_dep_delay);
    NULLABLE(show_double, row->log_distance);
    show_thousandths(row->distance_km);
    NULLABLE(show_double, row->typical_speed_mph);
    show_bool(row->dep_delay_missing);
    show_double(row->dep_delay_clipped);
    NULLABLE(show_double, row->dep_delay_signed_log);
    NULLABLE(show_double, row->dep_delay_z);
    NULLABLE(show_double, row->dep_delay_surprise);
    NULLABLE(show_integer, row->dep_delay_tens);
    NULLABLE(show_double, row->carrier_late_rate);
    show_bool(row->is_new_route);
    NULLABLE(show_double, row->route_late_rate);
    NULLABLE(show_double, row->blended_delay);
    NULLABLE(show_double, row->dest_season_delay);
    show_integer(row->dest_season_support);
    NULLABLE(show_bool, row->worse_than_ever);
    NULLABLE(show_integer, row->plane_age);
    show_text(row->maker);
    show_tenths(row->engine_score);
    NULLABLE(show_double, row->seat_kilomiles);
    NULLABLE(show_bool, row->is_big_long_haul);
    putchar('\n');
}

int main(void) {
    static char lines[BATCH][LINE];
    flights_row_in requests[BATCH];
    flights_row_out rows[BATCH];
    flights_arena *arena = flights_arena_new(0);
    specgen_result result = {.status = SPECGEN_OK};

    /* The first line is the header. */
    size_t count = fgets(lines[0], LINE, stdin) ? BATCH : 0;
    for (size_t first = 0; count == BATCH && result.status == SPECGEN_OK; first += count) {
        for (count = 0; count < BATCH && fgets(lines[count], LINE, stdin); count++) {
            requests[count] = parse(lines[count]);
        }
        result = flights_run(requests, count, rows, BATCH, arena);
        if (result.status == SPECGEN_OK) {
            for (size_t at = 0; at < result.count; at++) print(&rows[at]);
        } else {
            fprintf(stderr, "request %zu, column %s: %s\n", first + result.request, result.column,
                    result.cause);
        }
    }
    flights_arena_free(arena);
    return result.status != SPECGEN_OK;
}
