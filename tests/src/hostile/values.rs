//! Arguments that are chosen to be slow.

use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_runtime::Interval;

/// An argument, and what to call it.
pub type Named = (String, Value);

/// What a text starts with, repeats and ends with.
const TEXTS: [(&str, &str, &str); 20] = [
    ("", "a", ""),
    ("", "b", "a"),
    ("", "é", ""),
    ("", "è", "é"),
    ("", "ab ", ""),
    ("%", "a", "b%"),
    ("%", "a_", "b%"),
    ("*[", "b", "]*"),
    ("*", "a?", "b*"),
    ("", r"\1", ""),
    ("e", "\u{301}\u{316}", ""),
    ("", "🇳", ""),
    ("", "한", ""),
    ("", "0", "1"),
    ("0.", "9", "e999999999"),
    ("", " ", "2024-01-01"),
    ("", "1 us ", ""),
    ("[", "1,", "1]"),
    ("", "[", ""),
    ("", "a/../", ""),
];

/// Integers whose hashes share a bucket of `list_distinct`'s table, at the sizes that it grows to.
pub fn colliding(count: usize) -> impl Iterator<Item = i64> {
    // The inverse of the hash's multiplier.
    const INVERSE: u64 = 0xcfee_444d_8b59_a89b;
    let fold = |bits: u64| bits ^ bits >> 32;
    let step: u64 = if count <= 127 { 29 * 59 * 127 } else { 20_753 * 42_043 * 85_229 };
    (0..count as u64).map(move |at| {
        let unmixed =
            (0..2).fold(fold(at.wrapping_mul(step)), |bits, _| fold(bits.wrapping_mul(INVERSE)));
        unmixed as i64
    })
}

fn texts(bytes: usize) -> Vec<(String, String)> {
    let repeated = TEXTS.iter().map(|(start, unit, end)| {
        (
            format!("{start}({unit})…{end}"),
            format!("{start}{}{end}", unit.repeat(bytes / unit.len())),
        )
    });
    let mut rng = fastrand::Rng::with_seed(bytes as u64);
    let mut random = |name: &str, chars: std::ops::Range<char>| {
        let count = bytes / chars.start.len_utf8();
        (name.to_owned(), (0..count).map(|_| rng.char(chars.clone())).collect())
    };
    let random = [random("random a and b", 'a'..'c'), random("random CJK", '一'..'龥')];
    let short = ["a", " "].map(|text| (format!("{text:?}"), text.to_owned()));
    repeated.chain(random).chain(short).collect()
}

/// JSON that is wide, that is deep, and that is both.
fn documents(bytes: usize) -> Vec<Named> {
    let items = |item: &dyn Fn(usize) -> String| {
        Vec::from_iter((0..bytes / item(99_999).len()).map(item)).join(",")
    };
    let deep = |inner: &str| format!("{}{inner}{}", r#"{"a":"#.repeat(250), "}".repeat(250));
    let all = [
        ("many keys", format!("{{{}}}", items(&|at| format!(r#""k{at}":{at}"#)))),
        ("one key many times", format!("{{{}}}", items(&|at| format!(r#""\u0061":{at}"#)))),
        ("many numbers", format!("[{}]", items(&|at| format!("{at}e-9")))),
        ("many objects", format!("[{}]", items(&|at| format!(r#"{{"k{at}":[]}}"#)))),
        ("many deep objects", format!("[{}]", items(&|_| deep("1")))),
        ("a long array deep down", deep(&format!("[{}]", items(&|at| at.to_string())))),
    ];
    all.map(|(name, text)| (name.to_owned(), (*text).into())).into()
}

/// Values of a type, of about `bytes` each where the type allows.
pub fn of(ty: &Type, bytes: usize) -> Vec<Named> {
    let named = |values: Vec<Value>| values.into_iter().map(|it| (format!("{it:?}"), it)).collect();
    let ints = |values: &[i128]| named(values.iter().map(|&value| Value::Int(value)).collect());
    match ty {
        Type::Varchar => {
            texts(bytes).into_iter().map(|(name, text)| (name, (*text).into())).collect()
        }
        Type::Blob => [b'a', 0xc3, 0xff]
            .map(|byte| (format!("({byte:#x})…"), Value::Blob(vec![byte; bytes].into())))
            .into(),
        Type::Boolean => named(vec![Value::Bool(true)]),
        Type::Int(Int::U128) | Type::Uuid => named(vec![Value::Huge(u128::MAX)]),
        Type::Int(int) => {
            let (least, most) = int.range().unwrap_or((0, 0));
            // Around the sizes at which a limit is reached, the most work is done.
            let sizes =
                [2, 240, 100_000, 3_000_000, 15_000_000, 30_000_000, 120_000_000, 1_000_000_000];
            ints(
                &sizes
                    .into_iter()
                    .filter(|&size| size < most)
                    .chain([least, most])
                    .collect::<Vec<_>>(),
            )
        }
        Type::Float => named([1e-45, 3e38].map(Value::Float).into()),
        Type::Double => named([5e-324, 170.5, 1.7e308].map(Value::Double).into()),
        Type::Date => ints(&[0, 2_000_000_000]),
        Type::Timestamp(_) | Type::TimestampTz => ints(&[0, 7_000_000, 9_000_000_000_000_000_000]),
        Type::Interval => {
            let spans =
                [Interval::new(0, 0, 1), Interval::new(1, 0, 0), Interval::new(i32::MAX, 1, 1)];
            named(spans.map(Value::Interval).into())
        }
        Type::Enum(labels) => named(vec![(*labels[0]).into()]),
        Type::Array(element, size) => {
            let fill = |(name, value): Named| (name, Value::List(vec![value; *size].into()));
            of(element, bytes / size).into_iter().map(fill).collect()
        }
        Type::Struct(fields) => {
            let first = |(_, ty): &(String, Type)| of(ty, bytes / fields.len()).remove(0).1;
            vec![("a struct".into(), Value::Struct(fields.iter().map(first).collect()))]
        }
        Type::List(element) => lists(element, bytes),
        Type::Json => documents(bytes),
        _ if let Some((key, value)) = ty.entry() => {
            let key = |at: usize| {
                if *key == Type::Varchar {
                    (*at.to_string()).into()
                } else {
                    Value::Int(at as i128)
                }
            };
            let value = of(value, 8).remove(0).1;
            let entries = (0..bytes / 16).map(|at| Value::Struct([key(at), value.clone()].into()));
            vec![("many keys".into(), Value::List(entries.collect()))]
        }
        _ => ints(&[1, 999]),
    }
}

fn lists(element: &Type, bytes: usize) -> Vec<Named> {
    let mut rng = fastrand::Rng::with_seed(bytes as u64);
    let mut list = |name: &str, count: usize, item: &dyn Fn(u32) -> Value| {
        (name.to_owned(), Value::List((0..count).map(|_| item(rng.u32(..))).collect()))
    };
    let same = of(element, 8).remove(0).1;
    let mut all = vec![list("one value…", bytes / 8, &|_| same.clone())];
    match element {
        Type::Varchar => {
            all.push(list("random words", bytes / 8, &|bits| (*format!("{bits:x}")).into()));
            let alike = |bits| (*format!("{bits:a>1000}")).into();
            all.push(list("long words that start alike", bytes / 1000, &alike));
        }
        Type::Double => all.push(list("random", bytes / 8, &|bits| Value::Double(bits.into()))),
        &Type::BIGINT => {
            all.push(list("random", bytes / 8, &|bits| Value::Int(bits.into())));
            let values = colliding(bytes / 8).map(|value| Value::Int(value.into()));
            all.push(("colliding".into(), Value::List(values.collect())));
        }
        _ => {}
    }
    all
}
