//! The command line.

mod arguments;
mod build;
mod check;
mod emit;
mod fit;
mod output;
mod pack;
#[cfg(feature = "package")]
mod package;
mod run;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use specgen_ir::error::{Error, ErrorKind, Result};

use self::arguments::{Cli, Command};
use crate::explain;
use crate::query::{Session, without_panic};

/// How a command ended, if not in an error.
enum Status {
    Success,
    /// A row trapped, or a check found a difference. The text says which.
    Finding(String),
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    #[cfg(unix)]
    specgen_duck::files::Scratch::remove_on_signal();
    // A panic is reported once, as an error, unless its backtrace was asked for.
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|wanted| wanted == "0") {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let (code, message) = match without_panic(|| execute(command)) {
        Ok(Status::Success) => return ExitCode::SUCCESS,
        Ok(Status::Finding(message)) => (1, message),
        Err(error) => match error.kind() {
            ErrorKind::Usage => (2, error.to_string()),
            ErrorKind::Refused => (3, error.to_string()),
            _ => (4, error.to_string()),
        },
    };
    let _ = writeln!(io::stderr(), "error: {message}");
    ExitCode::from(code)
}

fn execute(command: Command) -> Result<Status> {
    let progress = &spinner();
    match command {
        Command::Emit { query, out, check } => emit::emit(query, out.as_deref(), check, progress),
        Command::Pack { query, out } => pack::pack(query, &out, progress),
        Command::Explain { query, later, .. }
            if later.is_some() || explain::is_pack(&query.file) =>
        {
            let report = explain::packs(&query.file, later.as_deref())?;
            progress.finish_and_clear();
            print(&report)
        }
        Command::Explain { query, ir, .. } => {
            let report =
                query.widened().session(|Session { prepared, compiled, options, .. }| {
                    let report = explain::explain(prepared, compiled, options)?;
                    Ok(if ir { format!("{report}\n{}", *compiled.program) } else { report })
                })?;
            progress.finish_and_clear();
            print(&report)
        }
        Command::Fit { query, out } => {
            fit::fit(&query.file.clone(), query.widened(), &out, |_| Ok(Status::Success))
        }
        Command::Run { query, out, backend } => run::run(query, out.as_deref(), backend, progress),
        Command::Check { query, expect } => {
            check::check(query.widened(), expect.as_deref(), progress)
        }
        Command::Build { query, target, out, name, rust_target } => {
            build::build(query, target, name.as_deref(), rust_target.as_deref(), &out, progress)
        }
        #[cfg(feature = "package")]
        Command::Describe { query, out, pandas, prefer_pack } => {
            package::describe(query, out.as_deref(), pandas, prefer_pack)
        }
        #[cfg(feature = "package")]
        Command::Transform { query, pandas } => package::transform(query, pandas),
        Command::Bench { query, backend, json } => {
            run::bench(&query.widened(), backend, json, progress)
        }
    }
}

/// It is drawn only if the standard error is a terminal.
fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
    let spinner = ProgressBar::new_spinner()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
        .with_message("compiling the query")
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}

/// A reader that has gone, as `head` does, is no error.
fn print(text: &str) -> Result<Status> {
    let mut out = io::stdout();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io(format!("cannot print: {cause}")))
        }
        _ => Ok(Status::Success),
    }
}
