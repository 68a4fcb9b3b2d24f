use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::sync::mpsc;

use serde_json::{Value, json};
use specgen::{Query, Session};
use tempfile::TempDir;
use tokio::runtime::Runtime;

/// What `specgen pack` writes.
struct Pack {
    bytes: Vec<u8>,
    fingerprint: String,
}

impl Pack {
    fn of(query: Query) -> Self {
        let write = |&Session { prepared, compiled, .. }: &Session| {
            let fingerprint = prepared.fingerprint.clone();
            let bytes = compiled.binding.as_ref().unwrap().pack(&compiled.program, &fingerprint)?;
            Ok(Self { bytes, fingerprint })
        };
        query.data("pack").session(write).unwrap()
    }

    fn from_files(folder: &Path) -> Self {
        let query = Query::file("sql/features.sql");
        Self::of(query.statics(folder.join("names.csv")).fit(folder.join("train.csv")))
    }

    /// Both its static and its training rows show the day: see [`reply`].
    fn of_day(day: u32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let names = format!("species,latin_name\nAdelie,day {day}\n");
        let header = "species,bill_length_mm,bill_depth_mm,body_mass_g";
        let train = format!("{header}\n{}", format!("Adelie,39.5,19.5,{day}\n").repeat(3));
        fs::write(folder.path().join("names.csv"), names).unwrap();
        fs::write(folder.path().join("train.csv"), train).unwrap();
        Self::from_files(folder.path())
    }
}

/// What a day's pack gives for a bird of 5 kg.
fn reply(day: u32) -> Value {
    json!({"features": {
        "latin_name": format!("day {day}"),
        "extra_mass_g": f64::from(5000 - day),
        "bill_ratio": null,
        "bill_class": null,
    }})
}

#[derive(Debug)]
struct Response {
    status: u16,
    fingerprint: Option<String>,
    body: String,
}

struct Server {
    address: SocketAddr,
    _runtime: Runtime,
    folder: TempDir,
}

impl Server {
    const FILE: &str = "features.pack";

    fn start(pack: &Pack) -> Self {
        let (runtime, folder) = (Runtime::new().unwrap(), tempfile::tempdir().unwrap());
        let file = folder.path().join(Self::FILE);
        fs::write(&file, &pack.bytes).unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        runtime.spawn(axum::serve(listener, super::router(file).unwrap()).into_future());
        Self { address, _runtime: runtime, folder }
    }

    fn send(&self, route: &str, body: &str) -> Response {
        let mut stream = TcpStream::connect(self.address).unwrap();
        let head = "HTTP/1.0\r\ncontent-type: application/json\r\ncontent-length";
        let request = format!("{route} {head}: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        let fingerprint = head.lines().find_map(|line| line.strip_prefix("fingerprint: "));
        Response {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            fingerprint: fingerprint.map(str::to_owned),
            body: body.to_owned(),
        }
    }

    fn reload(&self, bytes: &[u8]) -> Response {
        fs::write(self.folder.path().join(Self::FILE), bytes).unwrap();
        self.send("POST /reload", "")
    }

    /// Asks for a batch, all of which must come from the pack that the response names.
    fn day_served(&self, days: &[Pack]) -> usize {
        let requests = json!(vec![json!({"species": "Adelie", "body_mass_g": 5000}); 32]);
        let response = self.send("POST /features", &requests.to_string());
        assert_eq!(response.status, 200, "{response:?}");
        let is_named = |pack: &Pack| response.fingerprint.as_ref() == Some(&pack.fingerprint);
        let day = days.iter().position(is_named).unwrap();
        let replies: Vec<Value> = serde_json::from_str(&response.body).unwrap();
        assert_eq!(replies, vec![reply(day as u32); 32]);
        day
    }
}

#[test]
fn packs_are_swapped_under_load_and_never_mixed() {
    let days = [0, 1].map(Pack::of_day);
    let (server, days) = (&Server::start(&days[0]), &days);
    std::thread::scope(|scope| {
        let (answered, answers) = mpsc::channel();
        for answered in vec![answered; 4] {
            // A client asks until the swaps are over.
            scope.spawn(move || while answered.send(server.day_served(days)).is_ok() {});
        }
        for day in [1, 0].repeat(50) {
            let Response { status, body, .. } = server.reload(&days[day].bytes);
            assert_eq!((status, &body), (200, &days[day].fingerprint));
            assert_eq!(server.day_served(days), day);
            // The clients must see each swap, so what they got before it does not count.
            answers.try_iter().for_each(drop);
            assert!(answers.iter().any(|served| served == day));
        }
    });
}

#[test]
fn a_bad_pack_leaves_the_old_one_serving() {
    let days = [0, 1].map(Pack::of_day);
    let (server, next) = (Server::start(&days[0]), &days[1].bytes);
    let other = Pack::of(Query::sql("FROM __THIS__").input("x INTEGER"));
    let assert_refused = |response: Response, cause| {
        assert!(response.status == 500 && response.body.contains(cause), "{response:?}");
        assert_eq!(server.day_served(&days), 0);
        assert_eq!(server.send("GET /fingerprint", "").body, days[0].fingerprint);
    };
    assert_refused(server.reload(b""), "not a pack");
    assert_refused(server.reload(&next[..next.len() - 1]), "damaged");
    assert_refused(server.reload(&other.bytes), "the query's text differs");
    fs::remove_file(server.folder.path().join(Server::FILE)).unwrap();
    assert_refused(server.send("POST /reload", ""), "cannot open");

    assert_eq!(server.reload(next).status, 200);
    assert_eq!(server.day_served(&days), 1);
}

#[test]
fn a_bad_request_is_answered_alone() {
    let server = Server::start(&Pack::from_files(Path::new("data")));
    assert_eq!(server.send("POST /features", "[{").status, 400);
    let requests = json!([
        {"species": "Adelie", "bill_length_mm": 1000},
        {"species": "Adelie", "body_mass_g": "heavy"},
        {"species": "Emperor"},
        {"species": "Adelie", "bill_length_mm": 39, "bill_depth_mm": 19.5, "body_mass_g": 3750},
    ]);
    let Response { status, body, .. } = server.send("POST /features", &requests.to_string());
    assert_eq!(status, 200);
    let [trapped, mistyped, dropped, good]: [Value; 4] = serde_json::from_str(&body).unwrap();
    assert!(trapped["error"].as_str().unwrap().contains("`bill_class`"), "{trapped}");
    assert!(mistyped["error"].as_str().unwrap().contains("heavy"), "{mistyped}");
    assert_eq!(dropped, json!({"features": null}));
    let features = json!({
        "latin_name": "Pygoscelis adeliae",
        "extra_mass_g": 25.0,
        "bill_ratio": 2.0,
        "bill_class": 3,
    });
    assert_eq!(good, json!({ "features": features }));
}
