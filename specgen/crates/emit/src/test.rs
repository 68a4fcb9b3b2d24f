//! The test that holds the compiled code to DuckDB's answers on the user's own toolchain.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::error::Result;
use specgen_ir::interp::Example;
use specgen_ir::tolerance::across_platforms;
use specgen_ir::types::Column;
use specgen_ir::value::Value;

use super::context::Context;
use super::literal;
use super::types::RowStruct;
use super::writer::Writer;

pub(super) fn write(cx: &Context<'_>, examples: &[Example], source: &mut Writer) -> Result<()> {
    // The answers depend on the data, which code for a pack must not.
    if examples.is_empty() || cx.contract.is_some() {
        return Ok(());
    }
    let (row_in, row_out) = (cx.row_in.with("'_"), cx.row_out.with("'_"));
    let tolerances = cx.row_out.fields.iter().zip(across_platforms(cx.program));
    let forgiven =
        tolerances.filter(|(_, tolerance)| *tolerance > 0.0).map(|(field, tolerance)| {
            let field: TokenStream = field.to_string().parse().expect("a field's name is a token");
            let tolerance: TokenStream = format!("{tolerance:e}").parse().expect("so is a number");
            quote!(call::forgive(&mut ours.#field, theirs.#field, #tolerance);)
        });
    let forgiven: Vec<_> = forgiven.collect();
    let forgive = if forgiven.is_empty() {
        quote!(|_, _| {})
    } else {
        quote!(|ours, theirs| { #(#forgiven)* })
    };
    let (row_in, rows) = match cx.has_group() {
        true => (format!("&[{row_in}]"), quote!(request)),
        false => (row_in, quote!(::core::slice::from_ref(request))),
    };
    let state = cx
        .program
        .stream
        .as_ref()
        .map(|_| (quote!(let mut state = State::new();), quote!(&mut state,)));
    let (make, state) = state.unzip();
    source.gap();
    source.line("#[cfg(test)]");
    source.nested("mod tests {", "}", |source| {
        source.line("use super::*;");
        source.item(quote! {
            #[test]
            fn gives_duckdbs_answers() {
                let mut arena = Arena::new();
                #make
                for (request, expected) in EXAMPLES {
                    let actual = run(#state #rows, &mut arena);
                    call::assert_answer(request, actual, *expected, #forgive);
                }
            }
        })?;
        source.gap();
        let open = format!("static EXAMPLES: &[({row_in}, Result<&[{row_out}], TrapKind>)] = &[");
        source.nested(&open, "];", |source| {
            examples.iter().for_each(|example| write_example(cx, example, source));
        });
        Ok(())
    })
}

fn write_example(cx: &Context<'_>, Example { request, answer }: &Example, source: &mut Writer) {
    source.nested("(", "),", |source| {
        let inputs = &cx.program.inputs;
        let line = |values| row(cx, &cx.row_in, inputs, values);
        if cx.has_group() {
            source.nested("&[", "],", |source| {
                request.chunks(inputs.len()).for_each(|values| source.line(&line(values)));
            });
        } else {
            source.line(&line(request));
        }
        match answer {
            Err(kind) => source.line(&format!("Err(TrapKind::{kind:?}),")),
            Ok(rows) if rows.is_empty() => source.line("Ok(&[]),"),
            Ok(rows) => source.nested("Ok(&[", "]),", |source| {
                for values in rows {
                    source.line(&row(cx, &cx.row_out, &cx.program.outputs, values));
                }
            }),
        }
    });
}

fn row(cx: &Context<'_>, declared: &RowStruct, columns: &[Column], values: &[Value]) -> String {
    let fields = declared.fields.iter().zip(columns).zip(values).map(|((name, column), value)| {
        let field = || cx.types.field_value(&column.ty.stored(), value);
        format!(
            "{name}: {}",
            if column.nullable { literal::nullable(value, field) } else { field() }
        )
    });
    format!("{} {{ {} }},", declared.name, fields.collect::<Vec<_>>().join(", "))
}
