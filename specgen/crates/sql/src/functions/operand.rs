//! Integer arithmetic on variables and Rust constants alike, as chains of methods.

use specgen_ir::{Builder, Cmp, Prim, Var};

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident: $prim:ident,)+) => {$(
        $(#[$doc])*
        fn $name(self, b: &mut Builder, other: impl Operand) -> Var {
            let args = [self.var(b), other.var(b)];
            b.arithmetic(Prim::$prim, &args)
        }
    )+};
}

/// A variable, or a constant that becomes one.
pub(crate) trait Operand: Copy {
    fn var(self, b: &mut Builder) -> Var;

    operations! {
        plus: Add,
        minus: Sub,
        times: Mul,
        /// Rounds towards zero. An integer divisor must be a positive constant.
        over: Div,
        /// What [`Operand::over`] leaves.
        modulo: Rem,
    }

    fn is(self, b: &mut Builder, cmp: Cmp, other: impl Operand) -> Var {
        let (left, right) = (self.var(b), other.var(b));
        b.compare(cmp, left, right)
    }
}

impl Operand for Var {
    fn var(self, _: &mut Builder) -> Var {
        self
    }
}

macro_rules! constants {
    ($($ty:ty),+) => {
        $(impl Operand for $ty {
            fn var(self, b: &mut Builder) -> Var {
                b.literal(self)
            }
        })+
    };
}

constants!(bool, u8, i32, i64, u128, f64, &str);
