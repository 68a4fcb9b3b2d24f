//! Replays a file of events in the stream's order, and writes the rows in the file's.
//!
//! DuckDB does both sorts, on disk if the rows are many.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use specgen_duck::compile::on_big_stack;
use specgen_duck::db::{Db, Rows};
use specgen_ir::error::{Error, Result};
use specgen_ir::interp::Interpreter;
use specgen_ir::requests::Batch;
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;

use super::duckdb::Duckdb;
use super::sink::Written;
use super::{Backend, Requests, Row, Sink, Trapped, program};
use crate::query::{Session, without_panic};

/// Gives the first trap in the stream's order, if there is one.
pub fn run(
    session: &Session,
    backend: Backend,
    requests: &Requests,
    sink: &Sink,
    progress: impl Fn(usize) + Send,
) -> Result<Option<Trapped>> {
    let outputs = &session.compiled.program.outputs;
    let ((answered, unsorted), (sorted, written)) = (sync_channel(1), sync_channel(1));
    thread::scope(|scope| {
        scope.spawn(move || {
            let answer =
                || without_panic(|| answer(session, backend, requests, &answered, progress));
            match on_big_stack(answer) {
                Ok(None) => {}
                Ok(Some(trapped)) => drop(answered.send(Ok(Err(trapped)))),
                Err(error) => drop(answered.send(Err(error))),
            }
        });
        scope.spawn(move || {
            if let Err(error) = sort(outputs, unsorted, &sorted) {
                let _ = sorted.send(Err(error));
            }
        });
        sink.write(outputs, move || written.recv().ok())
    })
}

/// Sends each row with two more values: its event's position in the file, and its own in the answer.
fn answer(
    session: &Session,
    backend: Backend,
    requests: &Requests,
    to: &SyncSender<Result<Written>>,
    progress: impl Fn(usize),
) -> Result<Option<Trapped>> {
    let compiled = (backend == Backend::Compiled).then(|| program(session)?.start(0));
    let (mut process, mut trapped) = (compiled.transpose()?, None);
    let mut interpreter = Interpreter::new(&session.compiled.program);
    let mut each = |Batch { requests, firsts }: Batch| {
        let mut answers = match &mut process {
            Some(process) => process.run_each(&requests)?,
            None => requests.iter().map(|event| interpreter.run(event)).collect(),
        };
        if let Some(at) = answers.iter().position(Result::is_err) {
            let failure = answers.swap_remove(at).err();
            trapped = failure.map(|failure| Trapped { request: firsts[at], failure });
            return Ok(false);
        }
        let mut answers: Vec<Vec<Row>> = answers.into_iter().flatten().collect();
        if backend == Backend::Duckdb {
            answers = Duckdb::new(session).events(&requests, &answers)?;
        }
        let rows = answers.into_iter().zip(&firsts).flat_map(|(rows, &first)| {
            rows.into_iter().zip(0..).map(move |(mut row, at)| {
                row.extend([Value::Int(first as i128), Value::Int(at)]);
                row
            })
        });
        progress(firsts.len());
        Ok(to.send(Ok(Ok(Rows::of(rows)))).is_ok())
    };
    match backend {
        Backend::Duckdb => each(requests.all()?).map(drop),
        _ => requests.for_each(each),
    }?;
    Ok(trapped)
}

fn sort(
    outputs: &[Column],
    from: Receiver<Result<Written>>,
    to: &SyncSender<Result<Written>>,
) -> Result<()> {
    let types = outputs.iter().map(|it| it.ty.clone()).chain([Type::BIGINT, Type::BIGINT]);
    let column = |(at, ty)| Column { name: format!("c{at}"), ty, nullable: true };
    let (db, stopped, width) = (Db::open()?, to.clone(), outputs.len());
    // Only a message can pass through DuckDB, so the reason goes round it.
    db.source("answers", &Vec::from_iter(types.enumerate().map(column)), move || {
        Some(match from.recv().ok()? {
            Ok(Ok(rows)) => Ok(rows),
            reason => {
                let _ = stopped.send(reason);
                Err(Error::internal("the rows ended early"))
            }
        })
    })?;
    let places = format!("c{width}, c{}", width + 1);
    db.with_little_memory(|| {
        let sql = format!("SELECT * EXCLUDE ({places}) FROM answers() ORDER BY {places}");
        let mut statement = db.prepare(&sql)?;
        let mut stream = statement.stream()?;
        while let Some(chunk) = stream.next_chunk()? {
            if to.send(Ok(Ok(chunk.to_rows()))).is_err() {
                break;
            }
        }
        Ok(())
    })
}
