//! A query with its requests, in a folder as `tests/data/workloads/README.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

use cpu_time::ProcessTime;
use specgen::backend::driver::SIZES;
use specgen::backend::{Process, Row};
use specgen::{Query, Session, Storage};
use specgen_duck::check;
use specgen_duck::db::Db;
use specgen_duck::statics;
use specgen_emit::Emitted;
use specgen_ir::sql::Quoted;
use specgen_ir::value::Value;

use crate::app::App;
use crate::by_hand::Setup;
use crate::report::in_workspace;

/// The workloads that are also written by hand, each with its type in `by_hand`.
const BY_HAND: [(&str, &str); 8] = [
    ("zscore", "Zscore"),
    ("flights", "Flights"),
    ("flights_time", "FlightsTime"),
    ("flights_json", "FlightsJson"),
    ("loans", "Loans"),
    ("cities", "Cities"),
    ("diamonds", "Diamonds"),
    ("housing", "Housing"),
];

pub const BY_HAND_NEEDS: &str = r#"
bumpalo = { version = "3", features = ["collections"] }
itoa = "1"
rustc-hash = "2"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
"#;

#[derive(Clone)]
pub struct Workload {
    pub name: String,
    folder: PathBuf,
}

/// An engine's nanoseconds.
pub struct Timings {
    /// For each of [`SIZES`]: the median call, the 99th percentile, and a row's share.
    pub warm: Vec<[f64; 3]>,
    /// The median call of one request, after the caches were flushed.
    pub cold: Option<f64>,
}

impl Timings {
    pub fn per_row_in_largest_batch(&self) -> f64 {
        self.warm[SIZES.len() - 1][2]
    }
}

pub struct Race {
    pub empty: Timings,
    pub compiled: Timings,
    pub by_hand: Option<Timings>,
}

impl Workload {
    /// One of `tests/data/workloads` or `yardsticks`, or else a whole path.
    pub fn named(name: &str) -> Setup<Self> {
        let [usual, other] =
            ["workloads", "yardsticks"].map(|set| in_workspace("tests/data").join(set).join(name));
        let folder = if other.exists() { other } else { usual };
        match folder.file_name().filter(|_| folder.join("query.sql").exists()) {
            Some(name) => Ok(Self { name: name.to_string_lossy().into_owned(), folder }),
            None => Err(format!("`{name}` is neither a part nor a workload").into()),
        }
    }

    /// Those that were asked for, or else those with these names.
    pub fn or_named(asked: &[Self], names: &[&str]) -> Setup<Vec<Self>> {
        match asked {
            [] => names.iter().map(|name| Self::named(name)).collect(),
            _ => Ok(asked.to_vec()),
        }
    }

    pub fn query(&self) -> Setup<Query> {
        let input = fs::read_to_string(self.folder.join("input.txt"))?;
        let query = Query::file(self.folder.join("query.sql")).input(input);
        let mut query = query.rows(self.folder.join("requests.parquet"));
        type Setter = fn(Query, PathBuf) -> Query;
        let options: [(_, Setter); 3] =
            [("statics", Query::statics), ("models", Query::models), ("train.parquet", Query::fit)];
        for (file, option) in options {
            if self.folder.join(file).exists() {
                query = option(query, self.folder.join(file));
            }
        }
        Ok(query)
    }

    pub fn has_models(&self) -> bool {
        self.folder.join("models").exists()
    }

    pub fn requests_sql(&self, session: &Session) -> specgen::Result<String> {
        let path = self.folder.join("requests.parquet");
        statics::rows_sql(session.db, &path, &session.prepared.inputs)
    }

    pub fn requests(&self, session: &Session) -> specgen::Result<Vec<Row>> {
        Ok(session.db.query(&self.requests_sql(session)?)?.rows())
    }

    /// Writes its tables for a hand-written query, and gives their folder.
    pub fn export(&self, app: &App) -> Setup<PathBuf> {
        export(&self.folder, app, Path::new("data")).map(|()| app.folder.join("data"))
    }

    /// Times the compiled query, and the hand-written one if there is one, in one program.
    pub fn race(&self) -> Setup<Race> {
        let app = App::new(&self.name, BY_HAND_NEEDS)?;
        let by_hand = match BY_HAND.into_iter().find(|(name, _)| *name == self.name) {
            Some((name, ty)) => {
                format!(", by_hand::{name}::{ty}, {:?}", self.export(&app)?)
            }
            None => String::new(),
        };
        let (empty, compiled, by_hand) = self.race_in(&app, "", &by_hand)?;
        Ok(Race { empty, compiled, by_hand })
    }

    /// Times the query with its data embedded, and in a pack, in one program.
    pub fn race_pack(&self) -> Setup<[Timings; 2]> {
        let app = App::new(&format!("{}-pack", self.name), BY_HAND_NEEDS)?;
        let (emitted, pack) = self.query()?.data(Storage::Pack).session(|session| {
            let Session { prepared, compiled, options, .. } = session;
            let binding = compiled.binding.as_ref().expect("it was compiled for a pack");
            let pack = binding.pack(&compiled.program, &prepared.fingerprint)?;
            Ok((specgen::emit(prepared, compiled, options, &[])?, pack))
        })?;
        app.write("data.pack", pack)?;
        let rival = format!("; packed, {:?}", app.folder.join("data.pack"));
        let (_, embedded, packed) =
            self.race_in(&app, &module(&app, "packed", &emitted)?, &rival)?;
        Ok([embedded, packed.ok_or("too few figures")?])
    }

    /// The timings of an empty function, of the embedded query, and of its rival if there is one.
    fn race_in(
        &self,
        app: &App,
        items: &str,
        rival: &str,
    ) -> Setup<(Timings, Timings, Option<Timings>)> {
        let (emitted, requests) = self.query()?.session(|session| {
            let emitted = specgen::emit(session.prepared, session.compiled, session.options, &[])?;
            Ok((emitted, self.requests(session)?))
        })?;
        let query = module(app, "query", &emitted)?;
        let main = format!(
            "#![allow(warnings)]
            #[macro_use] mod driver;
            #[macro_use] mod race;
            mod by_hand;
            {query} {items}
            fn main() {{ driver::serve(&[race!(query{rival})]) }}"
        );
        app.write("src/main.rs", main)?;
        for source in
            ["specgen/src/backend/driver.rs", "tests/bench/src/race.rs", "tests/bench/src/by_hand"]
        {
            app.include(source)?;
        }

        let figures = Process::start(&app.build("fastest")?.program, 0)?.bench(&requests)?;
        let mut engines = figures.chunks(SIZES.len() + 1).map(|figures| Timings {
            warm: figures[..SIZES.len()].to_vec(),
            cold: Some(figures[SIZES.len()][0]),
        });
        let (empty, compiled) = engines.next().zip(engines.next()).ok_or("too few figures")?;
        Ok((empty, compiled, engines.next()))
    }
}

/// Writes a query's module, and gives the items that declare it and let the driver read its requests.
fn module(app: &App, name: &str, emitted: &Emitted) -> Setup<String> {
    app.write(format!("src/{name}.rs"), &emitted.source)?;
    let row = &emitted.structs[0];
    Ok(format!("mod {name}; row!({name}::{} {{ {} }});", row.with("'a"), row.fields.join(" ")))
}

/// A query's source, past the cache, and the CPU seconds that it took.
pub fn generate(query: &Query) -> Setup<(String, f64)> {
    let start = ProcessTime::now();
    let emitted = query.session(|Session { db, prepared, compiled, options }| {
        specgen::emit(prepared, compiled, options, &check::examples(db, prepared, compiled)?)
    })?;
    Ok((emitted.source, start.elapsed().as_secs_f64()))
}

/// Writes a folder's Parquet files as `by_hand::table` reads them, so that it needs no DuckDB.
fn export(from: &Path, app: &App, to: &Path) -> Setup<()> {
    for entry in fs::read_dir(from)? {
        let (path, target) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        if path.is_dir() {
            export(&path, app, &target)?;
        } else if path.extension().is_some_and(|extension| extension == "parquet") {
            let path = Quoted(&path.to_string_lossy()).to_string();
            let rows = Db::open()?.query(&format!("FROM read_parquet({path})"))?;
            let lines = rows.columns.iter().zip(&rows.values).map(|(column, values)| {
                let head = [column.name.clone(), column.ty.to_string()];
                head.into_iter().chain(values.iter().map(cell)).collect::<Vec<_>>().join("\t")
            });
            app.write(target.with_extension("tsv"), lines.collect::<Vec<_>>().join("\n"))?;
        }
    }
    Ok(())
}

fn cell(value: &Value) -> String {
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Float(value) => value.to_string(),
        Value::Double(value) => value.to_string(),
        Value::Text(text) => text.to_string(),
        _ => crate::by_hand::table::NULL.to_owned(),
    }
}
