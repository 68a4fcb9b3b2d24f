//! The benchmarks. Each part prints a Markdown table; `docs/performance.md` gives the method.
//!
//! `cargo bench -p specgen-bench -- [calls] [workloads] [probes]`, where the default is `calls`.

mod by_hand;
mod calls;
mod probes;
mod workloads;

use by_hand::Setup;

fn main() -> Setup<()> {
    let mut parts: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if parts.is_empty() {
        parts.push("calls".to_owned());
    }
    parts.iter().try_for_each(|part| match part.as_str() {
        "calls" => calls::run(),
        "workloads" => workloads::run(),
        "probes" => probes::run(),
        _ => Err(format!("the parts are calls, workloads and probes, and not {part:?}").into()),
    })
}

/// Starts a table, whose first `labels` columns are words and whose others are numbers.
fn header(labels: usize, columns: &[&str]) {
    println!("| {} |", columns.join(" | "));
    println!("|{}{}", "---|".repeat(labels), "--:|".repeat(columns.len() - labels));
}

/// A measurement, to about three digits.
fn figure(value: f64) -> String {
    if value < 100.0 {
        return format!("{value:.*}", if value < 10.0 { 2 } else { 1 });
    }
    let mut digits = format!("{value:.0}");
    (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
    digits
}
