//! From the relational IR to one fused function of the imperative IR.

mod aggregate;
mod expr;
mod hoist;
mod lists;
mod lookup;
mod meter;
mod scan;
mod share;
mod steps;
mod stream;
mod window;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
use specgen_ir::{Builder, Exit, Lane, Op, Program, Site, Table, TableId, Var};
use specgen_runtime::TrapKind;

use crate::functions::{self, Arg};
use crate::model;
use crate::plan::Setting;
use crate::plan::{self, Binder, ExprId, Exprs, Plan, Trial};

/// What gives a binder's columns their values, at the place that is being written.
#[derive(Clone)]
enum Columns {
    Lanes(Vec<Lane>),
    Kept {
        lanes: Vec<Lane>,
        count: Var,
    },
    Row(Var),
    /// A table's only row, or else its miss row, known at build time.
    Fixed {
        is_hit: bool,
    },
}

#[derive(Clone)]
struct Binding {
    /// Tells this binding from the binder's others, so that a value is reused only under its own.
    serial: u32,
    found: Var,
    columns: Columns,
}

/// Its methods take `&self`, since functions call back into it for their lambdas.
struct Lowerer<'a> {
    exprs: &'a Exprs,
    setting: &'a Setting,
    /// `None` in a [`trial`].
    plan: Option<&'a Plan>,
    outputs: &'a [Column],
    described: RefCell<stream::Described>,
    bindings: RefCell<HashMap<Binder, Binding>>,
    serial: Cell<u32>,
    tables: RefCell<Vec<Table>>,
    table_ids: RefCell<HashMap<usize, TableId>>,
}

impl<'a> Lowerer<'a> {
    fn new(exprs: &'a Exprs, setting: &'a Setting, plan: Option<&'a Plan>) -> Self {
        let (outputs, described, bindings, serial, tables, table_ids) = Default::default();
        Self { exprs, setting, plan, outputs, described, bindings, serial, tables, table_ids }
    }

    fn builder(&self) -> Builder {
        let mut b = Builder::default();
        b.zone.clone_from(&self.setting.zone);
        b.all_zones = self.setting.all_zones;
        if self.setting.is_for_pack {
            self.add_table(b.use_pack(TableId(0)));
        }
        b
    }

    fn plan(&self) -> &'a Plan {
        self.plan.expect("a trial has no steps")
    }

    fn bind(&self, binder: Binder, found: Var, columns: Columns) {
        self.serial.set(self.serial.get() + 1);
        self.bindings
            .borrow_mut()
            .insert(binder, Binding { serial: self.serial.get(), found, columns });
    }

    fn bind_lanes(&self, binder: Binder, lanes: Vec<Lane>) {
        self.bind(binder, Var::TRUE, Columns::Lanes(lanes));
    }

    fn add_table(&self, table: Table) -> TableId {
        let mut tables = self.tables.borrow_mut();
        tables.push(table);
        TableId(tables.len() as u32 - 1)
    }

    fn store(&self, b: &mut Builder, outputs: &[Column]) -> Result<()> {
        for (column, (output, &id)) in outputs.iter().zip(&self.plan().rows.columns).enumerate() {
            b.site = Site { column: output.name.as_str().into(), operation: "CAST".into() };
            let value = Arg::new(&self.exprs[id].ty, self.value(b, id)?);
            let Lane { valid, value } = functions::cast(b, &value, &output.ty, false)?;
            if !output.nullable {
                b.site.operation = "NOT NULL".into();
                let is_null = b.not(valid);
                b.trap_if(is_null, TrapKind::NullOutput, "the value is NULL");
            }
            b.push(Op::Store { column, valid: output.nullable.then_some(valid), value }, []);
        }
        Ok(())
    }
}

pub fn lower(plan: &Plan, setting: &Setting, outputs: Vec<Column>) -> Result<Program> {
    let lowerer = Lowerer { outputs: &outputs, ..Lowerer::new(&plan.exprs, setting, Some(plan)) };
    let mut b = lowerer.builder();
    let mut request = Vec::new();
    for (at, input) in setting.inputs.iter().enumerate() {
        servable(&input.ty)
            .map_err(|error| error.help(format!("it is in the input `{}`", input.name)))?;
        b.site.column = input.name.as_str().into();
        request.push(b.input(at, &input.ty, input.nullable));
    }
    setting.stream.iter().for_each(|clock| lowerer.arrive(&mut b, clock, request[clock.column]));
    lowerer.bind_lanes(Binder::REQUEST, request);
    let exit = lowerer.emit(&mut b, &plan.rows.steps, &|b| lowerer.store(b, &outputs))?;
    refuse_unreached(plan)?;
    let (stream, tables) =
        (setting.stream.as_ref().map(|it| lowerer.describe(it)), lowerer.tables.take());
    drop(lowerer);
    let mut program =
        Program { stream, ..b.into_program(setting.inputs.clone(), outputs, tables, exit) };
    (program.key, program.group) = (setting.key.clone(), setting.group.clone());
    share::share(&mut program);
    hoist::hoist(&mut program);
    meter::meter(&mut program, setting.is_for_pack)?;
    Ok(program)
}

/// Refuses a function that is not served even where the data keeps requests from it, as an empty
/// table does, so that no later data can get the query refused.
fn refuse_unreached(plan: &Plan) -> Result<()> {
    for &id in plan.computed.iter().filter(|&&id| !plan.exprs[id].reads.is_empty()) {
        let expr = &plan.exprs[id];
        let name = match &expr.op {
            plan::Op::Call { name, .. } if model::Output::of(name).is_none() => name,
            plan::Op::Cast { .. } => functions::CAST,
            _ => continue,
        };
        let args = expr.args.iter().map(|&arg| &plan.exprs[arg]);
        let values = args.filter(|arg| !matches!(arg.op, plan::Op::Lambda { .. }));
        let types: Vec<&Type> = values.map(|arg| &arg.ty).collect();
        if !functions::has_rule(name, &types, &expr.ty) && types != [&Type::Null] {
            return Err(functions::no_rule(name, &types, &expr.ty).at(expr.span.clone()));
        }
    }
    Ok(())
}

/// Lowers an expression with unknown values for its columns. An error is its refusal.
pub fn trial(exprs: &Exprs, setting: &Setting, id: ExprId) -> Result<Trial> {
    let lowerer = Lowerer::new(exprs, setting, None);
    let (mut b, mut lane) = (lowerer.builder(), Lane::from(Var::FALSE));
    let block = b.block(|b| {
        lane = lowerer.value(b, id)?;
        Ok(Exit::Skip)
    })?;
    let can_fail = block.can_fail();
    let value = match lane.valid {
        Var::FALSE => Some(Value::Null),
        Var::TRUE => b.value_of(lane.value).cloned(),
        _ => None,
    };
    Ok(Trial { value: value.filter(|_| !can_fail), can_fail })
}

fn servable(ty: &Type) -> Result<()> {
    match ty.unsupported() {
        Some(ty) => {
            Err(Error::refused(format!("the type {ty} cannot be used on the request path")))
        }
        None => Ok(()),
    }
}
