//! The arguments of a call, as the macros of [`bind`](super::bind) hand them on.

use specgen_ir::Builder;
use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::value::Value;

use super::categories::{Numbers, is_number, is_text};
use crate::functions::Arg;

/// The arguments that go by name. The real function takes them after the result's type and the
/// model's name, and before the features.
pub const OPTIONS: [&str; 4] = ["rounds", "categories", "missing", "base_margin"];
pub const MODEL: usize = 1;
pub const FIRST_FEATURE: usize = 2 + OPTIONS.len();

/// The label of the ENUM whose NULL stands for an argument that was not given.
pub const ABSENT: &str = "no argument";

pub fn is_given(ty: &Type) -> bool {
    !matches!(ty, Type::Enum(labels) if labels[..] == [ABSENT])
}

#[derive(Default)]
pub struct Arguments {
    /// One for each, or one list or struct of them.
    pub features: Vec<Arg>,
    pub rounds: Option<Value>,
    /// What `categories` says.
    pub numbers: Option<Numbers>,
    pub missing: Option<Arg>,
    pub base_margin: Option<Arg>,
}

impl Arguments {
    /// From all the arguments of the real function.
    pub(super) fn new(b: &Builder, args: &[Arg]) -> Result<Self> {
        let option = |at: usize| args.get(2 + at).filter(|arg| is_given(&arg.ty)).cloned();
        let constant = |at: usize| {
            let known = |arg: Arg| {
                let is_plain = is_text(&arg.ty) || matches!(arg.ty, Type::Int(_));
                let is_valid = b.value_of(arg.valid) == Some(&Value::Bool(true));
                b.value_of(arg.value).filter(|_| is_plain && is_valid).cloned().ok_or_else(|| {
                    Error::refused(format!("`{}` must be a constant word or integer", OPTIONS[at]))
                })
            };
            option(at).map(known).transpose()
        };
        let numbers = constant(1)?.map(|word| match word.as_text() {
            Some("values") => Ok(Numbers::Values),
            Some("codes") => Ok(Numbers::Codes),
            _ => Err(Error::refused("`categories` must be 'values' or 'codes'")),
        });
        let missing = option(2);
        if let Some(Arg { ty, .. }) = missing.as_ref().filter(|arg| !is_number(&arg.ty)) {
            return Err(Error::refused(format!("`missing` is a {ty}, not a number")));
        }
        let features = args.iter().skip(FIRST_FEATURE).filter(|arg| is_given(&arg.ty));
        Ok(Self {
            features: features.cloned().collect(),
            rounds: constant(0)?,
            numbers: numbers.transpose()?,
            missing,
            base_margin: option(3),
        })
    }
}
