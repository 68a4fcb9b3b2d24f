//! The text form, written. `{}` gives text that [`Program::parse`] reads back exactly. `{:#}` is
//! for people: constants stand where they are used, and tables leave out their values.

use std::fmt::{self, Display, Formatter};

use serde_json::Value as Json;

use super::{
    Access, Block, Exit, Home, Inst, Kernel, Op, Prim, Probe, Program, Series, Site, Table, Turns,
    Ty, Var,
};
use crate::types::{Column, Type};
use crate::value::Value;

/// A constant that takes more bytes is cut short for people.
const BRIEF_CONSTANT: usize = 80;

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let printer = Printer { program: self, is_brief: f.alternate() };
        self.inputs.iter().try_for_each(|input| writeln!(f, "input {}", column(input)))?;
        self.key.iter().try_for_each(|at| writeln!(f, "key {at}"))?;
        self.group.iter().try_for_each(|at| writeln!(f, "group {at}"))?;
        if let Some(stream) = &self.stream {
            writeln!(f, "stream {} {:?}", stream.column, stream.description)?;
        }
        self.outputs.iter().try_for_each(|output| writeln!(f, "output {}", column(output)))?;
        for (at, model) in self.models.iter().enumerate() {
            writeln!(f, "model #{at} {}", quoted(&model.name))?;
        }
        self.tables.iter().enumerate().try_for_each(|(at, table)| printer.table(f, at, table))?;
        if !printer.is_brief {
            printer.other_vars(f)?;
        }
        f.write_str("body ")?;
        printer.block(f, &self.body, 0)?;
        writeln!(f)
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => f.write_str(int.rust_name()),
            Self::List(element) => write!(f, "list<{}>", sql_type(element)),
            Self::Buffer(element) => write!(f, "buffer<{}>", sql_type(element)),
            Self::Struct(fields) => f.write_str(&sql_type(&Type::Struct(fields.clone()))),
            Self::Row(table) => write!(f, "row<@{}>", table.0),
            Self::Bool | Self::F32 | Self::F64 | Self::Str | Self::Bytes | Self::Interval => {
                f.write_str(&word(self))
            }
        }
    }
}

struct Printer<'a> {
    program: &'a Program,
    is_brief: bool,
}

impl Printer<'_> {
    fn table(&self, f: &mut Formatter<'_>, at: usize, table: &Table) -> fmt::Result {
        let (access, order) = match &table.access {
            Access::Nearest { order, cmp } => (format!("nearest {}", word(cmp)), Some(order)),
            access => (word(access), None),
        };
        let home = match table.home {
            Home::Code => String::new(),
            Home::Pack => " pack".to_owned(),
            Home::Bound(number) => format!(" bound {number}"),
        };
        writeln!(f, "table @{at} {} rows {} {access}{home} {{", quoted(&table.name), table.rows)?;
        let mut line = |role: &str, series: &Series| {
            write!(f, "    {role} {}", column(&series.column))?;
            if !self.is_brief {
                write!(f, " = [{}] miss {}", list(&series.values, value), value(&series.miss))?;
            }
            writeln!(f)
        };
        table.keys.iter().try_for_each(|series| line("key", series))?;
        order.into_iter().try_for_each(|series| line("order", series))?;
        table.columns.iter().try_for_each(|series| line("column", series))?;
        writeln!(f, "}}")
    }

    /// The variables that no instruction defines.
    fn other_vars(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut defined = std::collections::HashSet::<Var>::new();
        self.program.body.walk(&mut |block| {
            for inst in &block.insts {
                defined.extend(&inst.results);
                if let Op::For(repeat) = &inst.op {
                    defined.extend(repeat.items.iter().chain(&repeat.state));
                }
            }
        });
        (0..).map(Var).zip(&self.program.vars).try_for_each(|(var, info)| match &info.constant {
            Some(constant) => writeln!(f, "const {} = {}", self.defs(&[var]), value(constant)),
            None if defined.contains(&var) => Ok(()),
            None => writeln!(f, "unused {}", self.defs(&[var])),
        })
    }

    fn var(&self, var: Var) -> String {
        let Some(info) = self.program.vars.get(var.0 as usize) else {
            return format!("%{}", var.0);
        };
        match (&info.constant, &*info.name) {
            (Some(constant), _) if self.is_brief => {
                let text = value(constant);
                let kept = &text[..text.floor_char_boundary(BRIEF_CONSTANT)];
                if kept == text { text } else { format!("{kept}..") }
            }
            (_, "") => format!("%{}", var.0),
            (_, name) if name.chars().all(is_word_char) => format!("%{name}.{}", var.0),
            (_, name) => format!("%{}.{}", quoted(name), var.0),
        }
    }

    fn args(&self, vars: &[Var]) -> String {
        format!("({})", list(vars, |&var| self.var(var)))
    }

    fn defs(&self, vars: &[Var]) -> String {
        list(vars, |&var| format!("{}: {}", self.var(var), self.program[var].ty))
    }

    fn probe(&self, Probe { table, enabled, keys }: &Probe) -> String {
        format!("@{}{} if {}", table.0, self.args(keys), self.var(*enabled))
    }

    fn block(&self, f: &mut Formatter<'_>, block: &Block, depth: usize) -> fmt::Result {
        let exit = match &block.exit {
            Exit::Yield(vars) => format!("yield {}", self.args(vars)),
            Exit::Trap(trap) => {
                format!("trap {} {} {}", word(trap.kind), quoted(&trap.cause), at(&trap.site))
            }
            exit => word(exit),
        };
        if block.insts.is_empty() {
            return write!(f, "{{ {exit} }}");
        }
        let indent = "    ".repeat(depth);
        writeln!(f, "{{")?;
        for inst in &block.insts {
            write!(f, "{indent}    ")?;
            self.inst(f, inst, depth + 1)?;
            writeln!(f)?;
        }
        write!(f, "{indent}    {exit}\n{indent}}}")
    }

    fn inst(&self, f: &mut Formatter<'_>, inst: &Inst, depth: usize) -> fmt::Result {
        if !inst.results.is_empty() {
            write!(f, "{} = ", self.defs(&inst.results))?;
        }
        let args = self.args(&inst.op.operands());
        match &inst.op {
            Op::Input(column) => write!(f, "input {column}"),
            Op::Members => f.write_str("members"),
            Op::Member { column, .. } => write!(f, "member {column}{args}"),
            Op::Prim(Prim::Field(at), _) => write!(f, "field {at}{args}"),
            Op::Prim(Prim::Compare(cmp), _) => write!(f, "{}{args}", word(cmp)),
            Op::Prim(prim, _) => write!(f, "{}{args}", word(prim)),
            Op::Call { kernel, .. } if self.is_brief => write!(f, "call {}{args}", kernel.name()),
            Op::Call { kernel, site, .. } => write!(f, "call {}{args} {}", name(kernel), at(site)),
            Op::Model { model, .. } => write!(f, "model #{model}{args}"),
            Op::Find(probe) => write!(f, "find {}", self.probe(probe)),
            Op::Prefetch(probe) => write!(f, "prefetch {}", self.probe(probe)),
            Op::Put { batch, .. } => write!(f, "put {batch}{args}"),
            Op::Scores(batch) => write!(f, "scores {batch}"),
            Op::Miss(table) => write!(f, "miss @{}", table.0),
            Op::Load { table, column, .. } => write!(f, "load @{}.{column}{args}", table.0),
            Op::Store { column, .. } => write!(f, "store {column}{args}"),
            Op::If { condition, then, otherwise } => {
                write!(f, "if {} ", self.var(*condition))?;
                self.block(f, then, depth)?;
                f.write_str(" else ")?;
                self.block(f, otherwise, depth)
            }
            Op::Try(block) => {
                f.write_str("try ")?;
                self.block(f, block, depth)
            }
            Op::For(repeat) => {
                let source = match &repeat.source {
                    Turns::Range { start, end } => format!("range{}", self.args(&[*start, *end])),
                    Turns::Rows(probe) => format!("rows {}", self.probe(probe)),
                    Turns::RowsOrMiss(probe) => format!("rows_or_miss {}", self.probe(probe)),
                };
                write!(f, "for {} in {source} ", self.defs(&repeat.items))?;
                if !repeat.state.is_empty() {
                    write!(f, "state {} = {} ", self.defs(&repeat.state), self.args(&repeat.init))?;
                }
                f.write_str(if repeat.stops { "stops " } else { "" })?;
                self.block(f, &repeat.body, depth)
            }
        }
    }
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The word for a variant with no fields.
pub(super) fn word(variant: impl fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

/// With its arguments' types, this tells a kernel from every other.
pub(super) fn name(kernel: &Kernel) -> String {
    let signature = kernel.signature();
    let any_list = signature.params.contains(&None).then(|| "_".to_owned());
    let generics: Vec<_> = signature.generics.iter().map(Ty::to_string).chain(any_list).collect();
    match generics[..] {
        [] => kernel.name(),
        _ => format!("{}<{}>", kernel.name(), generics.join(", ")),
    }
}

fn list<T>(items: &[T], print: impl Fn(&T) -> String) -> String {
    items.iter().map(print).collect::<Vec<_>>().join(", ")
}

fn quoted(text: &str) -> String {
    Json::from(text).to_string()
}

fn at(site: &Site) -> String {
    format!("at {} {}", quoted(&site.column), quoted(&site.operation))
}

fn column(Column { name, ty, nullable }: &Column) -> String {
    format!("{}: {}{}", quoted(name), sql_type(ty), if *nullable { "?" } else { "" })
}

pub(super) fn sql_type(ty: &Type) -> String {
    match ty {
        Type::Null => "NULL".into(),
        Type::TimestampTz => "TIMESTAMPTZ".into(),
        Type::Enum(labels) => format!("enum<{}>", list(labels, |label| quoted(label))),
        Type::List(element) => format!("list<{}>", sql_type(element)),
        Type::Map(entry) => format!("map<{}>", sql_type(entry)),
        Type::Array(element, size) => format!("array<{}, {size}>", sql_type(element)),
        Type::Struct(fields) => {
            let field = |(name, ty): &(String, Type)| format!("{}: {}", quoted(name), sql_type(ty));
            format!("struct<{}>", list(fields, field))
        }
        Type::Other(name) => format!("other<{}>", quoted(name)),
        simple => simple.to_string(),
    }
}

fn value(item: &Value) -> String {
    match item {
        Value::Null => "null".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(int) => int.to_string(),
        Value::Huge(int) => format!("{int}u128"),
        Value::Float(float) if float.is_nan() => format!("nan{:x}f32", float.to_bits()),
        Value::Double(float) if float.is_nan() => format!("nan{:x}f64", float.to_bits()),
        Value::Float(float) => format!("{float:?}f32"),
        Value::Double(float) => format!("{float:?}f64"),
        Value::Text(text) => quoted(text),
        Value::Blob(bytes) => format!("bytes({})", list(bytes, u8::to_string)),
        Value::Interval(span) => {
            format!("interval({}, {}, {})", span.months, span.days, span.micros)
        }
        Value::List(items) => format!("[{}]", list(items, value)),
        Value::Struct(items) => format!("{{{}}}", list(items, value)),
    }
}
