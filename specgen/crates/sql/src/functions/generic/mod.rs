//! Functions that take values of any type.

mod enums;
mod order;

pub(crate) use order::{is_ordered, order_key, precedes, without_negative_zero};
use specgen_ir::{Lane, Var};
use specgen_runtime::TrapKind;

use super::Rules;
use super::pattern::{ANY, VARCHAR};

pub(super) fn register(rules: &mut Rules) {
    enums::register(rules);
    order::register(rules);
    rules.rule("error", &[VARCHAR], |b, call| {
        let message = b.value_of(call.args[0].value).and_then(|value| value.as_text());
        let message = message.unwrap_or("the query called `error`").to_owned();
        b.trap_if(Var::TRUE, TrapKind::InvalidInput, &message);
        Ok(b.null(call.result))
    });
    rules
        .rule("constant_or_null", &[ANY, ANY], |_, call| Ok(Lane::from(call.args[0].value)))
        .variadic(ANY);
}
