//! Tells a person what was frozen, and where the bytes and the probes go.

use specgen_duck::compile::Compiled;
use specgen_duck::front::{Frozen, Prepared, listed};
use specgen_ir::error::Result;
use specgen_ir::options::{Options, Shape};
use specgen_ir::types::Column;
use specgen_ir::{Access, Home, Op, Program, Series, Table};
use specgen_pack::layout::Arranged;
use specgen_pack::models::Laid;
use specgen_runtime::__v1::stream::{Live, Sizes, State};

use super::report::{Report, count, size};

pub fn explain(prepared: &Prepared, compiled: &Compiled, options: &Options) -> Result<String> {
    let program: &Program = &compiled.program;
    let shape = match compiled.shape {
        Shape::Map => "map: each request gives one row",
        Shape::Filter => "filter: each request gives one row or none",
        _ => "many: each request gives any number of rows",
    };
    let mut report = Report::default();
    report.line("shape", shape);
    report.line("fingerprint", &prepared.fingerprint);
    for (option, columns) in [("key", &program.key), ("group", &program.group)] {
        if !columns.is_empty() {
            report.line(option, &super::pack::printable(&listed(&program.inputs, columns)));
        }
    }
    if let Some(clock) = &prepared.stream {
        report.line("stream", &super::pack::printable(&listed(&program.inputs, &[clock.column])));
    }
    let input = |input: &Column| {
        column(input) + if prepared.inferred.contains(&input.name) { " (inferred)" } else { "" }
    };
    report.section("input", program.inputs.iter().map(input).collect());
    report.section("output", program.outputs.iter().map(column).collect());
    report.section(
        "frozen at build time",
        prepared.frozen.iter().map(|part| frozen(part, &prepared.text)).collect(),
    );

    let tables = program.tables.iter().zip(probes(program));
    let tables = tables.filter(|(table, _)| table.home == Home::Code);
    let (tables, bytes): (Vec<String>, Vec<usize>) =
        tables.map(|(table, probes)| describe(table, probes, options)).unzip();
    report.section(&format!("tables, {} in all", size(bytes.iter().sum())), tables);
    if let Some(binding) = &compiled.binding {
        let bytes = binding.pack(program, &prepared.fingerprint)?;
        super::pack::with(&bytes, "the pack", |pack| {
            super::pack::describe_tables(pack, &mut report)
        })?;
    }
    report.section(
        "models",
        program.models.iter().map(|it| Laid::new(&it.kind).to_string()).collect(),
    );
    program.stream.iter().for_each(|stream| report.section("state", state(&stream.description)));
    report.section("notes", compiled.notes.clone());
    Ok(report.0)
}

/// What each series of a stream's state costs.
fn state(description: &str) -> Vec<String> {
    let series = Live::new(description, 0).sizes().into_iter().zip(1..).map(|(sizes, number)| {
        let Sizes { key, event, keeps_keys, keeps_events } = sizes;
        let kept = match (keeps_events, keeps_keys) {
            (true, _) => "every event is kept, as a frame needs all since the first",
            (_, true) => "every key is kept, as a frame does not end with time",
            _ => "a key is forgotten when its frames have passed",
        };
        format!("series {number}: {} a key, {} an event\n  {kept}", size(key), size(event))
    });
    let limit =
        format!("its limit is {} unless the program sets another", size(State::DEFAULT_LIMIT));
    series.chain([limit]).collect()
}

fn column(column: &Column) -> String {
    let not_null = if column.nullable { "" } else { " NOT NULL" };
    format!("{} {}{not_null}", column.name.escape_debug(), column.ty)
}

fn frozen(part: &Frozen, text: &str) -> String {
    let origin = if part.is_fitted { "the training rows" } else { "the static tables" };
    let before = part.span.as_ref().and_then(|span| text.get(..span.start));
    let line = before.map(|before| format!(" (line {})", before.matches('\n').count() + 1));
    let (label, line) = (part.label.escape_debug(), line.unwrap_or_default());
    format!("{label}{line}: {} from {origin}", count(part.rows, "row"))
}

/// For each table, the places that probe it, and how many of them are in a loop.
fn probes(program: &Program) -> Vec<[usize; 2]> {
    let mut counts = vec![[0; 2]; program.tables.len()];
    let mut blocks = vec![(&program.body, false)];
    while let Some((block, is_repeated)) = blocks.pop() {
        for inst in &block.insts {
            if let Some(probe) = inst.op.probe() {
                let [all, repeated] = &mut counts[probe.table.0 as usize];
                *all += 1;
                *repeated += usize::from(is_repeated);
            }
            let is_repeated = is_repeated || matches!(inst.op, Op::For(_));
            blocks.extend(inst.op.blocks().into_iter().map(|block| (block, is_repeated)));
        }
    }
    counts
}

/// A table's lines, and its size.
fn describe(table: &Table, [probes, repeated]: [usize; 2], options: &Options) -> (String, usize) {
    let layout = Arranged::new(table, options);
    let names = |all: &[Series]| {
        let names = all.iter().map(|series| series.column.name.escape_debug().to_string());
        if all.is_empty() { "none".to_owned() } else { names.collect::<Vec<_>>().join(", ") }
    };
    let mut lines = vec![
        format!(
            "{}: {}, {}",
            table.name.escape_debug(),
            count(table.rows, "row"),
            size(layout.bytes())
        ),
        format!("layout   {}", layout.describe()),
        format!("keys     {}", names(&table.keys)),
    ];
    if let Access::Nearest { order, cmp } = &table.access {
        lines.push(format!("nearest  request {} {}", cmp.sql(), order.column.name.escape_debug()));
    }
    lines.push(format!("columns  {}", names(&table.columns)));
    let (row, index) = (size(layout.rows.row_bytes()), size(layout.index.bytes()));
    lines.push(format!("bytes    {row} a row, {index} of index"));
    let in_loops = if repeated > 0 { format!(", {repeated} in a loop") } else { String::new() };
    lines.push(format!("probes   {probes} for a request{in_loops}"));
    (lines.join("\n  "), layout.bytes())
}
