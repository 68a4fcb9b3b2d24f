//! The request table: where its columns come from, and its place in the database.

use rustc_hash::FxHashSet;
use specgen_ir::error::{Error, Result};
use specgen_ir::options::{Options, Storage};
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::Column;
use specgen_ir::value::Value;
use specgen_sql::plan::Clock;

use super::identity::Named;
use super::tokens::{self, Token};
use super::{clock, ddl};
use crate::db::Db;
use crate::statics::{Data, Sources, catalogs};

/// The request table's name in every query.
pub const THIS: &str = "__THIS__";
/// Where the rows of a static table go when it becomes the request table.
pub const ROWS: &str = "__rows";
/// The table of training rows.
pub const TRAINING: &str = "__training";

/// The columns of a static table or view, if there is such a one. It makes way for the request
/// table, and its rows move to [`ROWS`].
fn displace(db: &Db, table: &str) -> Result<Option<Vec<Column>>> {
    let Ok(info) =
        db.query(&format!("SELECT \"notnull\" FROM pragma_table_info({})", Quoted(table)))
    else {
        return Ok(None);
    };
    let mut columns = db.describe(&format!("FROM {table}"))?;
    for (column, not_null) in columns.iter_mut().zip(&info.values[0]) {
        column.nullable = *not_null != Value::Bool(true);
    }
    db.as_user(|| db.execute(&format!("CREATE OR REPLACE TABLE {ROWS} AS FROM {table}")))?;
    db.execute(&format!("DROP TABLE {table}"))
        .or_else(|error| db.execute(&format!("DROP VIEW {table}")).map_err(|_| error))?;
    Ok(Some(columns))
}

/// The request table's name in as many parts as `this` gives.
pub struct Place {
    catalog: Option<String>,
    schema: Option<String>,
    pub name: String,
}

impl Place {
    /// A name with a dot in it is one part if the query has it in quotes.
    pub fn of(this: &str, query: &str) -> Self {
        let (lexemes, is_whole) = tokens::lex(this);
        let is_dotted = is_whole
            && matches!(lexemes.len(), 3 | 5)
            && lexemes.iter().skip(1).step_by(2).all(|it| it.token == Token::Mark('.'))
            && !query.to_ascii_lowercase().contains(&Ident(&this.to_ascii_lowercase()).to_string());
        let parts = lexemes.iter().step_by(2).map(|it| it.name().map(str::to_owned));
        let mut parts: Vec<String> =
            parts.collect::<Option<_>>().filter(|_| is_dotted).unwrap_or_default();
        Self {
            name: parts.pop().unwrap_or_else(|| this.to_owned()),
            schema: parts.pop(),
            catalog: parts.pop(),
        }
    }

    /// With the schema that the query puts before the name, which must be that of `this`.
    pub fn within(self, named: Option<String>) -> Result<Self> {
        match (&self.schema, &named) {
            (Some(given), _) if !named.as_deref().unwrap_or("main").eq_ignore_ascii_case(given) => {
                let (given, name) = (Ident(given), Ident(&self.name));
                Err(Error::refused(format!(
                    "the query must read {given}.{name}, and no other table called {name}"
                ))
                .help("give a static of that name another, with a view in a .sql file"))
            }
            _ => Ok(Self { schema: named, ..self }),
        }
    }
}

pub struct Request<'a> {
    pub db: &'a Db,
    pub name: &'a str,
    /// The schema that the query puts before that name.
    schema: Option<String>,
    /// The catalog that `this` puts before the schema.
    catalog: Option<String>,
    /// None until they are inferred, if no option gives them.
    pub columns: Vec<Column>,
    /// The positions of the columns that `key` names. Empty if it is not given.
    pub key: Vec<usize>,
    /// The same for `group`.
    pub group: Vec<usize>,
    pub stream: Option<Clock>,
    /// What the three options name, and `lateness`.
    named: [Named; 3],
    lateness: Option<String>,
    /// Whether there is a table [`ROWS`].
    pub has_rows: bool,
    /// Whether there is a table [`TRAINING`].
    pub has_training: bool,
    /// Whether the statics beside it may hold views and macros.
    pub has_definitions: bool,
    /// Whether its columns are those of [`ROWS`], which may have collations.
    is_like_rows: bool,
}

impl<'a> Request<'a> {
    /// With the columns of the first option that gives them.
    pub fn given(
        db: &'a Db,
        (Place { catalog, schema, .. }, name): (Place, &'a str),
        options: &Options,
        sources: &Sources,
        rows: Option<&Data>,
        fitted: Option<&[Column]>,
    ) -> Result<Self> {
        let mut displaced = displace(db, &Ident(name).to_string())?;
        if let Some(schema) = &schema {
            displaced = displace(db, &format!("{}.{}", Ident(schema), Ident(name)))?.or(displaced);
        }
        let catalog = catalog.filter(|it| !it.eq_ignore_ascii_case("memory"));
        catalog.iter().try_for_each(|it| catalogs::attach(db, it).map(drop))?;
        let has_rows = displaced.is_some();
        let columns = match (&options.input, displaced, sources.fit.as_ref().or(rows)) {
            (Some(input), ..) => ddl::columns(db, input)?,
            (None, Some(columns), _) => columns,
            (None, None, _) if let Some(columns) = fitted => columns.to_vec(),
            (None, None, Some(file)) => file.columns(db)?,
            (None, None, None) => Vec::new(),
        };
        let is_like_rows = has_rows && options.input.is_none();
        Ok(Self {
            db,
            name,
            schema,
            catalog,
            columns,
            key: Vec::new(),
            group: Vec::new(),
            named: [
                Named::parse("key", options.key.as_deref())?,
                Named::parse("group", options.group.as_deref())?,
                Named::parse("stream", options.stream.as_deref())?,
            ],
            stream: None,
            lateness: options.lateness.clone(),
            has_rows,
            has_training: false,
            has_definitions: sources.has_definitions(),
            is_like_rows,
        })
    }

    /// Finds the columns of `key`, `group` and `stream`, once the request's own are known.
    pub fn identify(&mut self, are_inferred: bool) -> Result<()> {
        let [key, group, stream] = &self.named;
        self.key = key.positions(&self.columns, are_inferred)?;
        self.group = group.positions(&self.columns, are_inferred)?;
        let time = stream.positions(&self.columns, are_inferred)?;
        self.stream = clock::clock(self.db, &self.columns, &time, self.lateness.as_deref())?;
        if self.stream.is_some() && !self.group.is_empty() {
            return Err(Error::usage(
                "`stream` and `group` cannot both be given: an event is one row",
            )
            .help(
                "compute the stream's features in a query of their own, and pass them as inputs",
            ));
        }
        Ok(())
    }

    /// Loads the training rows. A column that requests lack, such as a label, is kept if the
    /// query may name it. A pack's refit may have no rows, as any of its tables may.
    pub fn load_training(
        &mut self,
        data: &Data,
        options: &Options,
        is_named: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let select = if options.input.is_none() && !self.has_rows {
            data.select(self.db)?
        } else {
            let inputs: FxHashSet<String> =
                self.columns.iter().map(|input| input.name.to_ascii_lowercase()).collect();
            let is_input = |name: &str| inputs.contains(&name.to_ascii_lowercase());
            let mut others = data.columns(self.db)?;
            others.retain(|column| !is_input(&column.name) && is_named(&column.name));
            let inputs =
                self.columns.iter().map(|input| Column { nullable: true, ..input.clone() });
            data.select_columns(self.db, &inputs.chain(others).collect::<Vec<_>>())?
        };
        let create = format!("CREATE OR REPLACE TABLE {TRAINING} AS {select}");
        let count = self.db.query(&create).map_err(|error| data.blame(&error))?;
        if count.values[0] == [Value::Int(0)] && options.data == Storage::Embedded {
            return Err(Error::refused(format!("{} has no rows to fit on", data.path.display())));
        }
        self.has_training = true;
        Ok(())
    }

    /// Whether `key` or `group` says which rows are one request.
    pub fn is_keyed(&self) -> bool {
        !self.key.is_empty() || !self.group.is_empty()
    }

    /// The input that `stream` names.
    pub fn time(&self) -> Option<usize> {
        self.stream.as_ref().map(|clock| clock.column)
    }

    /// Whether a query may look at other rows, so that its plan must show whose those are.
    pub fn needs_proof(&self) -> bool {
        self.is_keyed() || self.stream.is_some()
    }

    /// Creates the empty table.
    pub fn create(&self) -> Result<()> {
        let definition = if self.is_like_rows {
            format!("AS FROM {ROWS} LIMIT 0")
        } else {
            let list =
                self.columns.iter().map(|column| format!("{} {}", Ident(&column.name), column.ty));
            format!("({})", list.collect::<Vec<_>>().join(", "))
        };
        self.define(&format!("CREATE TABLE {} {definition}", Ident(self.name)))
    }

    fn define(&self, sql: &str) -> Result<()> {
        let name = Ident(self.name);
        let synonym = format!("; CREATE VIEW IF NOT EXISTS {THIS} AS FROM {name}");
        let synonym = if self.name.eq_ignore_ascii_case(THIS) { "" } else { &synonym };
        let qualified = self.schema.as_deref().map(Ident).map_or_else(String::new, |schema| {
            format!(
                "; CREATE SCHEMA IF NOT EXISTS memory.{schema}; \
                 CREATE VIEW IF NOT EXISTS memory.{schema}.{name} AS FROM {THIS}"
            )
        });
        let forwarded = self.catalog.as_deref().map_or_else(String::new, |catalog| {
            format!(
                "; {}",
                catalogs::forward(catalog, self.schema.as_deref().unwrap_or("main"), self.name)
            )
        });
        self.db.execute(&format!("{sql}{synonym}{qualified}{forwarded}")).map_err(|error| {
            Error::refused(format!("cannot create the request table: {}", error.message()))
        })
    }

    /// Does `work` while the table, which was created, is gone.
    pub fn without<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.execute(&format!("DROP TABLE {}", Ident(self.name)))?;
        let outcome = work();
        self.create().and(outcome)
    }

    /// Does `work` while the name, which is free, stands for the training rows.
    pub fn as_training<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.define(&format!("CREATE VIEW {} AS FROM {TRAINING}", Ident(self.name)))?;
        let outcome = work();
        self.db.execute(&format!("DROP VIEW {}", Ident(self.name))).and(outcome)
    }
}
