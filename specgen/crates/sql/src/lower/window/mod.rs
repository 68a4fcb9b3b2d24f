//! Window functions, each computed for all of a request's kept rows at once.

mod aggregates;
mod frames;
mod places;

use std::collections::HashMap;

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::Full;

use super::lists::sorter;
use super::steps::UNREAD;
use super::{Lowerer, servable};
use crate::functions::kernel;
use crate::functions::rows::{self, Ints, Sorter, tabulate};
use crate::plan::{ExprId, Function, SortKey, Window};

/// The rows, with a list for each expression that windows read and that is no constant.
pub(super) struct Kept<'k, 'a> {
    pub lowerer: &'k Lowerer<'a>,
    pub count: Var,
    pub lists: HashMap<ExprId, Var>,
}

/// One window over those rows.
#[derive(Clone, Copy)]
struct Over<'k, 'a> {
    kept: &'k Kept<'k, 'a>,
    window: &'k Window,
    /// The order whose runs are the partitions.
    partitions: Var,
    /// The order within those, whose runs are the peers.
    order: Var,
}

impl Kept<'_, '_> {
    /// The column of each window that is read.
    pub fn windows(&self, b: &mut Builder, windows: &[Option<&Window>]) -> Result<Vec<Lane>> {
        let column = |window: &Option<&Window>| {
            let Some(window) = *window else { return Ok(UNREAD) };
            // Another window's whole sort is there to be shared.
            let is_alone = windows.iter().flatten().all(|other| {
                other.most == window.most
                    || other.partitions != window.partitions
                    || other.order.first() != window.order.first()
            });
            let column = self.window(b, window, window.most.filter(|_| is_alone));
            column.map_err(|error| error.at(window.call.span.clone()))
        };
        windows.iter().map(column).collect()
    }

    fn window(&self, b: &mut Builder, window: &Window, most: Option<i64>) -> Result<Lane> {
        servable(&window.call.ty)?;
        (b.site.column, b.site.operation) = (window.call.name.clone(), window.call.name.clone());
        let keys: Vec<SortKey> =
            window.partitions.iter().copied().map(SortKey::ascending).collect();
        let (all, keys) = (rows::unsorted(b, self.count), self.sorters(b, &keys)?);
        let (partitions, keys) = (rows::refined(b, all, &keys), self.sorters(b, &window.order)?);
        let order = match most {
            Some(most) => rows::best(b, partitions, &keys, most),
            None => rows::refined(b, partitions, &keys),
        };
        let over = Over { kept: self, window, partitions, order };
        Ok(match window.function {
            Function::Order => order.into(),
            Function::Aggregate => over.aggregate(b)?,
            Function::Lead | Function::Lag => over.shifted(b)?.into(),
            Function::First | Function::Last | Function::Nth => over.nth(b)?.into(),
            Function::Fill => over.fill(b)?.into(),
            _ => over.rank(b)?.into(),
        })
    }

    fn ty(&self, id: ExprId) -> &Type {
        &self.lowerer.exprs[id].ty
    }

    fn read(&self, b: &mut Builder, id: ExprId, row: Var) -> Result<Lane> {
        match self.lists.get(&id) {
            Some(&list) => Ok(b.element(list, row)),
            None => self.lowerer.value(b, id),
        }
    }

    fn list(&self, b: &mut Builder, id: ExprId) -> Result<Var> {
        match self.lists.get(&id) {
            Some(&list) => Ok(list),
            None => tabulate(b, self.count, self.ty(id), |b, row| self.read(b, id, row)),
        }
    }

    /// A BIGINT for a kernel, which takes a constant as a list of one.
    fn argument(&self, b: &mut Builder, id: ExprId) -> Result<Var> {
        if let Some(&list) = self.lists.get(&id) {
            return Ok(list);
        }
        let value = self.lowerer.value(b, id)?;
        Ok(b.pack(&Type::list(Type::BIGINT), &[value]))
    }

    fn sorters(&self, b: &mut Builder, keys: &[SortKey]) -> Result<Vec<Sorter>> {
        keys.iter().map(|key| Ok(sorter(self.list(b, key.key)?, key))).collect()
    }
}

impl Over<'_, '_> {
    /// The window's column, from its value for each row.
    fn each(
        &self,
        b: &mut Builder,
        value: impl FnOnce(&mut Builder, Var) -> Result<Lane>,
    ) -> Result<Var> {
        tabulate(b, self.kept.count, &self.window.call.ty, value)
    }

    /// Whether a row passes the FILTER, and has none of `required` NULL.
    fn passes(&self, b: &mut Builder, required: &[ExprId], row: Var) -> Result<Var> {
        let mut flags = Vec::new();
        if let Some(test) = self.window.call.filter {
            let test = self.kept.read(b, test, row)?;
            flags.extend([test.valid, test.value]);
        }
        for &id in required {
            flags.push(self.kept.read(b, id, row)?.valid);
        }
        Ok(b.all(flags))
    }

    /// The same for each row, or the empty list if all pass.
    fn mask(&self, b: &mut Builder, required: &[ExprId]) -> Result<Var> {
        if required.is_empty() && self.window.call.filter.is_none() {
            return Ok(b.pack(&Type::list(Type::Boolean), &[]));
        }
        let passes = |b: &mut Builder, row| self.passes(b, required, row).map(Lane::from);
        tabulate(b, self.kept.count, &Type::Boolean, passes)
    }

    /// Each partition's rows by other keys. Those that tie stay in the window's order.
    fn sorted_by(&self, b: &mut Builder, keys: &[SortKey]) -> Result<Var> {
        let tied = kernel!(window::tied(arena, Ints, Ints) -> Result<Ints, Full>);
        let tied = match self.order == self.partitions {
            true => self.order,
            false => b.call(tied, &[self.partitions, self.order]).value,
        };
        let keys = self.kept.sorters(b, keys)?;
        Ok(rows::refined(b, tied, &keys))
    }
}
