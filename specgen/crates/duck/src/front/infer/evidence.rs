//! What the query says of each input's type, and the verdict.

use indexmap::IndexMap;
use specgen_ir::error::{Error, Result, Span};
use specgen_ir::sql::Ident;
use specgen_ir::types::{Column, Type};

use crate::front::advice;

/// A reason to give an input a type. The earlier ones overrule the later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    Cast,
    Column,
    Literal,
    Arithmetic,
}

struct Input {
    name: String,
    first_use: Option<Span>,
    best: Option<(Clue, Type)>,
    /// Another type for which there is as good a clue.
    rival: Option<(Type, Option<Span>)>,
}

impl Input {
    fn ty(&self) -> Option<&Type> {
        self.best.as_ref().map(|(_, ty)| ty).filter(|_| self.rival.is_none())
    }

    /// Its entry in the `input` option, inside a Rust string.
    fn declaration(&self) -> String {
        let is_plain = self.name.starts_with(|c: char| !c.is_ascii_digit())
            && self.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let name = if is_plain { self.name.clone() } else { Ident(&self.name).to_string() };
        format!("{name} {}", self.ty().map_or_else(|| "<TYPE>".to_owned(), Type::to_string))
    }
}

#[derive(Default)]
pub struct Inputs {
    by_name: IndexMap<String, Input>,
    /// The statics' columns, one of which an input may be a misspelling of.
    pub static_names: Vec<String>,
    /// What the query calls the tables that have every column of the request.
    pub row_names: Vec<String>,
}

impl Inputs {
    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(&name.to_ascii_lowercase())
    }

    pub fn add(&mut self, name: &str, span: Option<Span>) -> usize {
        let entry = self.by_name.entry(name.to_ascii_lowercase());
        let index = entry.index();
        let input = entry.or_insert_with(|| Input {
            name: name.to_owned(),
            first_use: None,
            best: None,
            rival: None,
        });
        input.first_use =
            input.first_use.take().into_iter().chain(span).min_by_key(|span| span.end);
        index
    }

    pub fn note(&mut self, index: usize, clue: Clue, ty: &Type, span: Option<Span>) {
        let input = &mut self.by_name[index];
        match &input.best {
            Some((best, _)) if *best < clue => {}
            Some((best, other)) if *best == clue => {
                if other != ty {
                    input.rival = Some((ty.clone(), span));
                }
            }
            _ => (input.best, input.rival) = (Some((clue, ty.clone())), None),
        }
    }

    /// The columns, in the order in which the text first names them.
    pub fn columns(self) -> Result<Vec<Column>> {
        let mut inputs: Vec<Input> = self.by_name.into_values().collect();
        inputs.sort_by_key(|input| input.first_use.as_ref().map_or(usize::MAX, |span| span.end));
        if inputs.is_empty() {
            return Err(Error::refused(
                "the query names no column of the request, so none can be inferred",
            )
            .help("declare them, as in `input = \"age INTEGER, seg VARCHAR NOT NULL\"`"));
        }
        let columns = inputs.iter().map(|input| match input.ty() {
            Some(ty) => Ok(Column { name: input.name.clone(), ty: ty.clone(), nullable: true }),
            None if self.row_names.iter().any(|row| row.eq_ignore_ascii_case(&input.name)) => {
                let name = Ident(&input.name);
                Err(Error::refused(format!(
                    "the columns of the whole row {name} cannot be inferred"
                ))
                .at(input.first_use.clone())
                .help("declare them, as in `input = \"age INTEGER, seg VARCHAR NOT NULL\"`"))
            }
            None => Err(undecided(input, &inputs, &self.static_names)),
        });
        columns.collect()
    }
}

fn undecided(input: &Input, all: &[Input], static_names: &[String]) -> Error {
    let name = Ident(&input.name);
    let mut error = match (&input.best, &input.rival) {
        (Some((_, one)), Some((other, span))) => {
            Error::refused(format!("the input column {name} could be {one} or {other}"))
                .at(span.clone())
        }
        _ => Error::refused(format!(
            "no static has a column {name}, and its type as an input cannot be inferred"
        )),
    };
    let others = all.iter().map(|other| &other.name).filter(|other| **other != input.name);
    if let Some(near) = advice::nearest(&input.name, static_names.iter().chain(others)) {
        error = error.help(format!("did you mean {}?", Ident(near)));
    }
    let list: Vec<String> = all.iter().map(Input::declaration).collect();
    error
        .at(input.first_use.clone())
        .help(format!("declare the request's columns: `input = {:?}`", list.join(", ")))
}
