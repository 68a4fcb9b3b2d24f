//! Seeded changes to a file's content.

use fastrand::Rng;

/// What is put into text, each apart from the next by a `|`.
const PIECES: &str = "(|)|[|]|{|}|,|;|.|*|'|\"|\\|--|/*|*/|$$|::|=|<|+|-|/|%|//|^|\n|\r|\t|\0|\u{a0}|\u{feff}|\u{202e}|é|😀|\
    NULL|0|-1|0.1|1e400|2147483648|99999999999999999999999999999999999999999|'nan'|''|'2024-02-30'|[]|\
    SELECT|FROM|WHERE|JOIN|LEFT|FULL|SEMI|ANTI|ASOF|LATERAL|NATURAL|POSITIONAL|AS|NOT|OR|AND|IS NULL|DISTINCT|\
    GROUP BY ALL|ORDER BY 1|LIMIT 1|UNION ALL|OVER ()|RECURSIVE|COLUMNS(*)|__THIS__|rowid|#1|$1|\
    ::TINYINT|::FLOAT|::HUGEINT|::DECIMAL(38, 20)|::VARCHAR|::JSON|::BIT|COLLATE nocase|self|r#type|\"a b\"";

/// What is put around a word. `@` stands for the word.
const WRAPPERS: [&str; 14] = [
    "(@)",
    "-@",
    "[@]",
    "{'f': @}",
    "(@, @)",
    "(SELECT @)",
    "(FROM @)",
    "try(@)",
    "unnest([@, @])",
    "coalesce(@, NULL)",
    "sum(@)",
    "max(@) OVER ()",
    "CASE WHEN @ IS NULL THEN error('no') ELSE @ END",
    "nullif(@, @)",
];

/// Makes from one to three changes.
pub fn damage(rng: &mut Rng, content: Vec<u8>) -> Vec<u8> {
    let changes = [1, 1, 2, 3][rng.usize(..4)];
    (0..changes).fold(content, |content, _| match String::from_utf8(content) {
        Ok(text) if rng.u8(..8) > 0 => change_words(rng, &text).into_bytes(),
        Ok(text) => change_bytes(rng, text.into_bytes()),
        Err(binary) => change_bytes(rng, binary.into_bytes()),
    })
}

fn change_bytes(rng: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    let at = rng.usize(..=bytes.len());
    let end = bytes.len().min(at + rng.usize(1..8));
    match rng.u8(..6) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => bytes.insert(at, rng.u8(..)),
        3 => bytes[at..end].fill(0xff),
        _ => bytes[at..end].iter_mut().take(1).for_each(|byte| *byte ^= 1 << rng.u8(..8)),
    }
    bytes
}

fn change_words(rng: &mut Rng, text: &str) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let chars: Vec<char> = text.chars().collect();
    let runs = chars.chunk_by(|&a, &b| is_in_word(a) && is_in_word(b) || a == ' ' && b == ' ');
    let mut runs: Vec<String> = runs.map(String::from_iter).collect();
    let words: Vec<usize> =
        (0..runs.len()).filter(|&at| runs[at].starts_with(is_in_word)).collect();
    let (Some(&word), Some(&other)) = (rng.choice(&words), rng.choice(&words)) else {
        return text.to_owned();
    };
    let piece = rng.choice(PIECES.split('|').collect::<Vec<_>>()).unwrap_or_default();
    let (any, wrapper) = (rng.usize(..runs.len()), WRAPPERS[rng.usize(..WRAPPERS.len())]);
    match rng.u8(..12) {
        0 => runs[any].clear(),
        1 => runs[any] = runs[any].repeat([2, 30, 3000][rng.usize(..3)]),
        2 => runs[word] = piece.to_owned(),
        3 | 4 => runs[word] += &format!(" {piece} "),
        5 | 6 => runs[word] = runs[other].clone(),
        7..=9 => runs[word] = wrapper.replace('@', &runs[word]),
        line_change => {
            let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
            let at = rng.usize(..lines.len());
            let line = lines.remove(at);
            if line_change == 10 {
                lines.splice(at..at, [line, line]);
            }
            return lines.concat();
        }
    }
    runs.concat()
}
