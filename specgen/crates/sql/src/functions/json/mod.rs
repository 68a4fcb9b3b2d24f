//! JSON. A document is parsed once, where the builder can share it among all that read it.

mod change;
mod make;
mod paths;
mod rows;
mod transform;

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Kernel, Lane, Var};
use specgen_runtime::__v1::json::{Kind, Style, Tape};
use specgen_runtime::__v1::{Full, Limit};
use specgen_runtime::{List, Str, TrapKind};

use super::operand::Operand;
use super::{Arg, Pattern, Rules, apply, kernel};

const DOCUMENTS: &[&str] = &[
    r#"'{"a": 1, "b": [1.50, "x", null, {"a": true}], "c": {"a": "2", "b": {}}}'"#,
    r#"'[1, -2, [3, 4e0], {"a": null, "b": "\u00e9"},]'"#,
    r#"'{"b": "2024-02-29", "a": 300, "a": NaN}'"#,
];
const DOCUMENT: Pattern =
    Pattern::new("JSON or VARCHAR", |ty| matches!(ty, Type::Json | Type::Varchar))
        .such_as(DOCUMENTS);

pub(super) fn register(rules: &mut Rules) {
    paths::register(rules);
    change::register(rules);
    make::register(rules);
    transform::register(rules);
    rows::register(rules);
}

/// A value in a parsed document. Its position is negative if it is missing or the document is NULL.
#[derive(Clone, Copy)]
struct Node {
    text: Var,
    tape: Var,
    at: Var,
}

fn write_kernel() -> &'static Kernel {
    kernel!(json::write(arena, &str, Tape, i64, u8) -> Result<Option<&str>, Full>)
}

impl Node {
    /// The root of a document, and whether that is JSON. NULL is not.
    fn parsed(b: &mut Builder, document: &Arg) -> (Self, Var) {
        let empty = b.literal("");
        let text = b.select(document.valid, document.value, empty);
        let tape = b.call(kernel!(json::parse(arena, &str) -> Result<Tape, Limit>), &[text]).value;
        (Self { text, tape, at: b.literal(0_i64) }, b.length(tape).is(b, Cmp::Gt, 0_i64))
    }

    /// The root of a document, which must be JSON where it is not NULL and `is_read`.
    fn root_if(b: &mut Builder, document: &Arg, is_read: Var, kind: TrapKind) -> Self {
        let (root, is_json) = Self::parsed(b, document);
        let is_malformed = b.not(is_json);
        let fails = b.all([document.valid, is_read, is_malformed]);
        b.trap_if(fails, kind, "the text is not JSON");
        let passes = b.not(fails);
        b.assume(passes);
        root
    }

    fn root(b: &mut Builder, document: &Arg) -> Self {
        Self::root_if(b, document, Var::TRUE, TrapKind::InvalidInput)
    }

    /// The value that a document is the JSON of, if `->` gave it. It then need not be written and
    /// parsed again. The only difference is that writing takes the sign from `-0`.
    fn behind(b: &mut Builder, document: &Arg) -> Option<Self> {
        let compact = b.literal(Style::Compact as u8);
        let (kernel, &[text, tape, at, style]) = b.origin(document.value)? else { return None };
        (kernel == write_kernel() && style == compact)
            .then(|| Self { text, tape, at }.only_if(b, document.valid))
    }

    fn moved(self, at: Var) -> Self {
        Self { at, ..self }
    }

    fn only_if(self, b: &mut Builder, condition: Var) -> Self {
        let missing = b.literal(-1_i64);
        self.moved(b.select(condition, self.at, missing))
    }

    fn args(self) -> [Var; 3] {
        [self.text, self.tape, self.at]
    }

    fn kind(self, b: &mut Builder) -> Var {
        b.call(kernel!(json::kind(Tape, i64) -> u8), &[self.tape, self.at]).value
    }

    fn is(self, b: &mut Builder, kind: Kind) -> Var {
        self.kind(b).is(b, Cmp::Eq, kind as u8)
    }

    fn member(self, b: &mut Builder, key: &str) -> Self {
        let args = [self.text, self.tape, self.at, b.literal(key)];
        self.moved(b.call(kernel!(json::member(&str, Tape, i64, &str) -> i64), &args).value)
    }

    fn element(self, b: &mut Builder, index: impl Operand) -> Self {
        let args = [self.tape, self.at, index.var(b)];
        self.moved(b.call(kernel!(json::element(Tape, i64, i64) -> i64), &args).value)
    }

    /// The list of its children's positions.
    fn children(self, b: &mut Builder) -> Var {
        b.call(
            kernel!(json::children(arena, Tape, i64) -> Result<List<i64>, Full>),
            &[self.tape, self.at],
        )
        .value
    }

    fn styled(self, b: &mut Builder, style: Style) -> Lane {
        let args = [self.text, self.tape, self.at, b.literal(style as u8)];
        // The flag is not the call's, so that the call goes if only the next `->` reads it.
        Lane { valid: self.at.is(b, Cmp::Ge, 0_i64), ..b.call(write_kernel(), &args) }
    }

    fn json(self, b: &mut Builder) -> Lane {
        self.styled(b, Style::Compact)
    }

    fn string(self, b: &mut Builder) -> Lane {
        b.call(
            kernel!(json::text(arena, &str, Tape, i64) -> Result<Option<&str>, Full>),
            &self.args(),
        )
    }

    fn atom(self, b: &mut Builder) -> Lane {
        b.call(
            kernel!(json::scalar(arena, &str, Tape, i64) -> Result<Option<&str>, Full>),
            &self.args(),
        )
    }

    fn type_name(self, b: &mut Builder) -> Lane {
        b.call(kernel!(json::type_name(Tape, i64) -> Option<&str>), &[self.tape, self.at])
    }

    fn count(self, b: &mut Builder) -> Lane {
        b.call(kernel!(json::count(Tape, i64) -> Option<u64>), &[self.tape, self.at])
    }
}

/// `CAST(text AS JSON[])`.
pub(super) fn elements(b: &mut Builder, text: &Arg) -> Result<Lane> {
    let root = Node::parsed(b, text).0;
    let is_other = root.kind(b).is(b, Cmp::Ne, Kind::Array as u8);
    b.trap_if(is_other, TrapKind::Conversion, "the text is not a JSON array");
    let children = root.children(b);
    Ok(b.map(children, &Type::Json, |b, _, at| Ok(root.moved(at.value).json(b)))?.into())
}

/// Some texts as one.
pub(super) fn joined(b: &mut Builder, parts: &[Var]) -> Result<Lane> {
    let parts = Vec::from_iter(parts.iter().map(|&part| Arg::new(&Type::Varchar, part)));
    apply(b, "||", &parts, &Type::Varchar)
}

/// A list's texts with an opening bracket, a separator and a closing bracket.
pub(super) fn enclosed(b: &mut Builder, items: Var, marks: [&str; 3]) -> Lane {
    let [open, separator, close] = marks.map(|mark| b.literal(mark));
    let enclose = kernel!(json::enclose(arena, List<Str>, &str, &str, &str) -> Result<&str, Full>);
    b.call(enclose, &[items, open, separator, close])
}
