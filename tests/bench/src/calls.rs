//! Calls of each size: compiled, interpreted, and prepared in DuckDB.

use specgen::Error;
use specgen::backend::driver::SIZES;
use specgen::backend::{Backend, bench};
use specgen_ir::requests::Batch;

use crate::by_hand::Setup;
use crate::report::{Report, figure};
use crate::workload::{Timings, Workload};

pub fn run(asked: &[Workload]) -> Setup<Report> {
    let sizes = SIZES.map(|n| format!("n = {n}"));
    let columns = sizes.each_ref().map(String::as_str);
    let mut report = Report::new(&["Workload", "Engine"], &columns);
    for workload in Workload::or_named(asked, &["flights"])? {
        let race = workload.race()?;
        let engines = [
            ("**specgen**", race.compiled),
            ("interpreter", time(&workload, Backend::Interpreter)?),
            ("DuckDB, prepared", time(&workload, Backend::Duckdb)?),
            ("an empty function", race.empty),
        ];
        for (engine, timings) in engines {
            let percentiles = |&[p50, p99, _]: &[f64; 3]| [p50, p99].map(figure).join(" / ");
            let name = format!("`{}`", workload.name);
            report.row(&[&name, engine], timings.warm.iter().map(percentiles));
        }
    }
    Ok(report)
}

fn time(workload: &Workload, backend: Backend) -> Setup<Timings> {
    let timings = workload.query()?.session(|session| {
        bench(session, backend, &Batch::of(workload.requests(session)?, &[]))?
            .map_err(Error::internal)
    })?;
    let warm = timings.iter().map(|at| [at.p50_ns, at.p99_ns, at.ns_per_row]).collect();
    Ok(Timings { warm, cold: None })
}
