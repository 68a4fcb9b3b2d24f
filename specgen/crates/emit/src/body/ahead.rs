//! Calls of models, and the batches that a loop fills ahead of its turns.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::{LookAhead, Loop, Op, Turns, Var};

use super::Body;
use crate::model;

impl<'a> Body<'a> {
    /// A loop's number among those that have batches, and what it does ahead.
    pub(super) fn look_ahead_of(&self, repeat: &Loop) -> Option<(syn::Index, &'a LookAhead)> {
        let loops = &self.cx.loops;
        let at = loops.iter().position(|it| it.turn == repeat.items[0] && self.ahead.is_none())?;
        Some((at.into(), &loops[at]))
    }

    /// The statement that starts each turn of such a loop.
    pub(super) fn look_ahead(&mut self, repeat: &Loop) -> Option<TokenStream> {
        let (number, ahead) = self.look_ahead_of(repeat)?;
        let Turns::Range { start, end } = repeat.source else { return None };
        let [start, turn, end] = [start, ahead.turn, end].map(|var| self.expr(var));

        // The features are a closure, which names the turn's variables for itself.
        let outer = (self.values.clone(), std::mem::take(&mut self.loops));
        self.ahead = Some(ahead);
        let features = self.statements(&ahead.features);
        ((self.values, self.loops), self.ahead) = (outer, None);

        let models: Vec<_> = ahead.batches.iter().map(|it| model::name(self.cx, it.0)).collect();
        let indexes = (0..models.len()).map(syn::Index::from);
        Some(quote! {
            if let Some((batches, turns)) = batches.#number.enter(
                [#start, #turn, #end],
                |turns| #(#models.pays_for(turns))&&*,
                |turns| Some((#(#models.batch(arena, turns)?,)*)),
            ) {
                model::look_ahead(arena, turns, |slot| {
                    let #turn = #turn + slot as i64;
                    #(#features)*
                    Ok(())
                });
                #(batches.#indexes.score(turns);)*
            }
        })
    }

    /// The expression for an instruction that has a model.
    pub(super) fn scored(&self, results: &[Var], op: &Op, args: &[TokenStream]) -> TokenStream {
        let cx = self.cx;
        let at = match (op, self.ahead, &cx.passes) {
            (&Op::Model { model, .. }, ..) => model,
            (&Op::Put { batch, .. }, Some(ahead), _) => ahead.batches[batch].0,
            (&(Op::Put { batch, .. } | Op::Scores(batch)), _, Some(passes)) => {
                passes.batches[batch]
            }
            _ => unreachable!("it has no model"),
        };
        let call = model::call(cx, at, op, args);
        let batched = cx.loops.iter().enumerate().find_map(|(number, ahead)| {
            let batch = ahead.batches.iter().position(|it| results.first() == Some(&it.1))?;
            Some([number, batch].map(syn::Index::from))
        });
        match batched.filter(|_| self.ahead.is_none()) {
            Some([number, batch]) => quote! {
                match batches.#number.get(|batches, slot| batches.#batch.get(slot)) {
                    Some(scores) => scores,
                    None => #call,
                }
            },
            None => call,
        }
    }
}
