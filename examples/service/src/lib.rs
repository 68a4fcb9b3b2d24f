//! `POST /features` takes a JSON array of requests, and gives an array with a reply to each.
#![forbid(unsafe_code)]

use std::cell::RefCell;

use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;
use serde_json::Value;
use specgen_runtime::Arena;

specgen_macros::specialize!(
    file = "sql/features.sql",
    name = features,
    fit = "data/train.csv",
    statics = "data/names.csv",
    derive = [serde::Serialize, serde::Deserialize],
);

thread_local! {
    /// One for each of tokio's workers. A handler never awaits while it holds it.
    static ARENA: RefCell<Arena> = const { RefCell::new(Arena::with_limit(16 << 20)) };
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Reply {
    /// `None` if the query drops the request.
    Features(Option<features::OwnedRowOut>),
    Error(String),
}

/// The service's routes.
pub fn router() -> Router {
    Router::new()
        .route("/features", post(serve))
        .route("/fingerprint", get(async || features::FINGERPRINT))
}

/// Each request is decoded and run by itself, so that a bad one fails alone.
async fn serve(Json(requests): Json<Vec<Value>>) -> Json<Vec<Reply>> {
    let reply = |request| match answer(request) {
        Ok(row) => Reply::Features(row),
        Err(cause) => Reply::Error(cause.to_string()),
    };
    Json(requests.into_iter().map(reply).collect())
}

fn answer(request: Value) -> Result<Option<features::OwnedRowOut>, Box<dyn std::error::Error>> {
    let request: features::OwnedRowIn = serde_json::from_value(request)?;
    ARENA.with_borrow_mut(|arena| Ok(features::run_one(&request.as_row(), arena)?.map(Into::into)))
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
