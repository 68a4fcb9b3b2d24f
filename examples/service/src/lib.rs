//! `POST /features` takes a JSON array of requests, and gives an array with a reply to each.
//! `POST /reload` reads the pack's file again.
#![forbid(unsafe_code)]

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::ArcSwap;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;
use serde_json::Value;
use specgen_runtime::{Arena, PackError};

use self::features::{Data, OwnedRowIn, OwnedRowOut};

// The files give only their columns' types. The values come from the pack.
specgen_macros::specialize!(
    file = "sql/features.sql",
    name = features,
    fit = "data/train.csv",
    statics = "data/names.csv",
    data = "pack",
    derive = [serde::Serialize, serde::Deserialize],
);

thread_local! {
    /// One for each of tokio's workers. A handler never awaits while it holds it.
    static ARENA: RefCell<Arena> = const { RefCell::new(Arena::with_limit(16 << 20)) };
}

struct Service {
    data: ArcSwap<Data>,
    /// It is locked for a reload, so that a slow one cannot undo a later one.
    file: Mutex<PathBuf>,
}

impl Service {
    /// Gives the new fingerprint. Requests go on meanwhile, and a bad pack changes nothing.
    fn reload(&self) -> Result<String, PackError> {
        let file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let data = Data::open(&*file)?;
        let fingerprint = data.fingerprint().to_owned();
        self.data.store(Arc::new(data));
        Ok(fingerprint)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Reply {
    /// `None` if the query drops the request.
    Features(Option<OwnedRowOut>),
    Error(String),
}

/// The service's routes, which answer from the pack in `file`. No caller can name another.
pub fn router(file: PathBuf) -> Result<Router, PackError> {
    let data = ArcSwap::from_pointee(Data::open(&file)?);
    Ok(Router::new()
        .route("/features", post(serve))
        .route("/fingerprint", get(fingerprint))
        .route("/reload", post(reload))
        .with_state(Arc::new(Service { data, file: Mutex::new(file) })))
}

/// Each request is decoded and run by itself, so that a bad one fails alone.
async fn serve(
    State(service): State<Arc<Service>>,
    Json(requests): Json<Vec<Value>>,
) -> impl IntoResponse {
    // It is loaded once, so that one pack gives all the replies and the header.
    let data = service.data.load();
    let reply = |request| match answer(&data, request) {
        Ok(row) => Reply::Features(row),
        Err(cause) => Reply::Error(cause.to_string()),
    };
    let replies: Vec<_> = requests.into_iter().map(reply).collect();
    ([("fingerprint", data.fingerprint().to_owned())], Json(replies))
}

fn answer(data: &Data, request: Value) -> Result<Option<OwnedRowOut>, Box<dyn std::error::Error>> {
    let request: OwnedRowIn = serde_json::from_value(request)?;
    ARENA.with_borrow_mut(|arena| {
        Ok(features::run_one(data, &request.as_row(), arena)?.map(Into::into))
    })
}

async fn fingerprint(State(service): State<Arc<Service>>) -> String {
    service.data.load().fingerprint().to_owned()
}

async fn reload(State(service): State<Arc<Service>>) -> Result<String, (StatusCode, String)> {
    // Reading a large pack would hold up a worker's requests.
    let outcome = tokio::task::block_in_place(|| service.reload());
    outcome.map_err(|cause| (StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()))
}

#[cfg(test)]
mod tests;

/// The manual's Rust examples use this crate's files, and run as its doctests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/fit.md")]
struct Fit;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference.md")]
struct Reference;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/models.md")]
struct Models;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/packs.md")]
struct Packs;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/windows.md")]
struct Windows;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/streams.md")]
struct Streams;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/json.md")]
struct Documents;
