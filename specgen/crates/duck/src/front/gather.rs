//! Reads rows as whole requests, wherever in a file each one's rows stand.

use specgen_ir::error::{Error, Result};
use specgen_ir::requests::{Batch, Key};
use specgen_ir::value::Value;

use crate::db::Db;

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
/// Unless each request's rows stand together, DuckDB sorts them, on disk if they are many.
pub fn gather(
    db: &Db,
    (sql, width): (&str, usize),
    arrangement: &Arrangement,
    unreadable: impl Fn(Error) -> Error,
    mut each: impl FnMut(Batch) -> Result<bool>,
) -> Result<()> {
    let unreadable = |error: Error| {
        let class = error.class();
        unreadable(error).of_class(class)
    };
    let list = |all: Vec<String>| all.join(", ");
    let renamed = list((0..width).map(|at| format!("#{} AS c{at}", at + 1)).collect());
    let placed = format!("FROM (SELECT {renamed}, row_number() OVER () - 1 AS place FROM ({sql}))");
    let (group, order) = match arrangement {
        Arrangement::Groups(group) => {
            let by = list(group.iter().map(|at| format!("c{at}")).collect());
            let apart = format!(
                "SELECT 0 {placed} GROUP BY {by} HAVING max(place) - min(place) >= count(*) LIMIT 1"
            );
            let is_apart = db.with_growing_memory(|| db.query(&apart).map_err(unreadable))?.len > 0;
            (Some(group), is_apart.then(|| format!("min(place) OVER (PARTITION BY {by})")))
        }
        Arrangement::Events(keys) => {
            let key = |&(at, is_descending, nulls_first): &(usize, bool, bool)| {
                let direction = if is_descending { "DESC" } else { "ASC" };
                format!("c{at} {direction} NULLS {}", if nulls_first { "FIRST" } else { "LAST" })
            };
            (None, Some(list(keys.iter().map(key).collect())))
        }
    };
    let sorted = order.iter().fold(placed, |rows, order| format!("{rows} ORDER BY {order}, place"));

    // If DuckDB runs out of memory, it starts again with more, and passes over what was given.
    let mut given = 0;
    let mut read = || {
        let mut again = given;
        let mut give = |mut batch: Batch| {
            let passed = batch.firsts.len().min(again);
            batch.requests.drain(..passed);
            batch.firsts.drain(..passed);
            (again, given) = (again - passed, given + batch.firsts.len());
            if batch.firsts.is_empty() { Ok(true) } else { each(batch) }
        };
        let mut statement = db.prepare(&sorted).map_err(unreadable)?;
        let mut stream = statement.stream().map_err(unreadable)?;
        let (mut batch, mut last) = (Batch::default(), None);
        while let Some(chunk) = stream.next_chunk().map_err(unreadable)? {
            let rows = chunk.to_rows();
            for mut row in rows.into_rows() {
                let (place, key) = (row.pop(), group.map(|group| Key::of(&row, group)));
                if key.is_none() || key != last {
                    batch.open(place.as_ref().and_then(Value::as_int).unwrap_or_default() as usize);
                    last = key;
                }
                batch.requests.last_mut().into_iter().for_each(|open| open.append(&mut row));
            }
            // The last request may go on in the next chunk.
            let whole = batch.firsts.len().saturating_sub(1);
            let requests = batch.requests.drain(..whole).collect();
            if !give(Batch { requests, firsts: batch.firsts.drain(..whole).collect() })? {
                return Ok(());
            }
        }
        give(batch).map(drop)
    };
    db.with_growing_memory(|| db.with_fast_windows(&mut read))
}
