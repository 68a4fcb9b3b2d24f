//! A table whose requests are several rows, which may stand anywhere in it.

use specgen_duck::compile::on_big_stack;
use specgen_ir::interp::Interpreter;
use specgen_ir::requests::Batch;
use specgen_runtime::__v1::arrow::dynamic::Writer;
use specgen_runtime::arrow::RecordBatch;

use super::{BLOCK, Block, FEW, Layout, Outcome, count};
use crate::backend::{Row, cores};

/// As in a module, every row is converted before any request is answered.
pub(super) fn answer(layout: &Layout, blocks: &[Block]) -> Outcome<Vec<RecordBatch>> {
    let mut rows = Vec::with_capacity(count(blocks));
    for block in blocks {
        rows.extend(layout.read(block)?.into_iter().map(|given| layout.complete(given)));
    }
    let workers = if rows.len() > FEW { cores() } else { 1 };
    let Batch { requests, firsts } = Batch::of(rows, &layout.program.group);
    let mut requests: Vec<(usize, Row)> = firsts.into_iter().zip(requests).collect();
    let share = requests.len().div_ceil(workers);
    let work = |requests: Vec<(usize, Row)>| {
        let mut interpreter = Interpreter::new(layout.program);
        let (mut writer, mut requests) = (Writer::new(layout.outputs, 0), requests.into_iter());
        while requests.len() > 0 {
            layout.write(&mut interpreter, requests.by_ref().take(BLOCK), &mut writer)?;
        }
        Ok(writer.finish()?)
    };
    std::thread::scope(|scope| {
        let start = |_| {
            let own = requests.drain(..share.min(requests.len())).collect();
            scope.spawn(|| on_big_stack(|| work(own)))
        };
        let threads: Vec<_> = (0..workers).map(start).collect();
        let done = threads.into_iter().map(|thread| thread.join());
        done.map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
