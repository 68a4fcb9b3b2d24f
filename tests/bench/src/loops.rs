//! A model in the loop over a request's rows, beside the same query with one row a request.

use specgen::backend::cargo::Profile;
use specgen::backend::{Row, Unit, build_many};
use specgen_ir::value::Value;

use crate::by_hand::Setup;
use crate::report::{Report, figure};
use crate::workload::Workload;

const NAMES: [&str; 2] = ["delay_xgboost", "mlp_onnx"];
const SIZES: [usize; 6] = [1, 4, 16, 64, 256, 1024];

pub fn run(asked: &[Workload]) -> Setup<Report> {
    let columns = ["1 row", "4", "16", "64", "256", "1,024"];
    let mut report = Report::new(&["Workload"], &columns);
    for workload in Workload::or_named(asked, &NAMES)? {
        let unit = |it: &specgen::Session| Unit::new(it.prepared, it.compiled, it.options);
        let (plain, rows) =
            workload.query()?.session(|it| Ok((unit(it)?, workload.requests(it)?)))?;
        let grouped = workload.query()?.group("row_id").session(unit)?;
        let program = build_many(&[&plain, &grouped], Profile::Fastest)?;
        let median_call =
            |at, requests: &[Row]| Setup::Ok(program.start(at)?.bench(requests)?[0][0]);
        let (alone, mut figures) = (median_call(0, &rows)?, Vec::new());
        for size in SIZES {
            figures.push(median_call(1, &requests(&rows, size))? / size as f64 / alone);
        }
        report.row(&[&format!("`{}`", workload.name)], figures.into_iter().map(figure));
    }
    Ok(report)
}

/// Requests of so many rows, which share `row_id`, the first column.
fn requests(rows: &[Row], size: usize) -> Vec<Row> {
    let request = |(rows, id): (&[Row], _)| {
        rows.iter().flat_map(|row| [&[Value::Int(id)], &row[1..]].concat()).collect()
    };
    rows.chunks_exact(size).zip(0..).map(request).collect()
}
