//! The columns, the constants and the tables.

use specgen_runtime::__v1::order::SqlOrd;

use super::{Checked, Law, ensure};
use crate::types::{Column, Int};
use crate::value::Value;
use crate::{Access, Cmp, Program, Series, Table, Ty};

/// Larger tables are not sorted again to see that their keys differ.
const SORTED_ROWS: usize = 1024;

pub(super) fn check(program: &Program) -> Checked {
    program.inputs.iter().chain(&program.outputs).try_for_each(supported)?;
    let is_input = |&at: &usize| at < program.inputs.len();
    let are_inputs = program
        .key
        .iter()
        .chain(&program.group)
        .chain(program.stream.iter().map(|it| &it.column))
        .all(is_input);
    ensure(are_inputs, Law::Reference, "the key, the group or the stream has no such input")?;
    let lacks_state = program.stream.is_none() && program.body.has(crate::Op::takes_state);
    ensure(!lacks_state, Law::Reference, "a call needs a stream's state")?;
    for (at, var) in program.vars.iter().enumerate() {
        let is_typed = var.constant.as_ref().is_none_or(|value| is_of(value, &var.ty));
        ensure(is_typed, Law::Data, format_args!("%{at} is {:?}, no {:?}", var.constant, var.ty))?;
    }
    program.tables.iter().try_for_each(table)
}

fn supported(Column { name, ty, .. }: &Column) -> Checked {
    ensure(ty.unsupported().is_none(), Law::Types, format_args!("column {name:?} is {ty}"))
}

fn table(table: &Table) -> Checked {
    table.keys.iter().try_for_each(|keys| series(table, keys, false))?;
    table.columns.iter().try_for_each(|column| series(table, column, column.column.nullable))?;
    match &table.access {
        Access::Nearest { order, cmp } => {
            let is_inequality = !matches!(cmp, Cmp::Eq | Cmp::Ne);
            ensure(is_inequality, Law::Access, "`nearest` needs an inequality")?;
            series(table, order, false)
        }
        Access::Unique if table.rows <= SORTED_ROWS => {
            let key = |row: usize| table.keys.iter().map(|keys| &keys.values[row]).collect();
            let mut keys: Vec<Vec<&Value>> = (0..table.rows).map(key).collect();
            keys.sort_by(|a, b| a.sql_cmp(b));
            let differ = keys.windows(2).all(|pair| !pair[0].sql_eq(&pair[1]));
            ensure(differ, Law::Data, format_args!("table {:?} repeats a key", table.name))
        }
        Access::Unique | Access::Many => Ok(()),
    }
}

fn series(table: &Table, Series { column, values, miss }: &Series, nullable: bool) -> Checked {
    supported(column)?;
    let ty = Ty::of(&column.ty);
    let is_sound = values.len() == table.rows
        && values.iter().all(|value| if value.is_null() { nullable } else { is_of(value, &ty) })
        && (miss.is_null() || is_of(miss, &ty));
    let (rows, table) = (table.rows, &table.name);
    ensure(is_sound, Law::Data, format_args!("{column:?} of {table:?} lacks {rows} such values"))
}

fn is_of(value: &Value, ty: &Ty) -> bool {
    let holds = |item: &Value, ty: &Ty| item.is_null() || is_of(item, ty);
    match (value, ty) {
        (Value::Int(value), Ty::Int(int)) => {
            int.range().is_some_and(|(least, most)| (least..=most).contains(value))
        }
        (Value::List(items), Ty::List(element)) => {
            let element = Ty::of(element);
            items.iter().all(|item| holds(item, &element))
        }
        (Value::Struct(items), Ty::Struct(fields)) => {
            items.len() == fields.len()
                && items.iter().zip(&**fields).all(|(item, (_, ty))| holds(item, &Ty::of(ty)))
        }
        (Value::Bool(_), Ty::Bool)
        | (Value::Huge(_), Ty::Int(Int::U128))
        | (Value::Float(_), Ty::F32)
        | (Value::Double(_), Ty::F64)
        | (Value::Text(_), Ty::Str)
        | (Value::Blob(_), Ty::Bytes)
        | (Value::Interval(_), Ty::Interval) => true,
        _ => false,
    }
}
