//! From a bound plan to a verified program.

use specgen_ir::Verified;
use specgen_ir::error::{Class, Error, Result};
use specgen_ir::options::{Options, Shape, Storage};
use specgen_ir::types::Column;
use specgen_sql::lower::trial;
use specgen_sql::plan::{self, Matches, Outline, Plan, Planner, Setting, Step};

use crate::bind::{self, Binding};
use crate::db::Db;
use crate::decode;
use crate::facts::FactsOf;
use crate::front::{self, Prepared};

/// DuckDB's trees are as deep as a sum is long. The pages are touched only if they are needed.
const STACK_BYTES: usize = 256 << 20;

pub struct Compiled {
    pub program: Verified,
    pub shape: Shape,
    /// Whether the query groups or sorts, so that DuckDB must run it one request at a time.
    pub runs_alone: bool,
    /// What `explain` should tell a person, such as a join that only a scan can serve.
    pub notes: Vec<String>,
    pub outline: Outline,
    /// If the program is for a pack.
    pub binding: Option<Binding>,
}

impl Compiled {
    /// A digest of the values that the program does not hold, if there are any.
    pub fn unread_digest(&self, db: &Db) -> Result<Option<String>> {
        let unread = self.binding.as_ref().filter(|binding| !binding.has_values);
        unread.map(|binding| binding.digest(db, &self.program)).transpose()
    }
}

/// Runs `work` on a thread whose stack has room for the deepest query that the limits allow.
///
/// # Panics
///
/// If `work` does, or there is no thread to be had.
pub fn on_big_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let outcome = thread.expect("the system starts a thread").join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn compile(db: &Db, prepared: &Prepared, options: &Options) -> Result<Compiled> {
    if let Some(shape) = options.shape.filter(|&it| it != Shape::Many && options.group.is_some()) {
        let shape = shape.as_ref();
        return Err(Error::usage(format!("with `group` the shape is `many`, and not `{shape}`"))
            .help("leave `shape` out: `run_one` takes a request's rows, and gives a slice"));
    }
    if options.data == Storage::Embedded {
        return translate(db, prepared, options).map_err(|error| prepared.explain_refusal(error));
    }
    prepared.check_static_parts()?;
    // The plan cannot look at the data, so binding tells whether that needs a wider shape.
    let narrow = translate(db, prepared, &Options { widen: false, ..options.clone() });
    let may_widen = options.widen && options.shape.is_none();
    match narrow {
        Err(error) if may_widen && error.class() == Some(Class::Repeat) => {
            translate(db, prepared, &Options { shape: Some(Shape::Many), ..options.clone() })
        }
        narrow => narrow,
    }
    .map_err(|error| prepared.explain_refusal(error))
}

fn translate(db: &Db, prepared: &Prepared, options: &Options) -> Result<Compiled> {
    let setting = prepared.setting(options.data);
    let plan = plan(db, prepared, &setting, options)?;
    let shape = shape(&plan, options)?;
    let outputs = outputs(db, &plan, prepared, options)?;
    let program = specgen_sql::lower::lower(&plan, &setting, outputs)?.verify()?;
    let (program, binding) = if setting.is_for_pack {
        let contract = bind::contract(prepared, &plan, &program);
        let (program, binding) = bind::bind(db, &plan, (program, contract), options.skips_large)?;
        (program, Some(binding))
    } else {
        (program, None)
    };
    let Plan { exprs, runs_alone, notes, mut outline, .. } = plan;
    outline.exprs = exprs;
    crate::evidence::check(db, prepared, options, &mut outline)?;
    Ok(Compiled { program, shape, runs_alone, notes, outline, binding })
}

fn plan(db: &Db, prepared: &Prepared, setting: &Setting, options: &Options) -> Result<Plan> {
    let facts = &FactsOf(db, options.data);
    let mut planner = Planner::new(facts, setting, options, trial);
    let mut query = decode::query(&mut planner, db, prepared, &prepared.plan)?;
    // The signature must not tell whether each static part could be run.
    if let Some(twin) = &prepared.twin {
        let options = Options { shape: Some(Shape::Many), ..options.clone() };
        let twin =
            decode::query(&mut Planner::new(facts, setting, &options, trial), db, prepared, twin)?;
        query.shape = twin.shape;
        query.nullable.iter_mut().zip(twin.nullable).for_each(|(own, twin)| *own |= twin);
    }
    planner.finish(query)
}

fn shape(plan: &Plan, options: &Options) -> Result<Shape> {
    let shape = options.shape.unwrap_or(plan.shape);
    if shape < plan.shape {
        let (cause, needed) = match plan.shape {
            Shape::Many => ("`unnest`, GROUP BY or UNION can give a request several rows", "many"),
            _ => ("a WHERE or an inner join can drop a request", "filter"),
        };
        let drops = plan.rows.steps.iter().filter(|step| !step.never_drops());
        let mut spans = drops.filter(|step| plan.shape < Shape::Many || step.repeater().is_some());
        return Err(Error::refused(format!(
            "the query does not have the shape asked for: {cause}"
        ))
        .at(spans.find_map(|step| plan.span_of(step)))
        .help(format!("use the shape `{needed}`")));
    }
    let Some(step) = plan::repeater(&plan.rows.steps).filter(|_| shape < Shape::Many) else {
        return Ok(shape);
    };
    if options.widen && options.shape.is_none() {
        return Ok(Shape::Many);
    }
    let mut cause = "a subquery can give a request several rows".to_owned();
    if let Step::Scan(scan) = step
        && let Some(Matches::Many { example }) = scan.index.as_ref().map(|index| &index.matches)
    {
        cause = format!("a request can match two rows of `{}`: {example}", scan.source.name);
    }
    Err(plan::repeats(cause).at(plan.span_of(step)))
}

fn outputs(db: &Db, plan: &Plan, prepared: &Prepared, options: &Options) -> Result<Vec<Column>> {
    let columns = prepared.names.iter().zip(&plan.rows.columns).zip(&plan.nullable);
    let columns = columns.map(|((name, &id), &nullable)| Column {
        name: name.clone(),
        ty: plan.exprs[id].ty.clone(),
        nullable,
    });
    let columns: Vec<Column> = columns.collect();
    let outputs = match &options.output {
        Some(ddl) => front::columns(db, ddl)?,
        None => columns.clone(),
    };
    let is_named =
        |(output, column): (&Column, &Column)| output.name.eq_ignore_ascii_case(&column.name);
    if outputs.len() != plan.rows.columns.len() || !outputs.iter().zip(&columns).all(is_named) {
        let given = columns.iter().map(|c| format!("{} {}", specgen_ir::sql::Ident(&c.name), c.ty));
        return Err(Error::refused("`output` does not list the query's columns in their order")
            .help(format!("the query gives: {}", given.collect::<Vec<_>>().join(", "))));
    }
    for (output, &id) in outputs.iter().zip(&plan.rows.columns) {
        if let Some(ty) = output.ty.unsupported() {
            let message = format!("the type {ty} cannot be used on the request path");
            return Err(Error::refused(message).at(plan.exprs[id].span.clone()).help(format!(
                "cast the output `{}` to another type, such as VARCHAR",
                output.name
            )));
        }
    }
    Ok(outputs)
}
