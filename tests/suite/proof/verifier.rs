//! Programs that break each of the verifier's laws, beside sound twins.

use specgen_ir::weights::{Dense, Kind, Real};
use specgen_ir::{Law, Model, Pass, Program};

const HEAD: &str = r#"
input "a": INTEGER?
output "x": INTEGER
table @0 "one" rows 2 unique {
    key "k": INTEGER = [1, 2] miss null
    column "v": INTEGER = [10, 20] miss null
}
table @1 "several" rows 2 many {
    key "k": INTEGER = [1, 1] miss null
}
const %0: bool = true
const %1: i32 = 2
const %2: i64 = 3
body {
    %3: bool, %4: i32 = input 0
"#;

/// A sound body, and edits that each break one law. An edit may be to [`HEAD`].
type Twins = (&'static str, &'static [(&'static str, &'static str, Law)]);

const TWINS: &[Twins] = &[
    (
        "%5: i32 = div(%4, %1) store 0(%5) emit",
        &[
            ("input 0", "input 1", Law::Reference),
            ("store 0(%5)", "store 0(%9)", Law::Reference),
            ("%5: i32 = div", "%4: i32 = div", Law::SingleDefinition),
            ("%5: i32 = div", "%1: i32 = div", Law::SingleDefinition),
            ("div(%4", "div(%5", Law::Scope),
            ("div(%4, %1)", "add(%4, %2)", Law::Types),
            ("%5: i32", "%5: f64", Law::Types),
            ("%3: bool, %4", "%4", Law::Flags),
            ("store 0(%5)", "store 0(%3, %5)", Law::Flags),
            ("\"x\": INTEGER", "\"x\": INTEGER?", Law::Flags),
            ("i32 = 2", "i32 = 2147483648", Law::Data),
            ("[10, 20]", "[10]", Law::Data),
            ("[10, 20]", "[10, null]", Law::Data),
            ("[1, 2]", "[2, 2]", Law::Data),
            ("div(%4, %1)", "div(%1, %4)", Law::Divisor),
            ("i32 = 2", "i32 = -1", Law::Divisor),
            ("store 0(%5)", "", Law::Stores),
            ("store 0(%5)", "store 0(%5) store 0(%4)", Law::Stores),
            ("emit", "skip", Law::Stores),
            ("emit", "yield ()", Law::Exits),
        ],
    ),
    (
        "%5: bool, %6: row<@0> = find @0(%4) if %3 %7: i32 = load @0.0(%6) store 0(%7) emit",
        &[
            ("find @0", "find @2", Law::Reference),
            ("find @0", "find @1", Law::Access),
            ("@0(%4)", "@0(%2)", Law::Types),
            ("(%6)", "(%4)", Law::Types),
        ],
    ),
    (
        "for %5: row<@1> in rows @1(%4) if %3 { store 0(%4) emit } skip",
        &[("rows @1", "rows @0", Law::Access), ("emit", "yield ()", Law::Stores)],
    ),
    (
        "%6: i32 = if %3 { %5: i32 = neg(%4) yield (%5) } else { yield (%1) } store 0(%6) emit",
        &[
            ("store 0(%6)", "store 0(%5)", Law::Scope),
            ("yield (%1)", "yield (%2)", Law::Types),
            ("if %3", "if %4", Law::Types),
            ("yield (%1)", "store 0(%1) yield (%1)", Law::Stores),
        ],
    ),
    (
        "%7: i32 = for %5: i64 in range(%2, %2) state %6: i32 = (%1) { yield (%6) } skip",
        &[("yield (%6)", "skip", Law::Exits), ("(%1) {", "(%1) stops {", Law::Types)],
    ),
    (
        "%5: bool, %6: i32 = try { yield (%3, %4) } skip",
        &[("yield (%3, %4)", "skip", Law::Exits), ("%5: bool, ", "", Law::Flags)],
    ),
    (
        "%5: buffer<INTEGER> = buffer(%2) push(%5, %3, %4) %6: list<INTEGER> = finish(%5) skip",
        &[
            ("skip", "push(%5, %3, %4) skip", Law::Buffers),
            ("%6: list<INTEGER> = finish(%5)", "%6: bool = eq(%5, %5)", Law::Buffers),
            ("%3, %4)", "%3, %2)", Law::Types),
        ],
    ),
];

fn broken_law(text: &str) -> Option<Law> {
    Program::parse(text, &[]).unwrap().violation().map(|violation| violation.law)
}

#[test]
fn each_law_has_a_program_that_breaks_it() {
    for (body, edits) in TWINS {
        let sound = format!("{HEAD}{body} }}");
        assert_eq!(broken_law(&sound), None, "{body}");
        for (old, new, law) in *edits {
            assert_eq!(broken_law(&sound.replacen(old, new, 1)), Some(*law), "{old} -> {new}");
        }
    }
}

#[test]
fn a_pass_has_its_own_instructions_and_laws() {
    let (real, start, weights) = (Real::F64, vec![0.0], vec![1.0]);
    let models = [Model::new("m".into(), Kind::Dense(Dense { real, sums: real, start, weights }))];
    let head = HEAD.replacen("table", "model #0 \"m\"\ntable", 1);
    let head = head.replace("body", "const %5: list<DOUBLE> = [1.0f64]\nbody");
    let (features, rest) = (Pass::Features(&[0]), Pass::Rest(&[0]));
    let cases = [
        ("prefetch @0(%4) if %3 prefetch @1(%4) if %3 skip", Pass::Prefetches, None),
        ("prefetch @0(%2) if %3 skip", Pass::Prefetches, Some(Law::Types)),
        ("prefetch @0(%4) if %3 skip", Pass::Whole, Some(Law::Passes)),
        ("put 0(%5) skip", features, None),
        ("put 1(%5) skip", features, Some(Law::Reference)),
        ("put 0(%4) skip", features, Some(Law::Types)),
        ("put 0(%5) skip", rest, Some(Law::Passes)),
        ("store 0(%4) emit", features, Some(Law::Passes)),
        ("%6: list<DOUBLE> = scores 0 store 0(%4) emit", rest, None),
        ("%6: f64 = scores 0 skip", rest, Some(Law::Types)),
        ("%6: list<DOUBLE> = scores 0 skip", features, Some(Law::Passes)),
    ];
    for (body, pass, law) in cases {
        let program = Program::parse(&format!("{head}{body} }}"), &models).unwrap();
        assert_eq!(program.violation_in(&program.body, pass).map(|it| it.law), law, "{body}");
        assert_eq!(Program::parse(&program.to_string(), &models).unwrap(), program);
    }
}

#[test]
fn text_round_trips_awkward_constants_and_names() {
    let text = r#"input "a \"b\"\n": struct<"x": DECIMAL(4,1), "y": array<enum<"p", "q">, 2>>?
const %0: f64 = -0.0f64
const %"two words".1: f64 = nanfff8000000000001f64
const %2: f32 = -inff32
const %3: u128 = 340282366920938463463374607431768211455u128
const %4: list<BLOB> = [bytes(0, 255), null]
const %5: interval = interval(-1, 2, -3)
body { trap conversion "no" at "x" "cast" }
"#;
    let program = Program::parse(text, &[]).unwrap();
    assert_eq!(program.to_string(), text);
    assert_eq!(program.violation(), None);
}

#[test]
fn text_that_is_cut_short_is_an_error() {
    let whole = format!("{HEAD}{} }}", TWINS[1].0);
    assert!((0..whole.len()).all(|end| Program::parse(&whole[..end], &[]).is_err()));
}
