//! The build script's download, from a mirror on the loopback interface.

#[path = "../../../specgen/build/fetch.rs"]
mod fetch;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::{fs, thread};

use flate2::Compression;
use flate2::write::GzEncoder;

fn archive(name: &str, contents: &[u8]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut header = tar::Header::new_gnu();
    header.set_size(contents.len() as u64);
    builder.append_data(&mut header, name, contents).unwrap();
    builder.into_inner().unwrap().finish().unwrap()
}

/// The address of a server that answers one request for the archive.
fn serve_once(status: &'static str, body: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/mirror/", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        assert!(head[0].starts_with("GET /mirror/duckdb-shared-libs-linux-amd64.tar.gz "));
        write!(stream, "HTTP/1.0 {status}\r\n\r\n").unwrap();
        stream.write_all(&body).unwrap();
    });
    address
}

#[test]
fn the_library_arrives_whole_or_not_at_all_and_once() {
    let platform = fetch::Platform::of("x86_64-unknown-linux-gnu").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let install = |status, body| platform.install(folder.path(), Some(&serve_once(status, body)));
    let mut library = vec![0; 100_000];
    fastrand::Rng::with_seed(1).fill(&mut library);
    let whole = archive("libduckdb.so", &library);
    for (status, body) in [
        ("404 Not Found", Vec::new()),
        ("200 OK", whole[..whole.len() / 2].to_vec()),
        ("200 OK", archive("duckdb.h", b"")),
    ] {
        assert!(install(status, body).is_err());
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
    install("200 OK", whole).unwrap();
    install("404 Not Found", Vec::new()).unwrap();
    assert!(fs::read(folder.path().join(platform.file)).unwrap() == library);
}
