//! Passes a file of requests through a backend, on every core and in order.
//!
//! A reader deals batches to the workers in turn, and the sink collects from them in the same
//! turn. Each channel holds one batch, so memory does not grow with the file.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use specgen_duck::compile::on_big_stack;
use specgen_duck::db::{Chunk, Db, Rows};
use specgen_duck::front::{self, Arrangement};
use specgen_duck::statics;
use specgen_ir::error::Result;
use specgen_ir::interp::Interpreter;
use specgen_ir::requests::Batch;

use super::duckdb::Duckdb;
use super::sink::Written;
use super::{Backend, Process, Sink, Trapped, cores, interpret, program};
use crate::query::Session;

/// The rows of `--rows`, or else of the static table that `this` names.
pub struct Requests {
    /// A connection of their own, since the DuckDB backend runs while they are read.
    db: Db,
    sql: String,
    origin: PathBuf,
    width: usize,
    /// `None` if each row is a request, in any order.
    arrangement: Option<Arrangement>,
}

/// A few thousand rows, as they are dealt to a worker.
enum Part {
    /// Each is a request, and the first has this position.
    Rows(Chunk, usize),
    Gathered(Batch),
}

impl Part {
    fn into_batch(self) -> Batch {
        match self {
            Self::Rows(chunk, first) => {
                let rows = chunk.to_rows();
                Batch { firsts: (first..first + rows.len).collect(), requests: rows.into_rows() }
            }
            Self::Gathered(batch) => batch,
        }
    }
}

impl Requests {
    pub fn find(session: &Session) -> Result<Option<Self>> {
        let Session { db, prepared, compiled, options } = session;
        let read = [compiled.program.inputs_needed(), prepared.key.clone()].concat();
        let arrangement = match &prepared.stream {
            Some(clock) => Some(Arrangement::Events(compiled.outline.replay_order(clock.column))),
            None => {
                (!prepared.group.is_empty()).then(|| Arrangement::Groups(prepared.group.clone()))
            }
        };
        let width = prepared.inputs.len();
        let sql = front::rows_sql_where_read(db, prepared, options, |at| read.contains(&at))?;
        let origin = options.rows.clone().unwrap_or_else(|| prepared.this.clone().into());
        sql.map(|sql| Ok(Self { db: db.fork()?, sql, origin, width, arrangement })).transpose()
    }

    /// Calls `each` with whole requests, a few thousand rows at a time, for as long as it gives `true`.
    pub fn for_each(&self, mut each: impl FnMut(Batch) -> Result<bool>) -> Result<()> {
        self.parts(|part| each(part.into_batch()))
    }

    pub fn all(&self) -> Result<Batch> {
        let mut all = Batch::default();
        self.for_each(|batch| {
            all.requests.extend(batch.requests);
            all.firsts.extend(batch.firsts);
            Ok(true)
        })?;
        Ok(all)
    }

    fn parts(&self, mut each: impl FnMut(Part) -> Result<bool>) -> Result<()> {
        let unreadable = |error| statics::blame(&self.origin, &error);
        if let Some(arrangement) = &self.arrangement {
            let (rows, each) = ((&*self.sql, self.width), |batch| each(Part::Gathered(batch)));
            return front::gather(&self.db, rows, arrangement, unreadable, each);
        }
        let mut statement = self.db.prepare(&self.sql).map_err(unreadable)?;
        let mut stream = statement.stream().map_err(unreadable)?;
        let mut seen = 0;
        while let Some(chunk) = stream.next_chunk().map_err(unreadable)? {
            let first = seen;
            seen += chunk.rows();
            if !each(Part::Rows(chunk, first))? {
                break;
            }
        }
        Ok(())
    }
}

/// How many rows a batch had, and what they gave.
type Done = Result<(usize, Written)>;

enum Engine<'a> {
    Compiled(Process),
    Duckdb(Duckdb<'a>),
    Interpreter(Interpreter<'a>),
}

impl Engine<'_> {
    /// A request's rows each have `width` values.
    fn run(&mut self, part: Part, width: usize) -> Done {
        if let (Self::Compiled(process), Part::Rows(chunk, first)) = (&mut *self, &part) {
            let written = process.run_columns(&chunk.to_rows())?;
            let placed = |trapped: Trapped| Trapped { request: first + trapped.request, ..trapped };
            return Ok((chunk.rows(), written.map_err(placed)));
        }
        let Batch { requests, firsts } = part.into_batch();
        let outcome = match self {
            Self::Compiled(process) => process.run(&requests)?,
            Self::Duckdb(duckdb) => duckdb.run(&requests)?,
            Self::Interpreter(interpreter) => interpret(interpreter, &requests),
        };
        let rows = requests.iter().map(Vec::len).sum::<usize>() / width.max(1);
        Ok((rows, outcome.map(Rows::of).map_err(|trapped| trapped.placed(&firsts))))
    }
}

pub(super) fn run(
    session: &Session,
    backend: Backend,
    requests: &Requests,
    sink: &Sink,
    progress: impl Fn(usize) + Send + 'static,
) -> Result<Option<Trapped>> {
    let program = &(backend == Backend::Compiled).then(|| program(session)).transpose()?;
    let work = |batches: Receiver<Result<Part>>, done: SyncSender<Done>| {
        let mut engine = match (backend, program) {
            (_, Some(program)) => match program.start(0) {
                Ok(process) => Engine::Compiled(process),
                Err(error) => return drop(done.send(Err(error))),
            },
            (Backend::Duckdb, _) => Engine::Duckdb(Duckdb::new(session)),
            _ => Engine::Interpreter(Interpreter::new(&session.compiled.program)),
        };
        for part in batches {
            let outcome = crate::query::without_panic(|| engine.run(part?, requests.width));
            if done.send(outcome).is_err() {
                break;
            }
        }
    };
    // DuckDB has one request table.
    let workers = if backend == Backend::Duckdb { 1 } else { cores() };
    thread::scope(|scope| {
        let (feeds, results): (Vec<_>, Vec<_>) = (0..workers)
            .map(|_| {
                let ((feed, batches), (done, result)) = (sync_channel(1), sync_channel(1));
                scope.spawn(move || match backend {
                    Backend::Compiled => work(batches, done),
                    _ => on_big_stack(|| work(batches, done)),
                });
                (feed, result)
            })
            .unzip();
        scope.spawn(move || deal(requests, &feeds));
        let mut turn = 0;
        sink.write(&session.compiled.program.outputs, move || {
            let done = results[turn % workers].recv().ok()?;
            turn += 1;
            Some(done.map(|(count, outcome)| {
                progress(count);
                outcome
            }))
        })
    })
}

fn deal(requests: &Requests, feeds: &[SyncSender<Result<Part>>]) {
    let mut turns = feeds.iter().cycle();
    let mut send = |batch| turns.next().is_some_and(|feed| feed.send(batch).is_ok());
    let read = crate::query::without_panic(|| requests.parts(|part| Ok(send(Ok(part)))));
    if let Err(error) = read {
        send(Err(error));
    }
}
