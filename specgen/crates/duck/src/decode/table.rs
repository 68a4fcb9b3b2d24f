//! The operators that make rows: tables, VALUES and `unnest`.

use serde_json::Value as Json;
use specgen_ir::error::Result;
use specgen_ir::options::Shape;
use specgen_ir::sql::Ident;
use specgen_ir::types::Type;
use specgen_sql::plan::column_name;
use specgen_sql::plan::{Binder, ExprId, MEMBERS, Op, ROW_ID, Rows, Scan, StaticRows, Step};

use super::json::json_type;
use super::{
    Decoder, Known, Relation, Term, child, function_name, items, number, scans, text, unknown,
    unsupported,
};

/// The position of each column that a scan reads. Any beyond the table's own is its `rowid`.
fn positions(node: &Json) -> Result<Vec<usize>> {
    let width = items(node, "names").len();
    let position = |column: &Json| match text(column, "index_type") {
        "FULL_READ" => number(column, "index").map(|at| if at < width { at } else { ROW_ID }),
        other => Err(unknown(other)),
    };
    items(node, "column_indexes").iter().map(position).collect()
}

fn type_at(node: &Json, position: usize) -> Type {
    items(node, "returned_types").get(position).map_or(Type::BIGINT, json_type)
}

impl<'a> Decoder<'_, 'a> {
    pub(super) fn get(&mut self, node: &'a Json) -> Result<Relation> {
        if function_name(node) != "seq_scan" {
            return self.table_function(node);
        }
        let context = self.context;
        let path = ["catalog", "schema", "table"].map(|part| text(&node["function_data"], part));
        let has_request = scans(node, context.request());
        if has_request && !context.group().is_empty() {
            return self.members(node);
        }
        let binder = if has_request { Binder::REQUEST } else { self.planner.binder() };
        let positions = positions(node)?;
        let column = |&at: &usize| Term {
            id: self.planner.exprs.column(binder, at, &type_at(node, at)),
            is_nullable: !has_request
                || context.inputs().get(at).is_none_or(|input| input.nullable),
        };
        let row = Relation::row(positions.iter().map(column).collect());
        if has_request {
            return Ok(Relation { has_request, ..row });
        }

        let names =
            items(node, "names").iter().map(|name| name.as_str().unwrap_or_default().to_owned());
        let columns: Vec<String> = names.collect();
        let selected = positions.iter().map(|&at| match columns.get(at) {
            Some(name) => format!("{} AS {}", Ident(name), column_name(at)),
            None => format!("rowid AS {}", column_name(at)),
        });
        let selected = selected.chain(["0 AS nothing".into()]).collect::<Vec<_>>().join(", ");
        let sql = format!(
            "SELECT {selected} FROM {}",
            path.map(|part| Ident(part).to_string()).join(".")
        );
        self.scanned.insert(binder, sql.clone());
        let Known { name, span, origin } = context.table(path[2]);
        let scan = Scan { origin, ..Scan::new(binder, StaticRows { name, columns, sql }, span) };
        Ok(Relation { steps: vec![Step::Scan(Box::new(scan))], shape: Shape::Filter, ..row })
    }

    /// The loop over the rows of a request that has several, and a row's position.
    pub(super) fn each_member(&mut self) -> (Step, ExprId) {
        let (binder, [first, one]) =
            (self.planner.binder(), [0, 1].map(|n| self.planner.integer(n)));
        let count = self.planner.exprs.column(Binder::REQUEST, MEMBERS, &Type::BIGINT);
        let last = self.planner.call("-", vec![count, one], Type::BIGINT);
        (Step::Range { binder, first, last }, self.planner.exprs.column(binder, 0, &Type::BIGINT))
    }

    /// The request table, where a request is several rows.
    fn members(&mut self, node: &Json) -> Result<Relation> {
        let ((step, position), exprs) = (self.each_member(), &mut self.planner.exprs);
        let row_id = exprs.column(Binder::REQUEST, ROW_ID, &Type::BIGINT);
        // It is refused if it is read, so it must not pass for the same in all the rows.
        let row_id = self.planner.call("+", vec![row_id, position], Type::BIGINT);
        let exprs = &mut self.planner.exprs;
        let column = |at: usize| match self.context.inputs().get(at) {
            Some(input) => Term {
                id: exprs.intern(Op::Member(at), vec![position], type_at(node, at), None),
                is_nullable: input.nullable,
            },
            None => row_id.into(),
        };
        let columns = positions(node)?.into_iter().map(column).collect();
        Ok(Relation { steps: vec![step], columns, shape: Shape::Many, has_request: true })
    }

    /// `unnest`, `range` or `generate_series` of an outer row's values.
    fn table_function(&mut self, node: &'a Json) -> Result<Relation> {
        let name = function_name(node);
        let refusal = || unsupported(&format!("the table function `{name}`"));
        let input = self.arguments_row(child(node, 0).map_err(|_| refusal())?)?;
        let arity = items(node, "input_table_types").len();
        let args: Vec<ExprId> = input.columns.iter().take(arity).map(|term| term.id).collect();
        if matches!(name, "json_each" | "json_tree") {
            let (step, all) = self.document_rows(name, &args)?;
            let column = |at: usize| all.get(at).map(|&id| Term::from(id)).ok_or_else(refusal);
            let columns = positions(node)?.into_iter().map(column).collect::<Result<_>>()?;
            return with_rows(node, input, step, columns);
        }
        let element = type_at(node, 0);
        let list = match (name, &args[..]) {
            ("unnest", &[list]) if self.planner.exprs[list].ty.element() == Some(&element) => list,
            ("range" | "generate_series", _) => {
                let wanted = items(node, "arguments").iter().map(json_type);
                let args = args.iter().zip(wanted).map(|(&arg, ty)| self.cast(arg, ty)).collect();
                self.planner.call(name, args, Type::list(element.clone()))
            }
            _ => return Err(refusal()),
        };
        let binder = self.planner.binder();
        let column = |at| Term::from(self.planner.exprs.column(binder, at, &type_at(node, at)));
        let columns = positions(node)?.into_iter().map(column).collect();
        with_rows(node, input, Step::Unnest { binder, lists: vec![list] }, columns)
    }

    fn cast(&mut self, id: ExprId, ty: Type) -> ExprId {
        if self.planner.exprs[id].ty == ty {
            return id;
        }
        self.planner.make(Op::Cast { is_try: false }, vec![id], ty, None)
    }

    /// DuckDB leaves the references below a table function unresolved. They are positions in the
    /// outer row only if that is all there is.
    fn arguments_row(&mut self, node: &'a Json) -> Result<Relation> {
        let below = child(node, 0)?;
        if text(node, "type") != "LOGICAL_PROJECTION" || text(below, "type") != "LOGICAL_DELIM_GET"
        {
            return Err(unknown("a table function's arguments"));
        }
        let mut expressions = node["expressions"].clone();
        resolve(&mut expressions);
        let outer = self.relation(below)?;
        let expressions = expressions.as_array().map_or(&[][..], Vec::as_slice);
        Ok(Relation::row(self.terms(expressions, &outer.columns)?))
    }

    pub(super) fn unnest(&mut self, node: &'a Json) -> Result<Relation> {
        let mut input = self.input(node)?;
        let binder = self.planner.binder();
        let (mut lists, mut elements) = (Vec::new(), Vec::new());
        for (at, unnest) in items(node, "expressions").iter().enumerate() {
            let ty = json_type(&unnest["return_type"]);
            let list = self.term(&unnest["child"], &input.columns)?.id;
            lists.push(match &self.planner.exprs[list].ty {
                Type::Null => self.null(&Type::list(ty.clone())).id,
                list_type if list_type.element() == Some(&ty) => list,
                other => return Err(unsupported(&format!("`unnest({other})`"))),
            });
            elements.push(Term::from(self.planner.exprs.column(binder, at, &ty)));
        }
        input.columns.extend(elements);
        input.steps.push(Step::Unnest { binder, lists });
        Ok(Relation { shape: Shape::Many, ..input })
    }

    pub(super) fn values(&mut self, node: &'a Json) -> Result<Relation> {
        let mut input = self.input(node)?;
        let row = |row: &Json| {
            let columns = self.ids(row.as_array().map_or(&[], Vec::as_slice), &input.columns)?;
            Ok(Rows { steps: Vec::new(), columns })
        };
        let rows: Vec<Rows> = items(node, "expressions").iter().map(row).collect::<Result<_>>()?;
        let shape = match rows.len() {
            0 => return Err(unknown("VALUES")),
            1 => input.shape,
            _ => Shape::Many,
        };
        let rows = self.planner.union(rows);
        input.steps.extend(rows.steps);
        Ok(Relation { columns: rows.columns.into_iter().map(Term::from).collect(), shape, ..input })
    }
}

/// The rows of a table function: its own columns, and any of the outer row's that it passes on.
fn with_rows(
    node: &Json,
    mut input: Relation,
    step: Step,
    mut columns: Vec<Term>,
) -> Result<Relation> {
    if !items(node, "projected_input").is_empty() {
        columns.extend(super::project(&input.columns, node, "projected_input")?);
    }
    input.steps.push(step);
    Ok(Relation { columns, shape: Shape::Many, ..input })
}

fn resolve(node: &mut Json) {
    if node["expression_class"] == "BOUND_COLUMN_REF" {
        node["index"] = node["binding"]["column_index"].take();
        node["expression_class"] = "BOUND_REF".into();
    }
    match node {
        Json::Array(items) => items.iter_mut().for_each(resolve),
        Json::Object(fields) => fields.values_mut().for_each(resolve),
        _ => {}
    }
}
