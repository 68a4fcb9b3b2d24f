//! Scores payments until it is told to stop, and goes on from there when it is started again.
#![forbid(unsafe_code)]

mod service;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> ExitCode {
    let Err(cause) = run().await else { return ExitCode::SUCCESS };
    eprintln!("error: {cause}");
    ExitCode::FAILURE
}

async fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let snapshot = arguments.next().ok_or("usage: fraud SNAPSHOT [ADDRESS]")?;
    let address = arguments.next().unwrap_or_else(|| "127.0.0.1:3000".to_owned());
    let (stop, listener) = (told_to_stop()?, TcpListener::bind(address).await?);
    println!("listening on {}", listener.local_addr()?);
    let outcome = service::serve(listener, Path::new(&snapshot), stop).await;
    Ok(outcome.map_err(|cause| format!("{snapshot}: {cause}"))?)
}

/// Waits for Ctrl-C, or for the signal of a service manager.
#[cfg(unix)]
fn told_to_stop() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn told_to_stop() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
