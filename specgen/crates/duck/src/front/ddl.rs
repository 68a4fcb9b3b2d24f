//! Column lists in DuckDB's DDL, as the `input` and `output` options give them.

use specgen_ir::error::{Error, Result};
use specgen_ir::sql::Ident;
use specgen_ir::types::Column;

use super::tokens::{self, Lexeme, Token};
use crate::db::Db;

const FORM: &str = "write names and types, as in `age INTEGER, seg VARCHAR NOT NULL`";

/// The columns that a list such as `age INTEGER, seg VARCHAR NOT NULL` declares.
pub fn columns(db: &Db, ddl: &str) -> Result<Vec<Column>> {
    declared(db, ddl).map_err(|error| error.in_source(ddl, Some("columns")))
}

fn declared(db: &Db, ddl: &str) -> Result<Vec<Column>> {
    let (lexemes, is_whole) = tokens::lex(ddl);
    if !is_whole {
        return Err(Error::usage("a quote in the column list is not closed").help(FORM));
    }
    let mut declarations: Vec<Declaration> = Vec::new();
    for run in tokens::split(&lexemes, ',') {
        let new = declaration(run)?;
        if declarations.iter().any(|old| old.name.eq_ignore_ascii_case(new.name)) {
            let message = format!("the column {} is declared twice", Ident(new.name));
            return Err(Error::usage(message).at(run[0].span.clone()));
        }
        declarations.push(new);
    }
    if declarations.is_empty() {
        return Err(Error::usage("the column list is empty").help(FORM));
    }
    let describe = |declarations: &[Declaration]| {
        let casts = declarations.iter().map(|declaration| {
            let collation = &ddl[tokens::extent(declaration.collation)];
            format!("CAST(NULL AS {}) {collation}", &ddl[tokens::extent(declaration.ty)])
        });
        db.describe(&format!("SELECT {}", casts.collect::<Vec<_>>().join(", ")))
    };
    let typed = describe(&declarations).map_err(|error| {
        let wrong = declarations.chunks(1).find_map(|one| Some((&one[0], describe(one).err()?)));
        let Some((Declaration { name, ty, .. }, cause)) = wrong else { return error };
        let message = format!("the column {} has no valid type: {}", Ident(name), cause.message());
        cause.advice().iter().fold(Error::usage(message).at(tokens::extent(ty)), Error::help)
    })?;
    let columns = declarations.iter().zip(typed).map(|(declaration, Column { ty, .. })| Column {
        name: declaration.name.to_owned(),
        ty,
        nullable: declaration.nullable,
    });
    Ok(columns.collect())
}

struct Declaration<'a> {
    name: &'a str,
    ty: &'a [Lexeme],
    collation: &'a [Lexeme],
    nullable: bool,
}

fn declaration(run: &[Lexeme]) -> Result<Declaration<'_>> {
    let wrong = |message: &str, run| Error::usage(message).at(tokens::extent(run)).help(FORM);
    let Some(name) = run[0].name().filter(|name| !name.is_empty()) else {
        return Err(wrong("a column's name was expected", &run[..1]));
    };
    let (ty, nullable) = match &run[1..] {
        [ty @ .., not, null] if not.is(&["NOT"]) && null.is(&["NULL"]) => (ty, false),
        [ty @ .., null] if null.is(&["NULL"]) => (ty, true),
        ty => (ty, true),
    };
    let (ty, collation) = match ty {
        [.., collate, _] if collate.is(&["COLLATE"]) => ty.split_at(ty.len() - 2),
        _ => (ty, &[][..]),
    };
    if ty.is_empty() {
        return Err(wrong(&format!("the column {} has no type", Ident(name)), run));
    }
    let constraints =
        ["AS", "CHECK", "DEFAULT", "GENERATED", "NOT", "PRIMARY", "REFERENCES", "UNIQUE"];
    let mut open = 0;
    let stray = ty.iter().position(|lexeme| {
        open += i32::from(lexeme.token == Token::Mark('('))
            - i32::from(lexeme.token == Token::Mark(')'));
        open < 0 || lexeme.token == Token::Mark(';') || open == 0 && lexeme.is(&constraints)
    });
    match stray {
        Some(stray) => Err(wrong("only NOT NULL may follow a column's type", &ty[stray..])),
        None => Ok(Declaration { name, ty, collation, nullable }),
    }
}
