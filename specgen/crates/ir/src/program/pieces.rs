//! The one kernel that takes any number of arguments: it joins pieces of text.
//!
//! Its first argument is a constant with a letter for each piece, and the pieces' variables follow.

use std::sync::OnceLock;

use specgen_runtime::__v1::{Cause, text};
use specgen_runtime::Arena;

use super::kernel::{Registered, Spelling};
use super::{Builder, Kernel, Lane, Ty, Var};
use crate::types::Int;
use crate::value::Value;

/// The most pieces of one call.
pub const MOST_PIECES: usize = 16;

pub static CONCAT: Kernel = Kernel {
    path: &["text", "concat"],
    spelling: Spelling {
        generics: &[],
        params: &[|| Some(Ty::Str)],
        result: || Some(Ty::Str),
        takes: [false, true, false],
        gives: [false, true, false],
    },
    signature: OnceLock::new(),
    run: |args, arena, _| run(args, arena),
};

inventory::submit!(Registered(&CONCAT));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<V = Var> {
    Text(V),
    Upper(V),
    Lower(V),
    /// A flag, and an `i32` or an `i64` that is written if that holds.
    Digits(V, V),
}

impl<V: Copy> Piece<V> {
    /// The pieces that `letters` makes of the arguments after it, if they are as many.
    pub fn all(letters: &str, args: &[V]) -> Option<Vec<Self>> {
        let mut args = args.iter().copied();
        let pieces = letters.chars().map(|letter| match (letter, args.next()?) {
            ('t', text) => Some(Self::Text(text)),
            ('u', text) => Some(Self::Upper(text)),
            ('l', text) => Some(Self::Lower(text)),
            ('d', flag) => Some(Self::Digits(flag, args.next()?)),
            _ => None,
        });
        let pieces: Vec<Self> = pieces.collect::<Option<_>>()?;
        (args.next().is_none() && (1..=MOST_PIECES).contains(&pieces.len())).then_some(pieces)
    }
}

impl Piece<&Ty> {
    pub(super) fn is_well_typed(self) -> bool {
        match self {
            Self::Text(ty) | Self::Upper(ty) | Self::Lower(ty) => *ty == Ty::Str,
            Self::Digits(flag, ty) => {
                *flag == Ty::Bool && matches!(ty, Ty::Int(Int::I32 | Int::I64))
            }
        }
    }
}

fn run<'a>(args: &[&'a Value], arena: &'a Arena) -> Result<Value, Cause> {
    let text = |value: &'a Value| value.as_text().expect("verified");
    let mut parts = Vec::new();
    for piece in Piece::all(text(args[0]), &args[1..]).expect("verified") {
        parts.push(match piece {
            Piece::Text(value) => text(value),
            Piece::Upper(value) => text::upper(arena, text(value))?,
            Piece::Lower(value) => text::lower(arena, text(value))?,
            Piece::Digits(&Value::Bool(true), &Value::Int(value)) => {
                specgen_runtime::__v1::number::integer_text(arena, value)?
            }
            Piece::Digits(..) => "",
        });
    }
    // In the arena, so that its limit holds here too.
    let mut joined = arena.text(parts.iter().map(|part| part.len()).sum())?;
    parts.into_iter().for_each(|part| joined.push_str(part));
    Ok(Value::Text(joined.finish()?.into()))
}

impl Builder {
    /// Joins one to [`MOST_PIECES`] pieces.
    pub fn concat(&mut self, pieces: &[Piece]) -> Lane {
        let (mut letters, mut args) = (String::new(), Vec::new());
        for &piece in pieces {
            let (letter, flag, value) = match piece {
                Piece::Text(text) => ('t', None, text),
                Piece::Upper(text) => ('u', None, text),
                Piece::Lower(text) => ('l', None, text),
                Piece::Digits(flag, value) => ('d', Some(flag), value),
            };
            letters.push(letter);
            args.extend(flag.into_iter().chain([value]));
        }
        args.insert(0, self.literal(&*letters));
        self.call(&CONCAT, &args)
    }

    /// The pieces of a call, if it is one that joins.
    pub fn pieces(&self, kernel: &Kernel, args: &[Var]) -> Option<Vec<Piece>> {
        let (&letters, rest) = args.split_first().filter(|_| *kernel == CONCAT)?;
        Piece::all(self.value_of(letters)?.as_text()?, rest)
    }
}
