//! Reads DuckDB's bound plan. The format is not stable, so no other module knows it, and whatever
//! is not known here is refused.

mod aggregate;
mod bound;
mod call;
mod context;
mod data;
mod documents;
mod expr;
mod halves;
mod join;
mod json;
mod model;
mod once;
mod origin;
mod owners;
mod table;
mod window;

use std::collections::HashMap;

use serde_json::Value as Json;
use specgen_ir::error::{Error, Result, Span};
use specgen_ir::options::Shape;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_sql::plan::{Binder, ExprId, Op, Planner, Query, Rows, Step, binders};

pub use self::bound::{BoundPlan, Use};
pub use self::context::{Context, Known};
use self::json::json_type;
use self::once::Cte;
pub use self::owners::{Fault, Keys, Owners};
use self::window::Wishes;
use crate::db::Db;

/// What to do about a clause that looks at other rows, where nothing more is known of it.
const ACROSS: [&str; 2] = [
    "to keep it within a request, write it by the request's id, in training too, and give that \
     column as the `key` option, or as `group` if a request is several rows",
    "only if it is a statistic of the training rows, the same for all later \
     requests, give their file as the `fit` option",
];

/// A CTE is decoded again for each use, which can double the work at each level.
const MAX_OPERATORS: usize = 100_000;

/// An expression, and whether the query's text lets it be NULL. Folding must not change that.
#[derive(Clone, Copy)]
struct Term {
    id: ExprId,
    is_nullable: bool,
}

impl From<ExprId> for Term {
    fn from(id: ExprId) -> Self {
        Self { id, is_nullable: true }
    }
}

/// What an operator gives.
#[derive(Clone)]
struct Relation {
    steps: Vec<Step>,
    columns: Vec<Term>,
    /// As the text implies it, if no join matches twice.
    shape: Shape,
    has_request: bool,
}

impl Relation {
    /// One row that does not come from the request.
    fn row(columns: Vec<Term>) -> Self {
        Self { steps: Vec::new(), columns, shape: Shape::Map, has_request: false }
    }

    fn take_rows(&mut self) -> Rows {
        let columns = self.columns.iter().map(|term| term.id).collect();
        Rows { steps: std::mem::take(&mut self.steps), columns }
    }

    /// The same kind of relation with other rows. A column may be NULL if it is new or could be before.
    fn with(self, rows: Rows, shape: Shape) -> Self {
        let nullable =
            self.columns.iter().map(|term| term.is_nullable).chain(std::iter::repeat(true));
        let columns = rows.columns.iter().zip(nullable);
        let columns = columns.map(|(&id, is_nullable)| Term { id, is_nullable }).collect();
        Self { steps: rows.steps, columns, shape, ..self }
    }
}

struct Decoder<'d, 'a> {
    planner: &'d mut Planner<'a>,
    db: &'a Db,
    context: &'a dyn Context,
    /// With `key`, `group` or `stream`, the proof that each operator stays within a request.
    owners: Option<Owners>,
    /// The steps that run once, before all others.
    first: Vec<Step>,
    ctes: HashMap<u64, Cte<'a>>,
    cte_uses: HashMap<u64, usize>,
    /// What each operator with windows over the stream gave, since an event is recorded once.
    streamed: HashMap<*const Json, Relation>,
    /// The outer row's values, for each correlated subquery around the operator.
    outer: Vec<Vec<Term>>,
    /// The names of the columns in each list that is written out.
    listed: HashMap<ExprId, Vec<Option<String>>>,
    /// The query for each static table's rows.
    scanned: HashMap<Binder, String>,
    operators: usize,
    runs_alone: bool,
}

pub fn query<'a>(
    planner: &mut Planner<'a>,
    db: &'a Db,
    context: &'a dyn Context,
    plan: &'a BoundPlan,
) -> Result<Query> {
    let (table, inputs, sets) =
        (context.request(), context.inputs(), [context.key(), context.group()]);
    let stream = context.stream();
    let is_keyed = stream.is_some() || sets.iter().any(|set| !set.is_empty());
    let owners = is_keyed.then(|| Owners::of(plan, &Keys { table, inputs, sets, stream }));
    if let Some(fault) = owners.as_ref().and_then(Owners::fault) {
        return Err(Error::internal(format!("the front end let {fault:?} through")));
    }
    let mut decoder = Decoder {
        planner,
        db,
        context,
        owners,
        first: Vec::new(),
        ctes: HashMap::new(),
        cte_uses: plan.cte_uses(),
        streamed: HashMap::new(),
        scanned: HashMap::new(),
        outer: Vec::new(),
        listed: HashMap::new(),
        operators: 0,
        runs_alone: false,
    };
    let mut root = decoder.relation(&plan.0)?;
    if !root.has_request {
        return Err(Error::refused(format!("the query does not read `{}`", context.request()))
            .help("select from the request table, and join the static tables to it"));
    }
    // The outputs are computed as they are stored, under their own names.
    if matches!(root.steps.last(), Some(Step::Compute(_))) {
        root.steps.pop();
    }
    for (term, name) in root.columns.iter().zip(context.outputs()) {
        decoder.planner.aliases.entry(term.id).or_insert_with(|| name.as_str().into());
    }
    root.steps.splice(..0, decoder.first);
    let nullable = root.columns.iter().map(|term| term.is_nullable).collect();
    Ok(Query {
        rows: root.take_rows(),
        nullable,
        shape: if context.group().is_empty() { root.shape } else { Shape::Many },
        runs_alone: decoder.runs_alone && !is_keyed,
    })
}

impl<'a> Decoder<'_, 'a> {
    fn relation(&mut self, node: &'a Json) -> Result<Relation> {
        self.relation_under(node, &Vec::new())
    }

    /// What `wishes` say will be dropped or sorted later may come out either way.
    fn relation_under(&mut self, node: &'a Json, wishes: &Wishes) -> Result<Relation> {
        let mut relation = self.operator(node, wishes)?;
        // A column that is known to equal the request's key is the same in all its rows.
        let steady = match self.context.group() {
            [] => self.context.key(),
            group => group,
        };
        let is_exact = |ty: &Type| !ty.is_nested() && !ty.has_float() && *ty != Type::Interval;
        for (at, input) in self.held(node) {
            let (term, exprs) = (&mut relation.columns[at], &mut self.planner.exprs);
            let own = &self.context.inputs()[input].ty;
            let is_own = exprs.is_of(term.id, Binder::REQUEST);
            let is_time = self.context.stream() == Some(input) && exprs[term.id].ty == *own;
            let is_steady =
                steady.contains(&input) && is_exact(&exprs[term.id].ty) && is_exact(own);
            if (is_time || is_steady) && !is_own {
                let key = exprs.column(Binder::REQUEST, input, own);
                term.id = self.typed_like(key, term.id);
            }
        }
        Ok(relation)
    }

    /// An operator's columns that always equal an input of the key, each with that input.
    fn held(&self, node: &Json) -> Vec<(usize, usize)> {
        self.owners.as_ref().map(|owners| owners.held(node).to_vec()).unwrap_or_default()
    }

    /// A key as a column that holds it has it.
    fn typed_like(&mut self, key: ExprId, column: ExprId) -> ExprId {
        let exprs = &mut self.planner.exprs;
        let (ty, cast) = (exprs[column].ty.clone(), Op::Cast { is_try: true });
        if ty == exprs[key].ty { key } else { exprs.intern(cast, vec![key], ty, None) }
    }

    /// Keeps those rows of a union's static branch that have one of the request's keys.
    fn keep_to_key(&mut self, union: &Json, branch: &mut Relation) {
        let (held, context) = (self.held(union), self.context);
        let inputs = held.iter().map(|&(_, input)| (input, context.inputs()[input].ty.clone()));
        let keys = if held.iter().all(|(_, at)| context.group().contains(at))
            || context.group().is_empty()
        {
            Vec::from_iter(
                inputs.map(|(at, ty)| self.planner.exprs.column(Binder::REQUEST, at, &ty)),
            )
        } else {
            let (step, position) = self.each_member();
            let member =
                |(at, ty)| self.planner.exprs.intern(Op::Member(at), vec![position], ty, None);
            let rows = Rows { steps: vec![step], columns: inputs.map(member).collect() };
            let distinct = self.planner.group(rows, Vec::new());
            branch.steps.splice(..0, distinct.steps);
            distinct.columns
        };
        for (&(at, _), key) in held.iter().zip(keys) {
            let pair = [branch.columns[at].id, self.typed_like(key, branch.columns[at].id)];
            branch.steps.push(Step::filter(self.planner.test(Op::Same, &pair)));
        }
    }

    /// Whether nothing says which of a relation's rows are one request's.
    fn is_across(&self, relation: &Relation) -> bool {
        relation.has_request && self.owners.is_none()
    }

    /// Whether each of `keys` is the same in all the rows.
    fn are_steady(&self, relation: &Relation, keys: &[ExprId]) -> bool {
        let inner = binders(&relation.steps);
        keys.iter().all(|&key| self.planner.exprs.is_free_of(key, &inner))
    }

    fn operator(&mut self, node: &'a Json, wishes: &Wishes) -> Result<Relation> {
        self.operators += 1;
        if self.operators > MAX_OPERATORS {
            return Err(Error::refused(format!(
                "the query has more than {MAX_OPERATORS} operators once its CTEs are written out"
            )));
        }
        match text(node, "type").strip_prefix("LOGICAL_").unwrap_or_default() {
            "PROJECTION" => self.projection(node, wishes),
            "FILTER" => self.filter(node, wishes),
            "GET" => self.get(node),
            "UNNEST" => self.unnest(node),
            "EXPRESSION_GET" => self.values(node),
            "CROSS_PRODUCT" | "COMPARISON_JOIN" | "ANY_JOIN" | "DELIM_JOIN" | "ASOF_JOIN" => {
                self.join(node)
            }
            "UNION" => self.union(node),
            "EXCEPT" | "INTERSECT" => self.set_difference(node),
            "AGGREGATE_AND_GROUP_BY" => self.aggregate(node),
            "DISTINCT" => self.distinct(node),
            "ORDER_BY" => self.order_by(node),
            "LIMIT" => self.limit(node),
            "WINDOW" => self.window(node, wishes),
            "DUMMY_SCAN" => Ok(Relation::row(vec![self.null(&Type::INTEGER)])),
            "DELIM_GET" => {
                let outer = self.outer.last().ok_or_else(|| unknown("a correlation"))?;
                Ok(Relation::row(outer.clone()))
            }
            "EMPTY_RESULT" => {
                let columns =
                    items(node, "return_types").iter().map(|ty| self.null(&json_type(ty)));
                let row = Relation::row(columns.collect());
                let steps = vec![Step::filter(self.planner.exprs.boolean(false))];
                Ok(Relation { steps, shape: Shape::Filter, ..row })
            }
            "MATERIALIZED_CTE" => {
                let cte = Cte { node: child(node, 0)?, outer: self.outer.clone(), gathered: None };
                self.ctes.insert(number(node, "table_index")? as u64, cte);
                self.relation_under(child(node, 1)?, wishes)
            }
            "CTE_REF" => self.cte(node, wishes),
            "RECURSIVE_CTE" => Err(unsupported("a recursive CTE")),
            "POSITIONAL_JOIN" => Err(unsupported("POSITIONAL JOIN")),
            "SAMPLE" => Err(unsupported("sampling")),
            other => Err(unsupported(&format!("the operator {other}"))),
        }
    }

    fn input(&mut self, node: &'a Json) -> Result<Relation> {
        self.relation(child(node, 0)?)
    }

    fn null(&mut self, ty: &Type) -> Term {
        self.planner.exprs.constant(ty, Value::Null).into()
    }

    fn projection(&mut self, node: &'a Json, wishes: &Wishes) -> Result<Relation> {
        let mut input = self.input_under(node, wishes)?;
        let columns = self.terms(items(node, "expressions"), &input.columns)?;
        let mut named = Vec::new();
        for (term, json) in columns.iter().zip(items(node, "expressions")) {
            if !self.planner.exprs[term.id].args.is_empty() {
                let alias = json["alias"].as_str().unwrap_or("value");
                if json["alias"].is_string() {
                    self.planner.aliases.entry(term.id).or_insert_with(|| alias.into());
                }
                named.push((alias.into(), term.id));
            }
        }
        input.steps.push(Step::Compute(named));
        Ok(Relation { columns, ..input })
    }

    fn filter(&mut self, node: &'a Json, wishes: &Wishes) -> Result<Relation> {
        let mut input = self.input_under(node, wishes)?;
        for term in self.terms(items(node, "expressions"), &input.columns)? {
            input.steps.extend(self.planner.exprs.conjuncts(term.id).into_iter().map(Step::filter));
        }
        let columns = project(&input.columns, node, "projection_map")?;
        Ok(Relation { columns, shape: input.shape.max(Shape::Filter), ..input })
    }

    fn union(&mut self, node: &'a Json) -> Result<Relation> {
        let branches = items(node, "children").iter().map(|branch| self.relation(branch));
        let mut branches: Vec<Relation> = branches.collect::<Result<_>>()?;
        let has_request = branches.iter().any(|branch| branch.has_request);
        if self.owners.is_none() && branches.iter().any(|branch| branch.has_request != has_request)
        {
            return Err(Error::refused("a branch of this UNION does not read the request")
                .help("its rows would come once for a batch, whatever the batch holds"));
        }
        if node["setop_all"] != true {
            return Err(unknown("a UNION that is not ALL"));
        }
        // Of the static rows, only those with the request's key can reach its answer.
        for branch in branches.iter_mut().filter(|branch| has_request && !branch.has_request) {
            self.keep_to_key(node, branch);
        }
        self.runs_alone |= has_request;
        let rows = self.planner.union(branches.iter_mut().map(Relation::take_rows).collect());
        Ok(Relation { has_request, ..Relation::row(Vec::new()) }.with(rows, Shape::Many))
    }

    fn span(&self, node: &Json) -> Option<Span> {
        position(node).and_then(|(start, length)| self.context.locate(start, length))
    }
}

/// Where a node starts in the SQL that was bound, and its length.
fn position(node: &Json) -> Option<(usize, usize)> {
    let start = usize::try_from(node["query_location"].as_i64()?).ok()?;
    Some((start, number(node, "query_location_length").unwrap_or(0)))
}

fn text<'j>(node: &'j Json, field: &str) -> &'j str {
    node[field].as_str().unwrap_or_default()
}

fn items<'j>(node: &'j Json, field: &str) -> &'j [Json] {
    node[field].as_array().map_or(&[], Vec::as_slice)
}

fn number(node: &Json, field: &str) -> Result<usize> {
    node[field].as_u64().map(|number| number as usize).ok_or_else(|| unknown(field))
}

fn child(node: &Json, at: usize) -> Result<&Json> {
    items(node, "children").get(at).ok_or_else(|| unknown("a node with too few children"))
}

/// Whether an operator scans the table `name` that specgen made, and no namesake in another schema.
fn scans(node: &Json, name: &str) -> bool {
    let table = &node["function_data"];
    text(table, "table") == name && matches!(text(table, "schema"), "main" | "__specgen")
}

fn function_name(node: &Json) -> &str {
    items(&node["qname"], "path").last().and_then(Json::as_str).unwrap_or_default()
}

/// The columns that a list of positions picks. An empty list picks all.
fn project(columns: &[Term], node: &Json, field: &str) -> Result<Vec<Term>> {
    let pick = |at: &Json| columns.get(at.as_u64()? as usize).copied();
    match items(node, field) {
        [] => Ok(columns.to_vec()),
        positions => {
            positions.iter().map(pick).collect::<Option<_>>().ok_or_else(|| unknown(field))
        }
    }
}

fn unknown(what: &str) -> Error {
    Error::refused(format!("DuckDB planned this query with {what} in a form that is not supported"))
}

fn unsupported(what: &str) -> Error {
    Error::refused(format!("{what} is not supported on rows that depend on the request"))
}

/// The refusal of a clause whose answer for one request depends on the others.
fn across_requests(clause: &str) -> Error {
    Error::refused(format!(
        "{clause} works across requests, so its answer would depend on the batch"
    ))
}
