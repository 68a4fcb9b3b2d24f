//! Case files: tables, requests and queries, with the answers that DuckDB gave.
//! `docs/contract.md` shows the format. Statics hold for the rest of their file, and an `input`,
//! with its `key` and `group`, until the next.

use std::fs;
use std::path::{Path, PathBuf};

use specgen::{Error, ErrorKind, Result, Storage};
use specgen_duck::check::{Answer, Verdict, show_answer};
use specgen_duck::db::{Db, trap_kind};
use specgen_ir::options::Options;
use specgen_ir::requests::Batch;
use specgen_ir::types::Column;
use specgen_ir::value::Value;

use crate::run::{Backend, Built, Job, Session, is_unanswered, run};

const DIVIDER: &str = "\n----\n";

/// One query of a file, with all that holds for it.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The file and the line.
    pub place: String,
    setup: String,
    input: String,
    key: Option<String>,
    group: Option<String>,
    /// Each is the inside of a `VALUES` row.
    requests: Vec<String>,
    /// What the refusal must say, if the query must be refused.
    refusal: Option<String>,
    sql: String,
    recorded: String,
}

/// The case files at or below some paths, in order.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let below = |path: &PathBuf| {
        if path.is_file() {
            return Ok(vec![path.clone()]);
        }
        let entries = fs::read_dir(path).map_err(|cause| unreadable(path, cause))?;
        let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.is_dir() || path.extension().is_some_and(|end| end == "case"));
        paths.sort();
        files(&paths)
    };
    Ok(paths.iter().map(below).collect::<Result<Vec<_>>>()?.concat())
}

fn unreadable(path: &Path, cause: std::io::Error) -> Error {
    Error::io(format!("{}: {cause}", path.display()))
}

/// Each paragraph without its recorded answer, and its case if it is a query.
fn read(path: &Path) -> Result<Vec<(String, Option<Case>)>> {
    let text = fs::read_to_string(path).map_err(|cause| unreadable(path, cause))?;
    let (mut context, mut line) = (Case::default(), 1);
    let mut paragraphs = Vec::new();
    for paragraph in text.replace("\r\n", "\n").split("\n\n") {
        let place = format!("{}:{line}", path.display());
        line += paragraph.matches('\n').count() + 2;
        let paragraph = format!("{}\n", paragraph.trim());
        let (head, recorded) = paragraph.split_once(DIVIDER).unwrap_or((paragraph.trim_end(), ""));
        let case =
            context.take_in(head).map(|case| Case { place, recorded: recorded.into(), ..case });
        paragraphs.extend((!head.is_empty()).then(|| (head.to_owned(), case)));
    }
    Ok(paragraphs)
}

/// The cases at or below some paths.
pub fn load_all(paths: &[PathBuf]) -> Result<Vec<Case>> {
    let files = files(paths)?.iter().map(|file| read(file)).collect::<Result<Vec<_>>>()?;
    Ok(files.into_iter().flatten().filter_map(|(_, case)| case).collect())
}

/// Writes DuckDB's answers into a file. specgen's compiler plays no part.
pub fn record(session: &mut Session, path: &Path) -> Result<()> {
    let mut paragraphs = Vec::new();
    for (head, case) in read(path)? {
        paragraphs.push(match case.filter(|case| case.refusal.is_none()) {
            Some(case) => {
                let answer = case.ask_duckdb(session.empty()?);
                let answer =
                    answer.map_err(|error| Error::usage(format!("{}: {error}", case.place)))?;
                format!("{head}{DIVIDER}{answer}")
            }
            None => format!("{head}\n"),
        });
    }
    fs::write(path, paragraphs.join("\n")).map_err(|cause| unreadable(path, cause))
}

/// Runs cases, and describes each that fails.
pub fn failures(cases: &[Case], backend: Backend, data: Storage) -> Result<Vec<String>> {
    let mut session = Session::default();
    let (mut failures, mut jobs) = (Vec::new(), Vec::new());
    let mut fail = |case: &Case, why: String| {
        failures.push(format!("{}: {}\n{why}\n", case.place, case.sql));
    };
    for case in cases {
        match (case.job(session.empty()?, backend, data), &case.refusal) {
            (Ok(job), None) => jobs.push((case, job)),
            (Ok(_), Some(_)) => fail(case, "it is not refused".into()),
            (Err(error), Some(words))
                if error.kind() == ErrorKind::Refused && error.message().contains(words) => {}
            (Err(error), _) => fail(case, format!("{:?}: {}", error.kind(), error.message())),
        }
    }
    let answers = run(&jobs.iter().map(|(_, job)| job).collect::<Vec<_>>());
    for ((case, job), answers) in jobs.iter().zip(answers).filter(|(_, all)| !is_unanswered(all)) {
        match answers.map(|answers| case.difference(&case.text(&job.program.outputs, &answers))) {
            Ok(Some(why)) => fail(case, why),
            Err(error) => fail(case, error.to_string()),
            Ok(None) => {}
        }
    }
    Ok(failures)
}

impl Case {
    /// Takes in a paragraph, and gives its case if it is a query.
    fn take_in(&mut self, paragraph: &str) -> Option<Self> {
        let lines: Vec<&str> = paragraph.lines().filter(|line| !line.starts_with('#')).collect();
        let (first, rest) = lines.split_first()?;
        match first.split_once(' ').unwrap_or((first, "")) {
            ("CREATE" | "INSERT", _) => self.setup += &format!("{}\n;", lines.join("\n")),
            ("input", columns) => {
                self.input = columns.into();
                let mut lines = rest.iter().peekable();
                let mut option = |word: &str| {
                    lines
                        .next_if(|line| line.starts_with(word))
                        .map(|line| line[word.len()..].into())
                };
                (self.key, self.group) = (option("key "), option("group "));
                self.requests = lines.map(|&line| line.into()).collect();
            }
            ("refused", words) => {
                return Some(Self {
                    refusal: Some(words.into()),
                    sql: rest.join("\n"),
                    ..self.clone()
                });
            }
            _ => return Some(Self { sql: lines.join("\n"), ..self.clone() }),
        }
        None
    }

    /// Makes the statics, and gives the requests' values.
    fn set_up(&self, db: &Db) -> Result<Vec<Vec<Value>>> {
        let (setup, input) = (&self.setup, &self.input);
        let rows = self.requests.join("), (");
        let insert = format!("INSERT INTO __requests VALUES ({rows})");
        let insert = if rows.is_empty() { "" } else { &insert };
        let script =
            format!("{setup} CREATE TABLE __requests ({input}); {insert}; FROM __requests");
        let rows = db.query(&script)?.rows();
        let columns = db.describe("FROM __requests")?;
        let named =
            self.group.iter().map(|group| db.describe(&format!("SELECT {group} FROM __requests")));
        let named = named.collect::<Result<Vec<_>>>()?.concat();
        let is_named =
            |&at: &usize| named.iter().any(|it| it.name.eq_ignore_ascii_case(&columns[at].name));
        Ok(Batch::of(rows, &Vec::from_iter((0..columns.len()).filter(is_named))).requests)
    }

    pub(crate) fn job(&self, db: &Db, backend: Backend, data: Storage) -> Result<Job> {
        let requests = self.set_up(db)?;
        let options = Options {
            input: Some(self.input.clone()),
            key: self.key.clone(),
            group: self.group.clone(),
            data,
            ..Options::default()
        };
        Built::new(db, &self.sql, options)?.job(backend, requests)
    }

    fn ask_duckdb(&self, db: &Db) -> Result<String> {
        let requests = self.set_up(db)?;
        db.execute("CREATE TABLE __THIS__ AS FROM __requests LIMIT 0")?;
        let columns = db.describe("FROM __THIS__")?;
        let answer = |values: &[Value]| {
            let rows = db.and_undo(|| {
                let rows: Vec<_> = values.chunks(columns.len()).map(<[_]>::to_vec).collect();
                db.insert("__THIS__", &columns, &rows)?;
                db.query(&self.sql).map(|rows| Ok(rows.rows()))
            });
            rows.or_else(|error| trap_kind(&error).map(Err).ok_or(error))
        };
        let answers = requests.iter().map(|it| answer(it)).collect::<Result<Vec<_>>>()?;
        let outputs = db.describe(&self.sql)?;
        if self.key.is_some() || self.group.is_some() {
            let answered = requests.iter().zip(&answers).filter(|(_, answer)| answer.is_ok());
            let together = answer(&Vec::from_iter(answered.flat_map(|(it, _)| it.clone())))?;
            let alone = Ok(answers.iter().flatten().flatten().cloned().collect());
            if Verdict::of(&alone, &together, &[]).is_some() {
                let rows = show_answer(&outputs, &together).join("\n");
                return Err(Error::usage(format!(
                    "for the requests together, DuckDB gives other rows:\n{rows}"
                )));
            }
        }
        Ok(self.text(&outputs, &answers))
    }

    /// Answers as they are recorded. A request's rows are sorted unless the query orders them.
    fn text(&self, columns: &[Column], answers: &[Answer]) -> String {
        let is_outermost = |rest: &str| rest.matches('(').count() == rest.matches(')').count();
        let is_ordered =
            self.sql.rsplit_once("ORDER BY").is_some_and(|(_, rest)| is_outermost(rest));
        let types: Vec<String> = columns.iter().map(crate::type_name).collect();
        let mut text = types.join(" | ") + "\n";
        for (number, answer) in (1..).zip(answers) {
            let mut lines = show_answer(columns, answer);
            if !is_ordered {
                lines.sort();
            }
            text.extend(lines.iter().map(|line| format!("{number}: {line}\n")));
        }
        text
    }

    fn difference(&self, ours: &str) -> Option<String> {
        if self.recorded.is_empty() {
            return Some("no answer is recorded: run the `record` command".into());
        }
        let [theirs, ours] = [&self.recorded, ours].map(|text| text.lines().chain(["nothing"]));
        let (theirs, ours) = theirs.zip(ours).find(|(theirs, ours)| theirs != ours)?;
        let number = theirs.split_once(':').and_then(|(number, _)| number.parse::<usize>().ok());
        let request = number.and_then(|number| self.requests.get(number.checked_sub(1)?));
        let request = match (number, &self.group) {
            (Some(number), Some(_)) => &format!("request {number}"),
            _ => request.map_or("the types", String::as_str),
        };
        Some(format!("  for      {request}\n  DuckDB   {theirs}\n  specgen  {ours}"))
    }
}
