//! Answers an Arrow table as a Python module does, with nothing compiled.
//!
//! The runtime converts the values, with the code that a module has. DuckDB runs a large table if
//! it can, and the interpreter runs the rest, among it whatever DuckDB fails on. So every error is
//! the interpreter's, which is that of compiled code.

mod columns;
mod grouped;
mod mistake;
mod replayed;
mod values;
mod vectorised;

use std::io::{Read, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use specgen_duck::compile::on_big_stack;
use specgen_duck::db::Rows;
use specgen_ir::Verified;
use specgen_ir::error::{Error, Result};
use specgen_ir::interp::Interpreter;
use specgen_ir::types::Column;
use specgen_ir::value::Value;
use specgen_runtime::__v1::arrow::dynamic::{self, Writer};
use specgen_runtime::__v1::host::{self, Split};
use specgen_runtime::Arena;
use specgen_runtime::arrow::RecordBatch;

pub use self::mistake::Mistake;
use self::vectorised::Connection;
use crate::backend::{Row, cores};
use crate::host::python;
use crate::query::Session;

/// How many requests are converted at a time, as in a module.
const BLOCK: usize = 512;
/// Up to this many, the interpreter is done before DuckDB has planned the query.
const FEW: usize = 1024;
/// The most blocks that DuckDB takes at once. It builds each join's table anew for them.
const PIECE: usize = 512;

/// Some rows of a batch, and how many requests come before that batch.
type Block<'a> = (&'a RecordBatch, Range<usize>, usize);

type Outcome<T> = Result<T, Mistake>;

/// Reads a table from `input` and writes its answer to `output`, both as Arrow's IPC streams.
/// Nothing is written if there is a mistake.
pub fn transform(
    session: &Session,
    is_pandas: bool,
    input: impl Read,
    output: impl Write,
) -> Result<Outcome<()>> {
    let batches = match read(input) {
        Ok(batches) => answer(session, is_pandas, &batches)?,
        Err(mistake) => Err(mistake),
    };
    let write = |batches: &[RecordBatch]| {
        let mut writer = StreamWriter::try_new_buffered(output, batches[0].schema_ref())?;
        batches.iter().try_for_each(|batch| writer.write(batch))?;
        writer.finish().and_then(|()| writer.flush())
    };
    match batches {
        Ok(batches) => {
            write(&batches).map(Ok).map_err(|cause| Error::io(format!("cannot print: {cause}")))
        }
        Err(mistake) => Ok(Err(mistake)),
    }
}

/// Even a table without rows has a batch, which shows its columns.
fn read(input: impl Read) -> Outcome<Vec<RecordBatch>> {
    let reader = StreamReader::try_new_buffered(input, None).map_err(Mistake::unreadable)?;
    let empty = RecordBatch::new_empty(reader.schema());
    let batches = reader.collect::<Result<Vec<_>, _>>().map_err(Mistake::unreadable)?;
    Ok(if batches.is_empty() { vec![empty] } else { batches })
}

fn blocks(batches: &[RecordBatch]) -> Vec<Block<'_>> {
    let (mut blocks, mut earlier) = (Vec::new(), 0);
    for batch in batches {
        let len = batch.num_rows();
        let starts = (0..len.max(1)).step_by(BLOCK);
        blocks.extend(starts.map(|start| (batch, start..len.min(start + BLOCK), earlier)));
        earlier += len;
    }
    blocks
}

fn count(blocks: &[Block]) -> usize {
    blocks.iter().map(|(_, rows, _)| rows.len()).sum()
}

/// Deals pieces of the table to a worker on each core.
fn answer(
    session: &Session,
    is_pandas: bool,
    batches: &[RecordBatch],
) -> Result<Outcome<Vec<RecordBatch>>> {
    let (blocks, layout) = (blocks(batches), &Layout::new(session, is_pandas, &batches[0]));
    if !layout.program.group.is_empty() {
        return Ok(grouped::answer(layout, &blocks));
    }
    if let Some(stream) = &layout.program.stream {
        return replayed::answer(session, layout, &blocks, stream.column);
    }
    let is_large = count(&blocks) > FEW;
    let workers = if is_large { cores().min(blocks.len()) } else { 1 };
    let has_inputs = !layout.given.is_empty();
    let sql = (is_large && has_inputs).then(|| vectorised::statement(session)).flatten();
    let connections =
        sql.as_ref().map(|sql| Connection::open(session, sql, workers)).transpose()?;
    let mut connections = connections.into_iter().flatten();
    let pieces: Vec<_> = blocks.chunks(blocks.len().div_ceil(workers).min(PIECE)).collect();
    let next = AtomicUsize::new(0);
    let work = |duckdb| {
        let mut worker = Worker { layout, duckdb, interpreter: Interpreter::new(layout.program) };
        let mut done = Vec::new();
        while let at = next.fetch_add(1, Ordering::Relaxed)
            && let Some(piece) = pieces.get(at)
        {
            let outcome = worker.piece(piece);
            // Each earlier piece has been taken, and may yet show an earlier mistake.
            next.fetch_max(if outcome.is_err() { pieces.len() } else { 0 }, Ordering::Relaxed);
            done.push((at, outcome));
        }
        done
    };
    let mut done: Vec<_> = std::thread::scope(|scope| {
        let start = |duckdb| scope.spawn(|| on_big_stack(|| work(duckdb)));
        let threads: Vec<_> = (0..workers).map(|_| start(connections.next())).collect();
        let done = threads.into_iter().map(|thread| thread.join());
        done.flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    done.sort_by_key(|(at, _)| *at);
    Ok(done
        .into_iter()
        .map(|(_, outcome)| outcome)
        .collect::<Outcome<Vec<_>>>()
        .map(|all| all.concat()))
}

/// The query's columns, as a module has them.
struct Layout<'a> {
    program: &'a Verified,
    /// The inputs that a table must have, and their positions among all.
    given: Vec<Column>,
    places: Vec<usize>,
    inputs: &'static [host::Column],
    outputs: &'static [host::Column],
    split: Option<Split>,
}

impl<'a> Layout<'a> {
    fn new(session: &Session<'a>, is_pandas: bool, first: &RecordBatch) -> Self {
        let (program, description) =
            (&session.compiled.program, python::describe(session, is_pandas));
        let given: Vec<Column> = description.row_in.fields.iter().map(|it| it.1.clone()).collect();
        let mut wanted = given.iter().peekable();
        let is_given =
            |&at: &usize| wanted.next_if(|it| it.name == program.inputs[at].name).is_some();
        Self {
            program,
            places: (0..program.inputs.len()).filter(is_given).collect(),
            given,
            inputs: columns::inputs(&description),
            outputs: columns::outputs(&description),
            // pyarrow leaves this note on what it makes of a frame.
            split: first.schema_ref().metadata().contains_key("pandas").then_some(Split::Months),
        }
    }

    /// The given inputs of each request.
    fn read(&self, block: &Block) -> Outcome<Vec<Row>> {
        let arena = Arena::with_limit(usize::MAX);
        let columns = dynamic::read(self.inputs, block.clone(), self.split, &arena)?;
        let request = |at| columns.iter().map(|column| values::owned(column.get(at))).collect();
        Ok((0..block.1.len()).map(request).collect())
    }

    /// A row with NULL for each input that is not given.
    fn complete(&self, given: Row) -> Row {
        let mut row = vec![Value::Null; self.program.inputs.len()];
        self.places.iter().zip(given).for_each(|(&at, value)| row[at] = value);
        row
    }

    /// Writes the answers to some requests, each of which comes with its position in the table.
    fn write(
        &self,
        interpreter: &mut Interpreter,
        requests: impl Iterator<Item = (usize, Row)>,
        writer: &mut Writer,
    ) -> Outcome<()> {
        let answer = |(at, request): (usize, Row)| {
            Ok((at, interpreter.run(&request).map_err(|failure| Mistake::trap(&failure, at))?))
        };
        self.write_answers(requests.map(answer), writer)
    }

    /// The same for requests that have been answered.
    fn write_answers(
        &self,
        answers: impl Iterator<Item = Outcome<(usize, Vec<Row>)>>,
        writer: &mut Writer,
    ) -> Outcome<()> {
        let (mut rows, mut origins) = (Vec::new(), Vec::new());
        for answer in answers {
            let (at, answer) = answer?;
            rows.extend(answer);
            origins.resize(rows.len(), at);
        }
        let arena = Arena::with_limit(usize::MAX);
        let column = |at| values::lent(rows.iter().map(|row| &row[at]), &arena);
        let columns = (0..self.outputs.len()).map(column).collect::<Result<Vec<_>, _>>()?;
        Ok(writer.extend(&columns, |row| origins[row])?)
    }
}

struct Worker<'a> {
    layout: &'a Layout<'a>,
    duckdb: Option<Connection<'a>>,
    interpreter: Interpreter<'a>,
}

impl Worker<'_> {
    /// Where DuckDB fails, the piece is halved until the cause is within a few requests.
    fn piece(&mut self, blocks: &[Block]) -> Outcome<Vec<RecordBatch>> {
        if self.duckdb.is_none() || count(blocks) <= FEW {
            return Ok(vec![self.interpreted(blocks)?]);
        }
        if let Some(batch) = self.vectorised(blocks) {
            return Ok(vec![batch]);
        }
        let (first, second) = blocks.split_at(blocks.len() / 2);
        Ok([self.piece(first)?, self.piece(second)?].concat())
    }

    fn interpreted(&mut self, blocks: &[Block]) -> Outcome<RecordBatch> {
        let layout = self.layout;
        let mut writer = Writer::new(layout.outputs, count(blocks));
        for block @ (_, range, earlier) in blocks {
            let requests = layout.read(block)?.into_iter().map(|given| layout.complete(given));
            layout.write(
                &mut self.interpreter,
                (earlier + range.start..).zip(requests),
                &mut writer,
            )?;
        }
        Ok(writer.finish()?)
    }

    /// The interpreter answers the first request of each block too, and DuckDB must agree.
    fn vectorised(&mut self, blocks: &[Block]) -> Option<RecordBatch> {
        let (layout, duckdb) = (self.layout, self.duckdb.as_ref()?);
        let (mut samples, mut position) = (Vec::new(), 0);
        for (batch, range, earlier) in blocks.iter().filter(|block| !block.1.is_empty()) {
            let request =
                layout.read(&(batch, range.start..range.start + 1, *earlier)).ok()?.pop()?;
            let answer = self.interpreter.run(&layout.complete(request)).ok()?.pop();
            samples.push((position, answer, None));
            position += range.len();
        }
        let mut writer = Writer::new(layout.outputs, position);
        let write = |rows: &Rows, origins: &[usize]| {
            let first = samples.partition_point(|sample| Some(&sample.0) < origins.first());
            for (at, _, theirs) in
                samples[first..].iter_mut().take_while(|it| Some(&it.0) <= origins.last())
            {
                *theirs = origins.binary_search(at).ok().map(|row| rows.row(row));
            }
            // A NULL where `output` allows none fails when the batch is made.
            let arena = Arena::with_limit(usize::MAX);
            let columns = rows.values.iter().map(|column| values::lent(column.iter(), &arena).ok());
            writer.extend(&columns.collect::<Option<Vec<_>>>()?, |row| row).ok()
        };
        // Each insertion has a cost of its own.
        let requests = blocks.chunks(4).map(|blocks| {
            blocks.iter().try_fold(Vec::new(), |mut all, block| {
                all.append(&mut layout.read(block).ok()?);
                Some(all)
            })
        });
        duckdb.answer(&layout.given, requests, write)?;
        let agrees = |(_, ours, theirs): &(_, Option<Row>, Option<Row>)| match (ours, theirs) {
            (Some(ours), Some(theirs)) => ours.iter().zip(theirs).all(|(a, b)| a.same_answer(b)),
            _ => ours == theirs,
        };
        if !samples.iter().all(agrees) {
            self.duckdb = None;
            return None;
        }
        writer.finish().ok()
    }
}
