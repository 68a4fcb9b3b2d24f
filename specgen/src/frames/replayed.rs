//! A table of events, which gets the answers that serving would have given.

use specgen_duck::{evidence, front};
use specgen_ir::error::Result;
use specgen_ir::interp::Interpreter;
use specgen_ir::requests::Batch;
use specgen_ir::sql::Ident;
use specgen_ir::types::{Column, Type};
use specgen_runtime::__v1::arrow::dynamic::Writer;
use specgen_runtime::arrow::RecordBatch;

use super::{BLOCK, Block, Layout, Mistake, Outcome, count};
use crate::backend::Row;
use crate::query::Session;

const TABLE: &str = "specgen: the events";

/// Replays the events from an empty state in the order of `time`, as `specgen run` does a file's.
pub(super) fn answer(
    &Session { db, prepared, compiled, options }: &Session,
    layout: &Layout,
    blocks: &[Block],
    time: usize,
) -> Result<Outcome<Vec<RecordBatch>>> {
    // An input that is not given is all NULL, and may be of a type that cannot be inserted.
    let column = |(at, input): (usize, &Column)| Column {
        ty: if layout.places.contains(&at) { input.ty.clone() } else { Type::Boolean },
        ..input.clone()
    };
    let columns: Vec<Column> = layout.program.inputs.iter().enumerate().map(column).collect();
    for blocks in blocks.chunks(16) {
        let rows = match blocks.iter().map(|block| layout.read(block)).collect::<Outcome<Vec<_>>>()
        {
            Ok(rows) => rows.into_iter().flatten().map(|given| layout.complete(given)),
            Err(mistake) => return Ok(Err(mistake)),
        };
        db.insert(TABLE, &columns, &rows.collect::<Vec<_>>())?;
    }
    evidence::check_events(db, prepared, options, &mut compiled.outline.clone(), TABLE)?;

    let mut answers: Vec<Vec<Row>> = vec![Vec::new(); count(blocks)];
    let (mut interpreter, mut mistake) = (Interpreter::new(layout.program), None);
    let order = &front::Arrangement::Events(compiled.outline.replay_order(time));
    let replay = |Batch { requests, firsts }| {
        let mut events = requests.iter().zip(firsts);
        mistake = events.find_map(|(event, at)| match interpreter.run(event) {
            Ok(rows) => {
                answers[at] = rows;
                None
            }
            Err(failure) => Some(Mistake::trap(&failure, at)),
        });
        Ok(mistake.is_none())
    };
    let sql = format!("FROM {}", Ident(TABLE));
    front::gather(db, (&sql, columns.len()), order, |error| error, replay)?;
    Ok(mistake.map_or_else(|| write(layout, answers), Err))
}

fn write(layout: &Layout, answers: Vec<Vec<Row>>) -> Outcome<Vec<RecordBatch>> {
    let mut writer = Writer::new(layout.outputs, answers.len());
    let mut answers = answers.into_iter().enumerate();
    while answers.len() > 0 {
        layout.write_answers(answers.by_ref().take(BLOCK).map(Ok), &mut writer)?;
    }
    Ok(vec![writer.finish()?])
}
