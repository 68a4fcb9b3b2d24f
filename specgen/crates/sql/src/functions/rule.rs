//! One row of the function table.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Var};

use super::{BindData, Kernel, Pattern};

/// A lowered argument.
#[derive(Clone, Debug)]
pub struct Arg {
    pub ty: Type,
    pub valid: Var,
    pub value: Var,
}

impl Arg {
    pub fn new(ty: &Type, lane: impl Into<Lane>) -> Self {
        let Lane { valid, value } = lane.into();
        Self { ty: ty.clone(), valid, value }
    }

    pub fn lane(&self) -> Lane {
        Lane { valid: self.valid, value: self.value }
    }
}

/// The body of a lambda argument.
pub struct Lambda<'a> {
    /// How many parameters the query gave it.
    pub arity: usize,
    /// The types that DuckDB bound the parameters to; `None` for one that the body does not use.
    pub params: Vec<Option<Type>>,
    pub result: Type,
    /// Lowers the body. It takes the parameters in the order written, and may be given more.
    pub body: &'a dyn Fn(&mut Builder, &[Lane]) -> Result<Lane>,
}

/// A call that DuckDB has bound: the overload is chosen, and the arguments are cast to it.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub name: &'a str,
    /// Without the lambda, if there is one.
    pub args: &'a [Arg],
    pub result: &'a Type,
    pub data: &'a BindData,
    pub lambda: Option<&'a Lambda<'a>>,
}

impl Call<'_> {
    /// The arguments' bare values.
    pub fn values(&self) -> Vec<Var> {
        self.args.iter().map(|arg| arg.value).collect()
    }

    /// Whether this is a `TRY_CAST`. A cast that traps is made NULL for it anyway, so only a cast
    /// that goes on after a failure, as in a list, needs to ask.
    pub fn is_try_cast(&self) -> bool {
        *self.data == BindData::TryCast
    }

    /// The text of an argument that must be known at build time.
    pub fn constant_text(&self, b: &Builder, at: usize) -> Result<String> {
        let text = b.value_of(self.args[at].value).and_then(|value| value.as_text());
        text.map(str::to_owned).ok_or_else(|| self.needs_constant(at))
    }

    /// The value of an integer argument that must be known at build time.
    pub fn constant_int(&self, b: &Builder, at: usize) -> Result<i128> {
        let value = b.value_of(self.args[at].value).and_then(|value| value.as_int());
        value.ok_or_else(|| self.needs_constant(at))
    }

    pub fn needs_constant(&self, at: usize) -> Error {
        Error::refused(format!("argument {} of `{}` must be a constant", at + 1, self.name))
    }
}

pub(super) type Lower = Box<dyn Fn(&mut Builder, &Call<'_>) -> Result<Lane> + Send + Sync>;

pub struct Rule {
    /// The module that added it, which is its heading in the manual.
    pub family: &'static str,
    /// The function's name and its aliases.
    pub names: Vec<&'static str>,
    pub params: Vec<Pattern>,
    /// What any further arguments match.
    pub rest: Option<Pattern>,
    /// For casts, which the arguments alone do not tell apart.
    pub result: Option<Pattern>,
    /// Whether a NULL argument makes the result NULL, without the rule being run.
    pub is_strict: bool,
    pub(super) lower: Lower,
}

impl Rule {
    /// Takes any number of further arguments.
    pub fn variadic(&mut self, rest: Pattern) -> &mut Self {
        self.rest = Some(rest);
        self
    }

    /// Runs on NULL arguments too, and looks at their flags itself.
    pub fn handles_nulls(&mut self) -> &mut Self {
        self.is_strict = false;
        self
    }

    /// The pattern of the argument at a position.
    pub fn param(&self, at: usize) -> Option<&Pattern> {
        self.params.get(at).or(self.rest.as_ref())
    }

    pub fn accepts(&self, args: &[&Type], result: &Type) -> bool {
        let fits = |(at, ty): (usize, &&Type)| self.param(at).is_some_and(|p| (p.accepts)(ty));
        args.len() >= self.params.len()
            && args.iter().enumerate().all(fits)
            && self.result.is_none_or(|pattern| (pattern.accepts)(result))
    }
}

/// The rows of the table, as the families add them.
#[derive(Default)]
pub struct Rules {
    pub(super) family: &'static str,
    pub(super) all: Vec<Rule>,
}

/// The name under which casts are in the table.
pub const CAST: &str = "__cast";

impl Rules {
    pub fn all(&self) -> &[Rule] {
        &self.all
    }

    /// A function that `lower` writes the IR for. `names` are separated by spaces.
    pub fn rule(
        &mut self,
        names: &'static str,
        params: &[Pattern],
        lower: impl Fn(&mut Builder, &Call<'_>) -> Result<Lane> + Send + Sync + 'static,
    ) -> &mut Rule {
        self.all.push_mut(Rule {
            family: self.family,
            names: names.split(' ').collect(),
            params: params.to_vec(),
            rest: None,
            result: None,
            is_strict: true,
            lower: Box::new(lower),
        })
    }

    /// A function that is one call of a kernel on its arguments.
    pub fn direct(
        &mut self,
        names: &'static str,
        params: &[Pattern],
        kernel: &'static Kernel,
    ) -> &mut Rule {
        self.rule(names, params, move |b, call| Ok(b.call(kernel, &call.values())))
    }

    /// A cast between two different types. Casts from the NULL type need no row.
    pub fn cast(
        &mut self,
        from: Pattern,
        to: Pattern,
        lower: impl Fn(&mut Builder, &Call<'_>) -> Result<Lane> + Send + Sync + 'static,
    ) -> &mut Rule {
        let rule = self.rule(CAST, &[from], lower);
        rule.result = Some(to);
        rule
    }
}
