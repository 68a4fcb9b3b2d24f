//! The benchmarks. `docs/performance.md` gives the method.
//!
//! `cargo bench -p specgen-bench -- [PART..] [WORKLOAD..] [--page]` prints a table for each part, by default for
//! `calls`. With `--page` it writes them into the page, by default for all.
//!
//! What is timed is built as an application of its own, with link-time optimisation, so that this
//! program and the compiler need none.

mod app;
#[expect(dead_code, reason = "applications include it; it is compiled here to be linted")]
mod by_hand;
mod calls;
mod chart;
mod loops;
mod packs;
mod probes;
mod race;
mod report;
mod scale;
mod windows;
mod workload;
mod workloads;

use by_hand::Setup;
use report::Report;
use specgen::backend::driver;
use workload::Workload;

type Part = fn(&[Workload]) -> Setup<Report>;

const PARTS: [(&str, Part); 13] = [
    ("calls", calls::run),
    ("workloads", workloads::run),
    ("groups", windows::groups),
    ("stream", windows::stream),
    ("spans", windows::spans),
    ("churn", windows::churn),
    ("peers", windows::peers),
    ("probes", probes::run),
    ("loops", loops::run),
    ("statics", scale::statics),
    ("packs", packs::calls),
    ("large-packs", packs::large),
    ("queries", scale::queries),
];

fn main() -> Setup<()> {
    let (mut parts, mut workloads, mut writes_page) = (Vec::new(), Vec::new(), false);
    for argument in std::env::args().skip(1) {
        match (argument.as_str(), PARTS.into_iter().find(|(name, _)| *name == argument)) {
            ("--bench", _) => {}
            ("--page", _) => writes_page = true,
            (_, Some(part)) => parts.push(part),
            (name, None) => workloads.push(Workload::named(name)?),
        }
    }
    if parts.is_empty() {
        parts = PARTS[..if writes_page { PARTS.len() } else { 1 }].to_vec();
    }
    for (name, part) in parts {
        let report = part(&workloads)?;
        println!("{report}");
        if writes_page {
            report.write_into_page(name)?;
        }
    }
    Ok(())
}
