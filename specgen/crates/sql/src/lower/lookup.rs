//! Long lists of constants, in an IN or in a CASE, as static tables.

use specgen_ir::error::Result;
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
use specgen_ir::{Access, Builder, Cmp, Home, Lane, Probe, Series, Table, Var};
use specgen_runtime::__v1::order::SqlOrd;

use super::Lowerer;
use crate::plan::{ExprId, Op};

/// A CASE with this many constants to equal is a table, as is one with this many thresholds.
const FEWEST_KEYS: usize = 4;
const FEWEST_THRESHOLDS: usize = 9;

fn series(name: &str, ty: &Type, values: Vec<Value>, miss: Option<&Value>) -> Series {
    let nullable = values.iter().chain(miss).any(Value::is_null);
    let column = Column { name: name.to_owned(), ty: ty.clone(), nullable };
    Series { column, values, miss: miss.cloned().unwrap_or(Value::Null) }
}

impl Lowerer<'_> {
    /// The value of `item`, if it is a constant that can be a key for `needle`.
    pub(super) fn key_for(&self, needle: ExprId, item: ExprId) -> Option<&Value> {
        let is_alike = self.exprs[item].ty == self.exprs[needle].ty;
        self.exprs.value_of(item).filter(|value| is_alike && !value.is_null())
    }

    /// Whether `sought` is one of `keys`.
    pub(super) fn is_among(
        &self,
        b: &mut Builder,
        sought: Lane,
        ty: &Type,
        mut keys: Vec<Value>,
    ) -> Var {
        keys.sort_by(Value::sql_cmp);
        keys.dedup_by(|a, b| a.sql_eq(b));
        let keys = series("value", ty, keys, None);
        self.look_up(b, "list", sought, Cmp::Eq, keys, Vec::new()).0
    }

    /// Finds the row for which `sought cmp key` holds, and of several the nearest.
    fn look_up(
        &self,
        b: &mut Builder,
        kind: &str,
        sought: Lane,
        cmp: Cmp,
        key: Series,
        columns: Vec<Series>,
    ) -> (Var, Var) {
        let (name, rows) = (format!("{}_{kind}", b.site.column), key.values.len());
        let (keys, access) = match cmp {
            Cmp::Eq => (vec![key], Access::Unique),
            _ => (Vec::new(), Access::Nearest { order: key, cmp }),
        };
        let table = self.add_table(Table { name, rows, keys, access, columns, home: Home::Code });
        b.find(Probe { table, enabled: sought.valid, keys: vec![sought.value] })
    }

    /// A test of a value against constants: that value, the comparison, and the constants.
    fn against_constants(&self, test: ExprId) -> Option<(ExprId, Cmp, Vec<&Value>)> {
        let expr = &self.exprs[test];
        let (needle, cmp, items) = match (&expr.op, &expr.args[..]) {
            // A table that holds the test need not hold its operand.
            _ if self.is_stored(test) => return None,
            (Op::Compare(Cmp::Ne), _) => return None,
            (Op::Compare(cmp), [first, needle]) if self.exprs.value_of(*first).is_some() => {
                (*needle, cmp.flipped(), &expr.args[..1])
            }
            (Op::Compare(cmp), [needle, items @ ..]) => (*needle, *cmp, items),
            (Op::In, [needle, items @ ..]) => (*needle, Cmp::Eq, items),
            _ => return None,
        };
        let keys: Option<_> = items.iter().map(|&item| self.key_for(needle, item)).collect();
        Some((needle, cmp, keys?))
    }

    /// A CASE, if enough of its first arms take one value to constants.
    pub(super) fn case_by_table(
        &self,
        b: &mut Builder,
        args: &[ExprId],
        ty: &Type,
    ) -> Result<Option<Lane>> {
        let Some((needle, cmp, _)) = self.against_constants(args[0]) else { return Ok(None) };
        let (mut rows, mut rest) = (Vec::<(&Value, &Value)>::new(), args);
        while let [when, then, later @ ..] = rest
            && let Some((other, other_cmp, keys)) = self.against_constants(*when)
            && let Some(value) = self.exprs.value_of(*then)
            && (other, other_cmp, &self.exprs[*then].ty) == (needle, cmp, ty)
        {
            rows.extend(keys.into_iter().map(|key| (key, value)));
            rest = later;
        }
        // An arm that an earlier one covers is never taken.
        if cmp == Cmp::Eq {
            rows.sort_by(|a, b| a.0.sql_cmp(b.0));
        }
        rows.dedup_by(|(key, _), (kept, _)| key.sql_eq(kept) || cmp.holds(key.sql_cmp(kept)));
        if rows.len() < if cmp == Cmp::Eq { FEWEST_KEYS } else { FEWEST_THRESHOLDS } {
            return Ok(None);
        }
        let sought = self.value(b, needle)?;
        if sought.valid == Var::FALSE || b.value_of(sought.value).is_some() {
            return Ok(None);
        }
        let otherwise = if let [last] = *rest { self.exprs.value_of(last) } else { None };
        let (keys, values) =
            rows.into_iter().map(|(key, value)| (key.clone(), value.clone())).unzip();
        let key = series("when", &self.exprs[needle].ty, keys, None);
        let values = series("result", ty, values, otherwise);
        let nullable = values.column.nullable;
        let (found, row) = self.look_up(b, "case", sought, cmp, key, vec![values]);
        let value = b.load(row, 0, ty, nullable);
        match otherwise {
            Some(_) => Ok(Some(value)),
            None => b.choose(found, |_| Ok(value), |b| self.arms(b, rest, ty)).map(Some),
        }
    }
}
