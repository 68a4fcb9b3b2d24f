use std::fs;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;

use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::service::serve;

/// Runs the service for as long as `client` takes.
fn while_serving(
    snapshot: &Path,
    client: impl FnOnce(SocketAddr) + Send + 'static,
) -> io::Result<()> {
    let runtime = Runtime::new()?;
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
    let address = listener.local_addr()?;
    let client = std::thread::spawn(move || client(address));
    let (done, outcome) = std::sync::mpsc::channel();
    let wait = runtime.spawn_blocking(move || done.send(client.join()));
    runtime.block_on(serve(listener, snapshot, async { drop(wait.await) }))?;
    outcome.recv().unwrap().unwrap();
    Ok(())
}

/// Gives the response's body.
fn send(address: SocketAddr, route: &str, body: &str) -> String {
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    let headers = format!("content-type: application/json\r\ncontent-length: {}", body.len());
    stream.write_all(format!("{route} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    response.split_once("\r\n\r\n").unwrap().1.to_owned()
}

#[test]
fn the_scores_are_those_of_training_across_restarts() {
    let folder = tempfile::tempdir().unwrap();
    let payments: Vec<&str> = include_str!("../data/scored.jsonl").lines().collect();
    for end in [40, 41, payments.len()] {
        let payments = payments.clone();
        let client = move |address| {
            let recorded: usize = send(address, "GET /events", "").parse().unwrap();
            assert_eq!(recorded, [0, 40, 41][usize::from(end > 40) + usize::from(end > 41)]);
            for payment in &payments[recorded..end] {
                let score =
                    |json: &str| serde_json::from_str::<Value>(json).unwrap()["score"].as_f64();
                let served = send(address, "POST /score", payment);
                let difference = score(&served).unwrap() - score(payment).unwrap();
                assert!(difference.abs() < 1e-12, "{payment} gives {served}");
            }
            let late = send(address, "POST /score", payments[0]);
            assert!(late.starts_with("Late Event Error"), "{late}");
        };
        while_serving(&folder.path().join("fraud.state"), client).unwrap();
    }
}

#[test]
fn a_damaged_snapshot_stops_the_start_and_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = folder.path().join("fraud.state");
    while_serving(&snapshot, drop).unwrap();
    let mut bytes = fs::read(&snapshot).unwrap();
    bytes.pop();
    fs::write(&snapshot, &bytes).unwrap();
    let error = while_serving(&snapshot, drop).unwrap_err();
    assert!(error.to_string().contains("damaged"), "{error}");
    assert_eq!(fs::read(&snapshot).unwrap(), bytes);
}
