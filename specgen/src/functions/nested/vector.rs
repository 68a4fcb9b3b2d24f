//! Distances between vectors.

use specgen_runtime::__v1::Cause;
use specgen_runtime::List;

use crate::functions::operand::Operand;
use crate::functions::{Pattern, Rules, kernel};
use crate::ir::{Lane, Prim};
use crate::types::Type;

macro_rules! vectors {
    ($rules:ident, $float:ty, $ty:ident, $name:literal) => {{
        const VECTOR: Pattern = Pattern::new($name, |ty| ty.element() == Some(&Type::$ty))
            .such_as(&["[0.1, -2.5, 3e7]", "[1, 0.3, 0.7]"]);
        type Vector<'a> = List<'a, $float>;
        let both = &[VECTOR; 2];

        let product = kernel!(list::inner_product(Vector, Vector) -> Result<$float, Cause>);
        let names = "list_inner_product list_dot_product array_inner_product array_dot_product";
        $rules.direct(names, both, product);
        let names = "list_negative_inner_product list_negative_dot_product \
                     array_negative_inner_product array_negative_dot_product";
        $rules.rule(names, both, move |b, call| {
            let product = b.call(product, &call.values()).value;
            Ok(b.arithmetic(Prim::Neg, &[product]).into())
        });

        let distance = kernel!(list::distance(Vector, Vector) -> Result<$float, Cause>);
        $rules.direct("list_distance array_distance <->", both, distance);

        let cosine =
            kernel!(list::cosine_similarity(Vector, Vector) -> Result<Option<$float>, Cause>);
        $rules.direct("list_cosine_similarity array_cosine_similarity", both, cosine);
        $rules.rule("list_cosine_distance array_cosine_distance <=>", both, move |b, call| {
            let cosine = b.call(cosine, &call.values());
            Ok(Lane { value: b.literal::<$float>(1.0).minus(b, cosine.value), ..cosine })
        });

        let cross = kernel!(list::cross_product(arena, Vector, Vector) -> Result<Vector, Cause>);
        $rules.direct("array_cross_product", both, cross);
    }};
}

pub(super) fn register(rules: &mut Rules) {
    vectors!(rules, f32, Float, "FLOAT[]");
    vectors!(rules, f64, Double, "DOUBLE[]");
}
