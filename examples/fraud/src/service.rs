//! `POST /score` answers a payment and records it. `GET /events` says how many are recorded.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router, extract};
use specgen_runtime::Arena;
use tempfile::NamedTempFile;
use tokio::net::TcpListener;

use self::query::{OwnedRowIn, OwnedRowOut, State};

specgen_macros::specialize!(
    file = "sql/score.sql",
    name = query,
    input =
        "card BIGINT NOT NULL, paid_at TIMESTAMP NOT NULL, shop VARCHAR, amount BIGINT NOT NULL",
    statics = "sql/features.sql",
    models = "models",
    stream = "paid_at",
    lateness = "10 minutes",
    derive = [serde::Serialize, serde::Deserialize],
);

/// Payments take turns, since each must see those before it.
#[derive(Clone)]
struct Shared(Arc<Mutex<(State, Arena)>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, (State, Arena)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Resumes from `snapshot`, serves until `stop`, and then writes `snapshot` anew.
pub async fn serve(
    listener: TcpListener,
    snapshot: &Path,
    stop: impl Future<Output = ()> + Send + 'static,
) -> io::Result<()> {
    // A damaged file is an error: an empty state in its place would give wrong scores.
    let state = match File::open(snapshot) {
        Ok(file) => State::load(BufReader::new(file))?,
        Err(cause) if cause.kind() == ErrorKind::NotFound => State::new(),
        Err(cause) => return Err(cause),
    };
    // It shows now, and not at the end, whether a snapshot can be written.
    save(&state, snapshot)?;
    let shared = Shared(Arc::new(Mutex::new((state, Arena::new()))));
    let router = Router::new().route("/score", post(score)).route("/events", get(events));
    axum::serve(listener, router.with_state(shared.clone())).with_graceful_shutdown(stop).await?;
    save(&shared.lock().0, snapshot)
}

/// The last snapshot stays until the new one is whole. Only its owner can read it.
fn save(state: &State, snapshot: &Path) -> io::Result<()> {
    let file = NamedTempFile::new_in(snapshot.parent().unwrap_or(snapshot))?;
    state.save(BufWriter::new(file.as_file()))?;
    file.as_file().sync_all()?;
    file.persist(snapshot)?;
    Ok(())
}

async fn score(
    extract::State(shared): extract::State<Shared>,
    Json(payment): Json<OwnedRowIn>,
) -> Result<Json<OwnedRowOut>, (StatusCode, String)> {
    let (state, arena) = &mut *shared.lock();
    match query::run_one(state, &payment.as_row(), arena) {
        Ok(row) => Ok(Json(row.into())),
        Err(trap) => Err((StatusCode::UNPROCESSABLE_ENTITY, trap.to_string())),
    }
}

async fn events(extract::State(shared): extract::State<Shared>) -> Json<u64> {
    Json(shared.lock().0.events())
}
