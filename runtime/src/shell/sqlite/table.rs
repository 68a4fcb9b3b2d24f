//! The table-valued function: a virtual table whose hidden columns are its arguments.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr;

use super::Shared;
use super::api::{self, Handle, IndexInfo, Module, TableBase, api};
use super::arguments::passed;
use super::call::Call;
use super::results::Context;
use crate::__shell::extension::{Described, Failure};

/// SQLite leaves so many of a table's constraints to it. It checks any other again, with `=`, and so
/// would drop the row of a NULL argument without a word.
const TRUSTED: usize = 16;

#[repr(C)]
struct Table<Q: Described> {
    base: TableBase,
    shared: *const Shared<Q>,
    /// For each plan that SQLite has been offered, and each argument in order: its place among
    /// `filter`'s values, and whether SQLite checks it again.
    plans: Vec<Vec<(usize, bool)>>,
}

#[repr(C)]
struct Cursor<Q: Described> {
    /// SQLite sets it.
    table: *mut Table<Q>,
    call: Call<Q>,
    /// For each argument, the position of its value among the call's.
    positions: Vec<Option<usize>>,
    row: usize,
}

pub const fn module<Q: Described>() -> Module {
    Module {
        version: 1,
        create: None,
        connect: connect::<Q>,
        best_index: best_index::<Q>,
        disconnect: disconnect::<Q>,
        destroy: None,
        open: open::<Q>,
        close: close::<Q>,
        filter: filter::<Q>,
        next: next::<Q>,
        eof: eof::<Q>,
        column: column::<Q>,
        rowid: rowid::<Q>,
        for_writing: [None; _],
    }
}

unsafe extern "C" fn connect<Q: Described>(
    database: Handle,
    shared: *mut c_void,
    _: c_int,
    _: *const c_void,
    table: *mut *mut TableBase,
    _: *mut *mut c_char,
) -> c_int {
    // SAFETY: the module was registered with this data, which outlasts its table.
    unsafe {
        let shared = shared.cast_const().cast::<Shared<Q>>();
        let status = (api().declare_vtab)(database, CStr::as_ptr((*shared).schema));
        if status == api::OK {
            (api().vtab_config)(database, api::TABLE_IS_INNOCUOUS);
            let base = TableBase { module: ptr::null(), references: 0, error: ptr::null_mut() };
            *table = Box::into_raw(Box::new(Table { base, shared, plans: Vec::new() })).cast();
        }
        status
    }
}

unsafe extern "C" fn disconnect<Q: Described>(table: *mut TableBase) -> c_int {
    // SAFETY: `connect` made it.
    drop(unsafe { Box::from_raw(table.cast::<Table<Q>>()) });
    api::OK
}

unsafe extern "C" fn best_index<Q: Described>(
    table: *mut TableBase,
    info: *mut IndexInfo,
) -> c_int {
    // SAFETY: `connect` made the table, and SQLite lends both.
    let (table, info) = unsafe { (&mut *table.cast::<Table<Q>>(), &mut *info) };
    let (mut places, mut needed, mut count) = (vec![None; Q::INPUTS.len()], 0, 0);
    for at in 0..info.constraint_count as usize {
        // SAFETY: both arrays have so many.
        let (constraint, usage) = unsafe { (&*info.constraints.add(at), &mut *info.usage.add(at)) };
        let argument =
            usize::try_from(constraint.column).ok().and_then(|it| it.checked_sub(Q::OUTPUTS.len()));
        let Some(argument) = argument.filter(|_| constraint.operator == api::EQUALS) else {
            continue;
        };
        needed = needed.max(argument + 1);
        if constraint.is_usable != 0 && places[argument].is_none() {
            places[argument] = Some((count, at >= TRUSTED));
            count += 1;
            (usage.argument, usage.omit) = (count as c_int, 1);
        }
    }
    let Some(plan) = places[..needed].iter().copied().collect() else { return api::CONSTRAINT };
    let known = table.plans.iter().position(|known| *known == plan);
    info.number = known.unwrap_or(table.plans.len()) as c_int;
    table.plans.extend(known.is_none().then_some(plan));
    (info.cost, info.rows) = (1.0, 1);
    api::OK
}

unsafe extern "C" fn open<Q: Described>(table: *mut TableBase, cursor: *mut Handle) -> c_int {
    let made =
        Cursor::<Q> { table: table.cast(), call: Call::default(), positions: Vec::new(), row: 0 };
    // SAFETY: SQLite lends the place.
    unsafe { *cursor = Box::into_raw(Box::new(made)).cast() };
    api::OK
}

unsafe extern "C" fn close<Q: Described>(cursor: Handle) -> c_int {
    // SAFETY: `open` made it.
    drop(unsafe { Box::from_raw(cursor.cast::<Cursor<Q>>()) });
    api::OK
}

/// # Safety
///
/// `open` made it, and SQLite is making a call on it.
unsafe fn lent<'c, Q: Described>(cursor: Handle) -> (&'c mut Cursor<Q>, &'c Shared<Q>) {
    // SAFETY: a table outlasts its cursors, and the module's data outlasts that.
    unsafe {
        let cursor = &mut *cursor.cast::<Cursor<Q>>();
        let shared = &*(*cursor.table).shared;
        (cursor, shared)
    }
}

unsafe extern "C" fn filter<Q: Described>(
    cursor: Handle,
    plan: c_int,
    _: *const c_char,
    count: c_int,
    values: *const Handle,
) -> c_int {
    // SAFETY: SQLite passes a plan's number as `best_index` gave it, and the values that it asked for.
    unsafe {
        let ((Cursor { table, call, positions, row }, Shared { served, .. }), values) =
            (lent::<Q>(cursor), passed(count, values));
        let table = &mut **table;
        *row = 0;
        positions.clear();
        let outcome = served.guarded(|| {
            call.run(served, |arguments| {
                for &(place, is_checked) in &table.plans[plan as usize] {
                    let position = arguments.all.len();
                    let is_null = arguments.push(values[place])?;
                    positions.push((!is_null).then_some(position));
                    if is_null && is_checked {
                        return Err(lost_null(served.name, positions.len()));
                    }
                }
                Ok(())
            })
        });
        let Err(message) = outcome else { return api::OK };
        (api().free)(table.base.error.cast());
        table.base.error = (api().mprintf)(c"%s".as_ptr(), message.as_ptr());
        api::ERROR
    }
}

#[cold]
fn lost_null(name: &str, argument: usize) -> Failure {
    Failure(format!(
        "argument {argument} is NULL, and SQLite would drop its row, since it passes a NULL only among a \
         table's first {TRUSTED} arguments and conditions: write {name}({name}_row(...))"
    ))
}

unsafe extern "C" fn next<Q: Described>(cursor: Handle) -> c_int {
    // SAFETY: SQLite is calling.
    unsafe { lent::<Q>(cursor) }.0.row += 1;
    api::OK
}

unsafe extern "C" fn eof<Q: Described>(cursor: Handle) -> c_int {
    // SAFETY: SQLite is calling.
    let (cursor, _) = unsafe { lent::<Q>(cursor) };
    (cursor.row >= cursor.call.count()).into()
}

unsafe extern "C" fn rowid<Q: Described>(cursor: Handle, id: *mut i64) -> c_int {
    // SAFETY: SQLite is calling, and lends the place.
    unsafe { *id = lent::<Q>(cursor).0.row as i64 };
    api::OK
}

unsafe extern "C" fn column<Q: Described>(cursor: Handle, context: Handle, at: c_int) -> c_int {
    // SAFETY: SQLite is calling.
    let ((cursor, shared), context) = unsafe { (lent::<Q>(cursor), Context::new(context)) };
    let outcome = shared.served.guarded(|| {
        if let Some(argument) = (at as usize).checked_sub(Q::OUTPUTS.len()) {
            context.argument(
                cursor.call.arguments(),
                cursor.positions.get(argument).copied().flatten(),
            );
            return Ok(());
        }
        let (row, arena) = cursor.call.rows();
        row(cursor.row).map_or(Ok(()), |row| Ok(context.column(row, at as usize, arena)?))
    });
    outcome.map_or_else(
        |message| {
            context.error(&message);
            api::ERROR
        },
        |()| api::OK,
    )
}
