//! The insides of string literals that are too long for a line.

use std::sync::LazyLock;

use specgen_ir::literal::text;

/// The bytes of a long literal that go on one line.
const LINE: usize = 64;

/// The shortest spelling of each byte that is safe at the start of a continued line.
static ESCAPES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let escape = |byte: u8| match byte {
        0 => "\\0".to_owned(),
        b' ' => "\\x20".to_owned(),
        _ => byte.escape_ascii().to_string(),
    };
    (0..=u8::MAX).map(escape).collect()
});

/// Appends the inside of a long byte string, as continued lines.
pub fn write_bytes(out: &mut String, bytes: &[u8]) {
    // Macros run this unoptimised on many megabytes, where a call for each byte is the cost.
    let escapes: Vec<([u8; 4], usize)> = (ESCAPES.iter())
        .map(|text| (std::array::from_fn(|at| *text.as_bytes().get(at).unwrap_or(&0)), text.len()))
        .collect();
    let escapes = &escapes[..];
    let mut line = [0; 4 * LINE];
    for bytes in bytes.chunks(LINE) {
        let (mut at, mut len) = (0, 0);
        while at < bytes.len() {
            let (escape, count) = escapes[bytes[at] as usize];
            [line[len], line[len + 1], line[len + 2], line[len + 3]] = escape;
            (at, len) = (at + 1, len + count);
        }
        out.push_str(&String::from_utf8_lossy(&line[..len]));
        out.push_str("\\\n");
    }
}

/// Appends the inside of a long string, as continued lines.
pub fn write_text(out: &mut String, mut rest: &str) {
    while !rest.is_empty() {
        let (line, after) = rest.split_at(rest.ceil_char_boundary(LINE));
        let quoted = text(line);
        let inside = &quoted[1..quoted.len() - 1];
        // A continued line loses the spaces that it starts with.
        match inside.strip_prefix(' ') {
            Some(inside) => out.extend(["\\x20", inside]),
            None => out.push_str(inside),
        }
        out.push_str("\\\n");
        rest = after;
    }
}
