//! What a query with `stream` has in place of `run`: in the header, and in the library.

use specgen_ir::options::Shape;

/// `data` is the parameter for a pack, and `lent` the end of a sentence on it.
pub fn declarations(name: &str, shape: Shape, data: &str, lent: &str) -> String {
    let gives = match shape {
        Shape::Map => "An event gives one row.",
        Shape::Filter => "An event gives at most one row.",
        _ => "An event may give many rows.",
    };
    format!(
        r#"/*
 * The earlier events that the query's windows can still reach. Threads can share it only between
 * calls that take it as const.
 */
typedef struct {name}_state {name}_state;

/* An event that it cannot hold within `limit` bytes is SPECGEN_STATE_FULL. 0 stands for 1 GiB. */
{name}_state *{name}_state_new(size_t limit);

/* It does nothing with a null pointer. */
void {name}_state_free({name}_state *state);

/*
 * Gives the size of the saved state, which is then in `bytes` if that is at most `capacity`.
 * To learn the size alone, pass a null pointer.
 */
size_t {name}_state_save(const {name}_state *state, void *bytes, size_t capacity);

/*
 * Reads a saved state, with the limit that it had.
 *
 * It gives a null pointer if the state is damaged, or is for other windows. Unless `error` is null,
 * it then writes why there: UTF-8 and a NUL, cut to `error_size` bytes in all.
 */
{name}_state *{name}_state_load(const void *bytes, size_t len, char *error, size_t error_size);

/* How many events it has recorded, the bytes that count towards its limit, and that limit. */
uint64_t {name}_state_events(const {name}_state *state);
size_t {name}_state_bytes(const {name}_state *state);
size_t {name}_state_limit(const {name}_state *state);

/* It drops nothing. 0 stands for 1 GiB. */
void {name}_state_set_limit({name}_state *state, size_t limit);

/*
 * Answers an event, writes its rows to `out`, which has room for `capacity`, and records it.
 * Unless the status is SPECGEN_OK, `out` is untouched and the event is not recorded.
 * {gives}
 *
 * The text and lists of the rows, and the result's column and cause, last until the arena is next
 * used or freed. The rows may also point to the text and lists of the event{lent}.
 */
specgen_result {name}_run_one({data}{name}_state *state, const {name}_row_in *event,
    {name}_row_out *out, size_t capacity, {name}_arena *arena);

/* The same, but it records nothing. */
specgen_result {name}_peek_one({data}const {name}_state *state, const {name}_row_in *event,
    {name}_row_out *out, size_t capacity, {name}_arena *arena);

/*
 * Both, from an event's JSON object. `answer` is its row or null, or an array if an event may give
 * many. It is followed by a NUL, and lasts until the arena is next used or freed, so copy it before
 * it is another call's event.
 */
specgen_result {name}_run_one_json({data}{name}_state *state, const char *json, size_t len,
    specgen_str *answer, {name}_arena *arena);
specgen_result {name}_peek_one_json({data}const {name}_state *state, const char *json, size_t len,
    specgen_str *answer, {name}_arena *arena);"#
    )
}

/// `data` names the parameter for a pack, or is empty.
pub fn functions(name: &str, shape: Shape, data: &str) -> String {
    let state = "new free save load events bytes limit set_limit".split(' ');
    let state: String = state.map(|function| format!(" {name}_state_{function}")).collect();
    let is_many = shape == Shape::Many;
    format!(
        "c::stream::events!(Hosted: {name}_run_one {name}_peek_one({data}) {is_many});\n\
         c::json::function!(Hosted: {name}_run_one_json({data}) {is_many} Run mut);\n\
         c::json::function!(Hosted: {name}_peek_one_json({data}) {is_many} Peek);\n\
         c::stream::state!(State:{state});\n"
    )
}
