//! Distances between vectors.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Prim, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::List;

use crate::functions::operand::Operand;
use crate::functions::{Call, Kernel, Pattern, Rules, kernel};

/// What makes a function of a kernel's result.
type Finish = fn(&mut Builder, Var) -> Var;

macro_rules! vectors {
    ($rules:ident, $float:ty, $ty:ident, $name:literal) => {{
        const EXAMPLES: &[&str] = &["[0.1, -2.5, 3e7]", "[1, 0.3, 0.7]"];
        const LIST: Pattern =
            Pattern::new(concat!($name, "[]"), |ty| *ty == Type::list(Type::$ty)).such_as(EXAMPLES);
        const ARRAY: Pattern = Pattern::new(concat!($name, "[n]"), |ty| {
            matches!(ty, Type::Array(element, _) if **element == Type::$ty)
        })
        .such_as(EXAMPLES);
        type Vector<'a> = List<'a, $float>;
        let dense = kernel!(list::dense(Vector) -> Result<Vector, Cause>);
        let product = kernel!(list::inner_product(Vector, Vector) -> Result<$float, Cause>);
        let distance = kernel!(list::distance(Vector, Vector) -> Result<$float, Cause>);
        let cosine =
            kernel!(list::cosine_similarity(Vector, Vector) -> Result<Option<$float>, Cause>);
        let cross = kernel!(list::cross_product(arena, Vector, Vector) -> Result<Vector, Cause>);

        let same: Finish = |_, value| value;
        let negated: Finish = |b, value| b.arithmetic(Prim::Neg, &[value]);
        let from_one: Finish = |b, value| b.literal::<$float>(1.0).minus(b, value);
        for (names, vector, kernel, finish) in [
            ("list_inner_product list_dot_product", LIST, product, same),
            ("array_inner_product array_dot_product", ARRAY, product, same),
            ("list_negative_inner_product list_negative_dot_product", LIST, product, negated),
            ("array_negative_inner_product array_negative_dot_product", ARRAY, product, negated),
            ("list_distance <->", LIST, distance, same),
            ("array_distance", ARRAY, distance, same),
            ("list_cosine_similarity", LIST, cosine, same),
            ("array_cosine_similarity", ARRAY, cosine, same),
            ("list_cosine_distance <=>", LIST, cosine, from_one),
            ("array_cosine_distance", ARRAY, cosine, from_one),
            ("array_cross_product", ARRAY, cross, same),
        ] {
            let lower =
                move |b: &mut Builder, call: &Call<'_>| measure(b, call, dense, kernel, finish);
            $rules.rule(names, &[vector; 2], lower).handles_nulls();
        }
    }};
}

pub(super) fn register(rules: &mut Rules) {
    vectors!(rules, f32, Float, "FLOAT");
    vectors!(rules, f64, Double, "DOUBLE");
}

fn measure(
    b: &mut Builder,
    call: &Call<'_>,
    dense: &'static Kernel,
    kernel: &'static Kernel,
    finish: Finish,
) -> Result<Lane> {
    let has_both = b.all(call.args.iter().map(|arg| arg.valid));
    let measured = |b: &mut Builder| {
        let result = b.call(kernel, &call.values());
        Ok(Lane { value: finish(b, result.value), ..result })
    };
    // A NULL in a list is an error even where the other list is NULL.
    b.choose(has_both, measured, |b| {
        for list in call.args.iter().filter(|arg| matches!(arg.ty, Type::List(_))) {
            b.when(list.valid, &list.ty, |b| Ok(b.call(dense, &[list.value])))?;
        }
        Ok(b.null(call.result))
    })
}
