//! Serves the features from a pack, on this machine alone unless it is given an address.

use std::error::Error;
use std::process::ExitCode;

#[tokio::main]
async fn main() -> ExitCode {
    let Err(cause) = serve().await else { return ExitCode::SUCCESS };
    eprintln!("error: {cause}");
    ExitCode::FAILURE
}

async fn serve() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let router = service::router(arguments.next().ok_or("usage: service PACK [ADDRESS]")?.into())?;
    let address = arguments.next().unwrap_or_else(|| "127.0.0.1:3000".to_owned());
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);
    Ok(axum::serve(listener, router).await?)
}
