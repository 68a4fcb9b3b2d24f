//! Runs a hand-written query over requests, and checks its answer.

use bumpalo::Bump;

use super::table::Table;
use super::{Error, Setup, Workload};

/// Fails on the first value that is not the expected one.
pub fn check<W: Workload>(query: &W, requests: &[W::In<'_>], expected: &Table) -> Setup<()> {
    let bump = Bump::new();
    let mut answers = Vec::new();
    answer_all(query, requests, &bump, &mut answers)?;

    let (rows, wanted_rows) = (answers.len(), expected.rows().len());
    if rows != wanted_rows {
        return Err(format!("got {rows} rows, expected {wanted_rows}").into());
    }
    for (index, (answer, row)) in answers.iter().zip(expected.rows()).enumerate() {
        let values = W::values(answer);
        let (columns, wanted_columns) = (values.len(), row.cells().len());
        if columns != wanted_columns {
            return Err(format!("got {columns} columns, expected {wanted_columns}").into());
        }
        for (value, (name, wanted)) in values.into_iter().zip(row.cells()) {
            if value != wanted {
                let place = format!("output row {index}, column {name}");
                return Err(format!("{place}: got {value:?}, expected {wanted:?}").into());
            }
        }
    }
    Ok(())
}

#[inline]
pub fn answer_all<'a, W: Workload>(
    query: &W,
    requests: &'a [W::In<'_>],
    bump: &'a Bump,
    answers: &mut Vec<W::Out<'a>>,
) -> Result<(), Error> {
    for request in requests {
        if let Some(answer) = query.run(request, bump)? {
            answers.push(answer);
        }
    }
    Ok(())
}

/// Keeps a vector's buffer but ends its borrows, so that the arena can be reset.
/// `collect` reuses the buffer because `T` and `U` differ only in a lifetime.
pub fn recycle<T, U>(mut vector: Vec<T>) -> Vec<U> {
    let capacity = vector.capacity();
    vector.clear();
    let recycled: Vec<U> = vector.into_iter().map(|_| unreachable!()).collect();
    assert_eq!(recycled.capacity(), capacity, "the buffer was not reused");
    recycled
}
