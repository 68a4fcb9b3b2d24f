//! A running compiled query, and the values that pass to and from it.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use specgen_duck::check::{Answer, same_answer};
use specgen_ir::error::{Error, Result};
use specgen_ir::value::{Rows, Value};
use specgen_ir::{Failure, Site};
use specgen_runtime::{Arena, Bytes, Interval, Str, TrapKind};

use super::driver::{self, Wire, call, put_len, tag, take_len};
use super::{Outcome, Row, Trapped};

pub struct Process {
    child: Child,
    buffer: Vec<u8>,
    /// The number of inputs, if a request is several rows.
    width: Option<usize>,
    pub(super) has_stream: bool,
}

impl Process {
    /// Starts the query at `position` in the program.
    pub fn start(program: &Path, position: usize) -> Result<Self> {
        let mut command = Command::new(program);
        command.arg(position.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let child = command.spawn().map_err(|cause| {
            Error::io(format!("cannot run {}: {cause}", program.display()))
                .help("if that file is damaged, delete it")
        })?;
        Ok(Self { child, buffer: Vec::new(), width: None, has_stream: false })
    }

    /// Has it take requests of several rows, each with `width` inputs.
    pub fn with_groups(mut self, width: Option<usize>) -> Self {
        self.width = width;
        self
    }

    /// Has a query that was compiled for a pack open one. The inner error is why that failed.
    pub fn load(&mut self, pack: &[u8]) -> Result<Result<(), String>> {
        self.buffer = [&[call::LOAD], pack].concat();
        Ok(self.reply()?.as_text().map_or(Ok(()), |cause| Err(cause.to_owned())))
    }

    /// The generated `run`.
    pub fn run(&mut self, requests: &[Row]) -> Result<Outcome> {
        let outcome = outcome(&self.call(call::RUN, requests)?).ok_or_else(garbled)?;
        let (Some(width), Err(trapped)) = (self.width, &outcome) else { return Ok(outcome) };
        // The trap has the position of the request's first row.
        let mut firsts = requests
            .iter()
            .scan(0, |next, it| Some(std::mem::replace(next, *next + it.len() / width)));
        let request = firsts.position(|first| first == trapped.request).ok_or_else(garbled)?;
        Ok(outcome.map_err(|trapped| Trapped { request, ..trapped }))
    }

    /// The same by columns, for requests of one row. No row is made on the way.
    pub fn run_columns(&mut self, requests: &Rows) -> Result<Result<Rows, Trapped>> {
        self.buffer.clear();
        self.buffer.push(call::RUN);
        put_len(tag::LIST, requests.len, &mut self.buffer);
        for at in 0..requests.len {
            put_len(tag::STRUCT, requests.values.len(), &mut self.buffer);
            requests.values.iter().for_each(|column| put(&column[at], &mut self.buffer));
        }
        self.send()?;
        let (from, arena) = (&mut &self.buffer[..], &Arena::new());
        take_len(from);
        if let Some(trap) = take(from, arena).items() {
            return trapped(trap).map(Err).ok_or_else(garbled);
        }
        let (len, mut values) = (take_len(from), Vec::new());
        for _ in 0..len {
            values.resize_with(take_len(from), || Vec::with_capacity(len));
            values.iter_mut().for_each(|column| column.push(take(from, arena)));
        }
        Ok(Ok(Rows { len, values, ..Rows::default() }))
    }

    /// What `run_one` gives for each request. It is an error if `run_each` or `run` disagrees.
    pub fn answers(&mut self, requests: &[Row]) -> Result<Vec<Answer>> {
        if !self.has_stream {
            return self.answers_each_way(requests);
        }
        // So that a state with events in it is saved and loaded too.
        let (first, second) = requests.split_at(requests.len() / 2);
        Ok([self.answers_each_way(first)?, self.answers_each_way(second)?].concat())
    }

    /// Saves a stream's state, or goes back to it.
    fn tell_state(&mut self, kind: u8) -> Result<()> {
        if self.has_stream { self.call(kind, &[]).map(drop) } else { Ok(()) }
    }

    fn answers_each_way(&mut self, requests: &[Row]) -> Result<Vec<Answer>> {
        self.tell_state(call::MARK)?;
        let alone = self.each(call::RUN_ONE, requests)?;
        self.tell_state(call::REWIND)?;
        let each = self.each(call::RUN_EACH, requests)?;
        // A batch shares one arena, so it may fill where no request alone does.
        let agree = |batch: &Answer, alone: &Answer| {
            same_answer(batch, alone) || *batch == Err(TrapKind::ArenaFull)
        };
        let differ = |function| Error::internal(format!("`{function}` and `run_one` disagree"));
        if each.len() != alone.len() || !each.iter().zip(&alone).all(|(a, b)| agree(a, b)) {
            return Err(differ("run_each"));
        }
        if let Some(first) = alone.iter().position(Result::is_err) {
            self.tell_state(call::REWIND)?;
            let trapped = self.run(requests)?;
            let is_placed = trapped.as_ref().is_err_and(|trap| {
                trap.request == first || trap.failure.kind == TrapKind::ArenaFull
            });
            if !is_placed || !agree(&answer(trapped), &alone[first]) {
                return Err(differ("run"));
            }
        }
        self.tell_state(call::REWIND)?;
        let answered = requests.iter().zip(&alone).filter(|(_, answer)| answer.is_ok());
        let answered: Vec<_> = answered.map(|(request, _)| request.clone()).collect();
        let rows = Ok(alone.iter().flatten().flatten().cloned().collect());
        let dealt = self.width.map(|width| dealt(&answered, width));
        for batch in [answered].iter().chain(&dealt) {
            if !agree(&answer(self.run(batch)?), &rows) {
                return Err(differ("run"));
            }
        }
        Ok(alone)
    }

    /// Calls each generated function, whatever it gives.
    pub fn ask_each_way(&mut self, requests: &[Row]) -> Result<()> {
        let kinds = [call::RUN_ONE, call::RUN_EACH, call::RUN];
        kinds.into_iter().try_for_each(|kind| self.call(kind, requests).map(drop))
    }

    /// What the system knows it by.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The figures of [`driver::measure`] for each of [`driver::SIZES`].
    pub fn bench(&mut self, requests: &[Row]) -> Result<Vec<[f64; 3]>> {
        let figure = |value: &Value| if let Value::Double(x) = value { Some(*x) } else { None };
        let reply = self.call(call::BENCH, requests)?;
        let figures = reply.items().and_then(|items| items.iter().map(figure).collect());
        figures.map(|all: Vec<f64>| all.as_chunks().0.to_vec()).ok_or_else(garbled)
    }

    /// The generated `run_each`.
    pub fn run_each(&mut self, requests: &[Row]) -> Result<Vec<Result<Vec<Row>, Failure>>> {
        let outcomes = self.outcomes(call::RUN_EACH, requests)?.into_iter();
        Ok(outcomes.map(|outcome| outcome.map_err(|trapped| trapped.failure)).collect())
    }

    fn each(&mut self, kind: u8, requests: &[Row]) -> Result<Vec<Answer>> {
        Ok(self.outcomes(kind, requests)?.into_iter().map(answer).collect())
    }

    fn outcomes(&mut self, kind: u8, requests: &[Row]) -> Result<Vec<Outcome>> {
        let reply = self.call(kind, requests)?;
        reply.items().and_then(|items| items.iter().map(outcome).collect()).ok_or_else(garbled)
    }

    fn call(&mut self, kind: u8, requests: &[Row]) -> Result<Value> {
        self.buffer.clear();
        self.buffer.push(kind);
        put_len(tag::LIST, requests.len(), &mut self.buffer);
        for request in requests {
            let Some(width) = self.width else {
                put_all(tag::STRUCT, request, &mut self.buffer);
                continue;
            };
            put_len(tag::LIST, request.len() / width, &mut self.buffer);
            request.chunks(width).for_each(|row| put_all(tag::STRUCT, row, &mut self.buffer));
        }
        self.reply()
    }

    fn reply(&mut self) -> Result<Value> {
        self.send()?;
        Ok(take(&mut &self.buffer[..], &Arena::new()))
    }

    /// Sends the message in the buffer, and leaves the reply there.
    fn send(&mut self) -> Result<()> {
        if self.exchange().is_err() {
            let status = self.child.wait().map_err(Error::internal)?;
            return Err(Error::internal(format!("the compiled query ended with {status}")));
        }
        Ok(())
    }

    fn exchange(&mut self) -> io::Result<()> {
        let pipes = self.child.stdin.as_mut().zip(self.child.stdout.as_mut());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        driver::send(input, &self.buffer)?;
        driver::receive(output, &mut self.buffer)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // This closes its input, at whose end it exits.
        let _ = self.child.wait();
    }
}

/// The first row of each request, then the second of each, and so on.
fn dealt(requests: &[Row], width: usize) -> Vec<Row> {
    let mut rows: Vec<_> = requests.iter().flat_map(|it| it.chunks(width).enumerate()).collect();
    rows.sort_by_key(|&(place, _)| place);
    rows.into_iter().map(|(_, row)| row.to_vec()).collect()
}

fn garbled() -> Error {
    Error::internal("the compiled query's reply is malformed")
}

fn answer(outcome: Outcome) -> Answer {
    outcome.map_err(|trapped| trapped.failure.kind)
}

/// From a generated function's `Result`, whatever its shape.
fn outcome(reply: &Value) -> Option<Outcome> {
    let [trap, rows] = reply.items()? else { return None };
    Some(match (trap.items(), rows) {
        (Some(trap), _) => Err(trapped(trap)?),
        (_, Value::Null) => Ok(Vec::new()),
        (_, Value::Struct(row)) => Ok(vec![row.to_vec()]),
        _ => Ok(rows
            .items()?
            .iter()
            .map(|row| Some(row.items()?.to_vec()))
            .collect::<Option<_>>()?),
    })
}

fn trapped(trap: &[Value]) -> Option<Trapped> {
    let [request, kind, cause, column, operation] = trap else { return None };
    use TrapKind::*;
    let kinds = [
        OutOfRange,
        Conversion,
        InvalidInput,
        NullOutput,
        ArenaFull,
        WorkLimit,
        LateEvent,
        StateFull,
    ];
    let failure = Failure {
        kind: kinds.into_iter().find(|known| Some(&*known.to_string()) == kind.as_text())?,
        cause: cause.as_text()?.to_owned(),
        site: Site { column: column.as_text()?.into(), operation: operation.as_text()?.into() },
    };
    Some(Trapped { request: request.as_int()?.try_into().ok()?, failure })
}

fn put_all(tag: u8, values: &[Value], out: &mut Vec<u8>) {
    put_len(tag, values.len(), out);
    values.iter().for_each(|value| put(value, out));
}

fn put(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.push(tag::NULL),
        Value::Bool(value) => value.put(out),
        Value::Int(value) => value.put(out),
        Value::Huge(value) => value.put(out),
        Value::Float(value) => value.put(out),
        Value::Double(value) => value.put(out),
        Value::Text(text) => Str::new(text).put(out),
        Value::Blob(bytes) => Bytes::new(bytes).put(out),
        Value::Interval(value) => value.put(out),
        Value::List(items) => put_all(tag::LIST, items, out),
        Value::Struct(fields) => put_all(tag::STRUCT, fields, out),
    }
}

fn take_all<'a>(from: &mut &'a [u8], arena: &'a Arena) -> Arc<[Value]> {
    (0..take_len(from)).map(|_| take(from, arena)).collect()
}

#[inline(always)]
fn take<'a>(from: &mut &'a [u8], arena: &'a Arena) -> Value {
    match from[0] {
        tag::BOOL => Value::Bool(Wire::take(from, arena)),
        tag::INT => Value::Int(Wire::take(from, arena)),
        tag::HUGE => Value::Huge(Wire::take(from, arena)),
        tag::FLOAT => Value::Float(Wire::take(from, arena)),
        tag::DOUBLE => Value::Double(Wire::take(from, arena)),
        tag::TEXT => Str::take(from, arena).as_str().into(),
        tag::BLOB => Value::Blob(Bytes::take(from, arena).as_bytes().into()),
        tag::INTERVAL => Value::Interval(Interval::take(from, arena)),
        tag::LIST => Value::List(take_all(from, arena)),
        tag::STRUCT => Value::Struct(take_all(from, arena)),
        _ => {
            *from = &from[1..];
            Value::Null
        }
    }
}
