//! Functions of the runtime, described once for both backends.

use std::fmt;
use std::sync::OnceLock;

use specgen_runtime::__v1::Cause;
use specgen_runtime::__v1::stream::{Layout, Live};
use specgen_runtime::Arena;

use super::Ty;
use super::native::Native;
use crate::value::Value;

/// A function of `specgen_runtime::__v1`: the interpreter calls it, and the emitter names it.
/// Made by `kernel!`.
pub struct Kernel {
    /// Its modules and name, below `__v1`.
    pub path: &'static [&'static str],
    pub spelling: Spelling,
    pub signature: OnceLock<Signature>,
    pub run: Run,
}

type Run =
    for<'a> fn(&[&'a Value], &'a Arena, Option<(&mut Live, &[Layout])>) -> Result<Value, Cause>;

/// What `kernel!` knows of a [`Signature`]. It is constant data, since code for each of many hundred
/// kernels is slow to compile.
pub struct Spelling {
    pub generics: &'static [TypeOf],
    pub params: &'static [TypeOf],
    pub result: TypeOf,
    /// `takes_state`, `takes_arena` and `counts_steps`.
    pub takes: [bool; 3],
    /// `nullable`, `returns_result` and `can_fail`.
    pub gives: [bool; 3],
}

type TypeOf = fn() -> Option<Ty>;

impl Spelling {
    fn signature(&self) -> Signature {
        let ([takes_state, takes_arena, counts_steps], [nullable, returns_result, can_fail]) =
            (self.takes, self.gives);
        Signature {
            generics: self.generics.iter().filter_map(|ty| ty()).collect(),
            params: self.params.iter().map(|ty| ty()).collect(),
            result: (self.result)(),
            takes_state,
            takes_arena,
            counts_steps,
            nullable,
            returns_result,
            can_fail,
        }
    }
}

/// Takes the next argument of a verified call.
pub fn argument<'a, T: Native<'a>>(args: &mut &[&'a Value], arena: &'a Arena) -> Result<T, Cause> {
    Ok(T::from_value(args.split_off_first().expect("verified"), arena)?)
}

inventory::collect!(Registered);

pub struct Registered(pub &'static Kernel);

#[derive(Debug)]
pub struct Signature {
    /// The type arguments that a call spells out.
    pub generics: Vec<Ty>,
    /// Whether the first argument is a stream's state, with its layouts. Such calls keep their order, and all run.
    pub takes_state: bool,
    /// Whether the next is the arena.
    pub takes_arena: bool,
    /// Whether it takes the arena as a `Work`, and so adds to the request's count of steps.
    pub counts_steps: bool,
    /// `None` stands for a list of any type, the same in each place.
    pub params: Vec<Option<Ty>>,
    pub result: Option<Ty>,
    /// Whether it gives an `Option`.
    pub nullable: bool,
    /// Whether it gives a `Result`.
    pub returns_result: bool,
    /// Whether that result can be a SQL error, and not only a limit of the arena.
    pub can_fail: bool,
}

impl Signature {
    /// Whether a call whose result is not used cannot be noticed.
    pub fn is_pure(&self) -> bool {
        !self.takes_state && !self.takes_arena && !self.returns_result
    }

    /// The result's type, or `None` if the arguments' types are wrong.
    pub fn result_for(&self, args: &[Ty]) -> Option<Ty> {
        let generic = self.params.iter().position(Option::is_none).and_then(|at| args.get(at));
        let generic = generic.filter(|ty| matches!(ty, Ty::List(_)));
        let expected = self.params.iter().map(|param| param.as_ref().or(generic));
        expected.eq(args.iter().map(Some)).then(|| self.result.as_ref().or(generic).cloned())?
    }
}

impl Kernel {
    /// Every kernel. One function may be here more than once.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Registered>().map(|entry| entry.0)
    }

    /// The path, such as `text::upper`.
    pub fn name(&self) -> String {
        self.path.join("::")
    }

    pub fn signature(&self) -> &Signature {
        self.signature.get_or_init(|| self.spelling.signature())
    }

    /// Calls it on values of its parameters' types. `None` comes back as NULL.
    pub fn eval(&self, args: &[&Value], arena: &Arena) -> Result<Value, Cause> {
        (self.run)(args, arena, None)
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (self.signature(), other.signature());
        self.path == other.path && a.generics == b.generics && a.params == b.params
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

/// A `&'static Kernel` for a function of `specgen_runtime::__v1`, written as its signature.
///
/// ```text
/// kernel!(text::trim(&str) -> &str)
/// kernel!(text::upper(arena, &str) -> Result<&str, Full>)
/// kernel!(text::like(work, &str, &str) -> Result<bool, Limit>)
/// kernel!(stream::rank(live, i64, bool) -> i64)
/// kernel!(time::year(i32) -> Option<i64>)
/// kernel!(cast::integer<S, T>(S) -> Result<T, Cause>)
/// kernel!(list::reverse(arena, AnyList) -> Result<AnyList, Full>)
/// ```
///
/// Type arguments in `<>` are spelt out in emitted code; leave out those that Rust infers.
#[macro_export]
macro_rules! kernel {
    ($($path:ident)::+ $(<$($generic:ty),+>)? (live, arena $(, $param:ty)*) -> $result:ty) => {
        $crate::kernel!(@ [$($path)+] [$($($generic),+)?] (true, true, false) arena [live] [live.0, live.1, arena] [$($param),*] $result)
    };
    ($($path:ident)::+ (live $(, $param:ty)*) -> $result:ty) => {
        $crate::kernel!(@ [$($path)+] [] (true, false, false) arena [live] [live.0, live.1] [$($param),*] $result)
    };
    ($($path:ident)::+ $(<$($generic:ty),+>)? (arena $(, $param:ty)* $(,)?) -> $result:ty) => {
        $crate::kernel!(@ [$($path)+] [$($($generic),+)?] (false, true, false) arena [] [arena] [$($param),*] $result)
    };
    ($($path:ident)::+ (work $(, $param:ty)* $(,)?) -> $result:ty) => {
        $crate::kernel!(@ [$($path)+] [] (false, true, true) arena [] [specgen_runtime::__v1::Work(arena)] [$($param),*] $result)
    };
    ($($path:ident)::+ $(<$($generic:ty),+>)? ($($param:ty),*) -> $result:ty) => {
        $crate::kernel!(@ [$($path)+] [$($($generic),+)?] (false, false, false) arena [] [] [$($param),*] $result)
    };
    (@ [$($path:ident)+] [$($generic:ty),*] ($state:literal, $takes:literal, $counts:literal) $arena:ident [$($live:ident)?] [$($pass:expr),*] [$($param:ty),*] $result:ty) => {{
        use $crate::kernel::{Kernel, Registered, Spelling};
        use $crate::native::{Native, Outcome};
        static KERNEL: Kernel = Kernel {
            path: &[$(stringify!($path)),+],
            spelling: Spelling {
                generics: &[$(<$generic as Native>::ty),*],
                params: &[$(<$param as Native>::ty),*],
                result: <$result as Outcome>::ty,
                takes: [$state, $takes, $counts],
                gives: <$result as Outcome>::GIVES,
            },
            signature: std::sync::OnceLock::new(),
            run: |args, $arena, _state| {
                $(let $live = _state.expect("verified");)?
                let args = &mut { args };
                let result: $result = specgen_runtime::__v1::$($path)::+::<$($generic),*>(
                    $($pass,)*
                    $($crate::kernel::argument::<$param>(args, $arena)?),*
                );
                result.into_outcome()
            },
        };
        $crate::inventory::submit!(Registered(&KERNEL));
        &KERNEL
    }};
}

/// Evaluates `$body` with `$alias` naming the Rust type of the [`Int`](crate::types::Int) `$int`.
///
/// ```text
/// with_int!(int, T => kernel!(int::add(T, T) -> Result<T, Cause>))
/// ```
#[macro_export]
macro_rules! with_int {
    ($int:expr, $alias:ident => $body:expr) => {
        $crate::with_int!(@ $int, $alias, $body,
            I8 i8, I16 i16, I32 i32, I64 i64, I128 i128, U8 u8, U16 u16, U32 u32, U64 u64, U128 u128)
    };
    (@ $int:expr, $alias:ident, $body:expr, $($variant:ident $ty:ty),+) => {
        match $int {
            $($crate::types::Int::$variant => {
                type $alias = $ty;
                $body
            })+
        }
    };
}
