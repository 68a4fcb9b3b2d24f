use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use serde_json::{Value, json};

/// The status and the body of the response.
fn post(address: SocketAddr, body: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(address).unwrap();
    let head = "POST /features HTTP/1.0\r\ncontent-type: application/json\r\ncontent-length";
    write!(stream, "{head}: {}\r\n\r\n{body}", body.len()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
}

#[test]
fn a_bad_request_is_answered_alone() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(axum::serve(listener, super::router()).into_future());

    assert_eq!(post(address, "[{").0, 400);
    let requests = json!([
        {"species": "Adelie", "bill_length_mm": 1000},
        {"species": "Adelie", "body_mass_g": "heavy"},
        {"species": "Emperor"},
        {"species": "Adelie", "bill_length_mm": 39, "bill_depth_mm": 19.5, "body_mass_g": 3750},
    ]);
    let (status, body) = post(address, &requests.to_string());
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
