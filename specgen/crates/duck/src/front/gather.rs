//! Reads rows as whole requests, wherever in a file each one's rows stand.

use specgen_ir::error::{Error, Result};
use specgen_ir::requests::Batch;

use crate::db::{Db, Rows};

/// Which rows are one request, and the order of the requests.
#[derive(Clone)]
pub enum Arrangement {
    /// The rows that have the same values in these columns, in the order of their first rows.
    Groups(Vec<usize>),
    /// Each row, by these columns and then as they stand. Each comes with whether it is descending,
    /// and whether NULL comes first.
    Events(Vec<(usize, bool, bool)>),
}

/// Calls `each` with the requests among the rows of `sql`, which has `width` columns, a few
/// thousand rows at a time and for as long as it gives `true`. It must not use `db`.
///
/// DuckDB sorts the rows, on disk if they are many.
pub fn gather(
    db: &Db,
    (sql, width): (&str, usize),
    arrangement: &Arrangement,
    unreadable: impl Fn(Error) -> Error,
    mut each: impl FnMut(Batch) -> Result<bool>,
) -> Result<()> {
    let list = |all: Vec<String>| all.join(", ");
    let renamed = list((0..width).map(|at| format!("#{} AS c{at}", at + 1)).collect());
    let rows = format!("FROM (SELECT {renamed}, row_number() OVER () AS place FROM ({sql}))");
    let sorted = match arrangement {
        Arrangement::Groups(group) => format!(
            "SELECT * EXCLUDE (place), system.main.min(place) OVER (PARTITION BY {}) AS head \
             {rows} ORDER BY head, place",
            list(group.iter().map(|at| format!("c{at}")).collect())
        ),
        Arrangement::Events(keys) => {
            let key = |&(at, is_descending, nulls_first): &(usize, bool, bool)| {
                let direction = if is_descending { "DESC" } else { "ASC" };
                format!("c{at} {direction} NULLS {}", if nulls_first { "FIRST" } else { "LAST" })
            };
            format!("{rows} ORDER BY {}, place", list(keys.iter().map(key).collect()))
        }
    };
    let read = || {
        let mut statement = db.prepare(&sorted).map_err(&unreadable)?;
        let mut stream = statement.stream().map_err(&unreadable)?;
        // The last request of a chunk may go on in the next.
        let mut batch = Batch::default();
        while let Some(chunk) = stream.next_chunk().map_err(&unreadable)? {
            let mut rows = Rows::default();
            chunk.append_to(&mut rows);
            for mut row in rows.into_rows() {
                let first = row.pop().and_then(|head| head.as_int()).unwrap_or(1) as usize - 1;
                if batch.firsts.last() != Some(&first) {
                    batch.open(first);
                }
                batch.requests.last_mut().into_iter().for_each(|last| last.append(&mut row));
            }
            let whole = batch.firsts.len().saturating_sub(1);
            let requests = batch.requests.drain(..whole).collect();
            if whole > 0
                && !each(Batch { requests, firsts: batch.firsts.drain(..whole).collect() })?
            {
                return Ok(());
            }
        }
        if batch.firsts.is_empty() { Ok(()) } else { each(batch).map(drop) }
    };
    db.with_little_memory(|| db.with_fast_windows(read))
}
