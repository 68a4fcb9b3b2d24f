//! The options `key` and `group`: which inputs tell one request from another.

use specgen_ir::error::{Error, Result};
use specgen_ir::sql::Ident;
use specgen_ir::types::Column;

use super::tokens;

const FORM: &str = "write input columns between commas, as in `user_id, \"Order Date\"`";

/// The columns that an option names, before the inputs are known.
pub struct Named {
    option: &'static str,
    pub names: Vec<String>,
}

impl Named {
    /// It has no names if the option is not given.
    pub fn parse(option: &'static str, text: Option<&str>) -> Result<Self> {
        let Some(text) = text else { return Ok(Self { option, names: Vec::new() }) };
        let (lexemes, is_whole) = tokens::lex(text);
        let names = tokens::split(&lexemes, ',').map(|run| match run {
            [only] => only.name().map(str::to_owned),
            _ => None,
        });
        match names.collect::<Option<Vec<_>>>() {
            Some(names) if is_whole && !names.is_empty() => Ok(Self { option, names }),
            _ => Err(Error::usage(format!("`{option}` is `{text}`, which is no list of columns"))
                .help(FORM)),
        }
    }

    /// Their positions among the inputs, in ascending order.
    pub fn positions(&self, inputs: &[Column], are_inferred: bool) -> Result<Vec<usize>> {
        let mut positions = Vec::new();
        for name in &self.names {
            let found = inputs.iter().position(|input| input.name.eq_ignore_ascii_case(name));
            let at = found.ok_or_else(|| self.no_input(name, inputs, are_inferred))?;
            if positions.contains(&at) {
                return Err(Error::usage(format!("`{}` names {} twice", self.option, Ident(name))));
            }
            positions.push(at);
        }
        positions.sort_unstable();
        Ok(positions)
    }

    fn no_input(&self, name: &str, inputs: &[Column], are_inferred: bool) -> Error {
        let all = listed(inputs, &Vec::from_iter(0..inputs.len()));
        let error =
            Error::usage(format!("`{}` names {}, which is no input", self.option, Ident(name)));
        if are_inferred {
            error
                .help(format!("the inputs, as inferred from the query, are {all}"))
                .help("to add one that the query does not read, declare them all in `input`")
        } else {
            error.help(format!("the inputs are {all}"))
        }
    }
}

/// The inputs at `positions`, as SQL lists them.
pub fn listed(inputs: &[Column], positions: &[usize]) -> String {
    Vec::from_iter(positions.iter().map(|&at| Ident(&inputs[at].name).to_string())).join(", ")
}
