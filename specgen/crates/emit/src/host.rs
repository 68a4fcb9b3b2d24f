//! Describes a query's columns to the runtime's hosts, and writes `run_arrow` on top of that.

use std::collections::HashSet;

use quote::quote;
use specgen_ir::Program;
use specgen_ir::error::Result;
use specgen_ir::options::{Options, Shape, Storage};
use specgen_ir::types::{Column, Type};

use super::context::Context;
use super::docs::doc;
use super::literal;
use super::rows::columns_of;
use super::types::{RowStruct, Types};
use super::writer::Writer;

/// The rows as a host sees them.
#[derive(Clone, Debug)]
pub struct Description {
    pub row_in: Record,
    pub row_out: Record,
    /// The structs of their STRUCT columns.
    pub nested: Vec<Record>,
    /// The names of the inputs that the rows of one request share.
    pub group: Vec<String>,
    /// The inputs that a request which goes by names need not have. They were not declared, but
    /// came from a file that has others too, such as a label.
    pub unread: Vec<String>,
    /// Whether the query takes a `State`.
    pub has_stream: bool,
    /// With one, the runtime's `Stream::ORDER` and `Stream::PARTITION`, if the host shows them.
    pub order: Vec<(String, bool, bool)>,
    pub partition: Vec<String>,
    /// Whether the query takes a `Data`.
    pub has_pack: bool,
    /// Whether requests mean what they do in a pandas frame.
    pub is_pandas: bool,
    /// The inputs whose durations are split as the training rows' were, each with the name of a
    /// variant of the runtime's `Split`.
    pub splits: Vec<(String, &'static str)>,
}

/// A generated struct.
#[derive(Clone, Debug)]
pub struct Record {
    /// Its type, with the lifetime `'a` if it has one.
    pub ty: String,
    /// The fields that a host fills or reads.
    pub fields: Vec<(String, Column)>,
}

impl Record {
    fn new(declared: &RowStruct, columns: &[Column]) -> Self {
        let fields = declared.fields.iter().cloned().zip(columns.iter().cloned());
        Self { ty: declared.with("'a"), fields: fields.collect() }
    }

    fn numbered(&self) -> impl Iterator<Item = String> {
        self.fields.iter().enumerate().map(|(at, (name, _))| format!("{at}: {name}"))
    }
}

impl Description {
    pub fn new(program: &Program, options: &Options) -> Self {
        let types = Types::new(program);
        let nested = types.structs.iter().take(types.exported);
        let row = |name, columns| Record::new(&RowStruct::of(name, columns), columns);
        let mut is_needed = vec![options.input.is_some(); program.inputs.len()];
        program.inputs_needed().into_iter().for_each(|at| is_needed[at] = true);
        let unread = program.inputs.iter().zip(is_needed).filter(|(_, is_needed)| !is_needed);
        Self {
            unread: unread.map(|(input, _)| input.name.clone()).collect(),
            row_in: row("RowIn", &program.inputs),
            row_out: row("RowOut", &program.outputs),
            nested: nested.map(|(fields, row)| Record::new(row, &columns_of(fields))).collect(),
            group: program.group.iter().map(|&at| program.inputs[at].name.clone()).collect(),
            has_stream: program.stream.is_some(),
            order: Vec::new(),
            partition: Vec::new(),
            has_pack: options.data == Storage::Pack,
            is_pandas: false,
            splits: Vec::new(),
        }
    }

    /// For a host that goes by names, and never sees the inputs that are not read.
    pub fn by_name(program: &Program, options: &Options) -> Self {
        let mut description = Self::new(program, options);
        let unread: HashSet<String> = description.unread.drain(..).collect();
        description.row_in.fields.retain(|(_, input)| !unread.contains(&input.name));
        description
    }

    /// The items of a module that sees the generated ones: the type `Hosted`, and a call of each
    /// of the macros in `records` for each struct.
    pub fn to_source(&self, records: &[&str]) -> String {
        let mut source = Writer::default();
        let (row_in, row_out) = (&self.row_in.ty, &self.row_out.ty);
        let (data, passed) = if self.has_pack { ("Data", "data, ") } else { ("()", "") };
        let kind = if self.has_stream { "Stream" } else { "Query" };
        let names = format!("{{Arena, Trap, host::{{Column, {kind}, Type}}}}");
        source.line(&format!("use ::specgen_runtime::__v1::{names};"));
        source.line("pub struct Hosted;");
        source.nested(&format!("impl {kind} for Hosted {{"), "}", |source| {
            source.line(&format!("type Data = {data};"));
            source.line(&format!("type In<'a> = {row_in};\ntype Out<'a> = {row_out};"));
            for (name, record) in [("INPUTS", &self.row_in), ("OUTPUTS", &self.row_out)] {
                source.nested(&format!("const {name}: &'static [Column] = &["), "];", |source| {
                    for (_, it) in &record.fields {
                        let reading = (name == "INPUTS").then(|| self.reading(it));
                        let is_unread = reading.is_some() && self.unread.contains(&it.name);
                        let unread = if is_unread { ".unread()" } else { "" };
                        source.line(&format!("{}{unread},", column(it, reading.as_deref())));
                    }
                });
            }
            source.line(&if self.has_stream {
                self.stream_items(passed)
            } else {
                functions(passed)
            });
            if !self.group.is_empty() {
                source.line(&group_items(&self.group, passed));
            }
        });
        for path in records {
            for record in [&self.row_in, &self.row_out].into_iter().chain(&self.nested) {
                source.nested(&format!("{path}!(<'a> {} {{", record.ty), "});", |source| {
                    source.wrapped(record.numbered());
                });
            }
        }
        source.finish()
    }

    /// What a host's macro takes for a loop over columns, if the outputs hold no other values:
    /// the call that gives one request's row, and the fields. `shape` is [`Emitted::direct`].
    ///
    /// [`Emitted::direct`]: super::Emitted::direct
    pub fn direct(&self, shape: Option<Shape>) -> Option<String> {
        let is_flat = self.row_out.fields.iter().all(|(_, it)| !it.ty.is_nested());
        let wrapped = if shape.filter(|_| is_flat)? == Shape::Map { ".map(Some)" } else { "" };
        let data = if self.has_pack { "data, " } else { "" };
        let mut source = Writer::default();
        source.line(&format!("|data, row, arena| run_one({data}row, arena){wrapped},"));
        for record in [&self.row_in, &self.row_out] {
            source.nested("{", "}", |source| source.wrapped(record.numbered()));
        }
        Some(source.finish())
    }

    /// The items of [`Self::to_source`] with those that Arrow needs, and `records` for other hosts.
    pub fn to_source_with_arrow(&self, records: &[&str], direct: Option<Shape>) -> String {
        const ARROW: &str = "::specgen_runtime::__v1::arrow";
        let mut source = Writer::default();
        source.line(&self.to_source(&[&[&*format!("{ARROW}::record")], records].concat()));
        match self.direct(direct) {
            _ if self.has_stream => {}
            Some(direct) => {
                source.nested(&format!("{ARROW}::tabular!(Hosted:"), ");", |it| it.line(&direct));
            }
            None => source.line(&format!("{ARROW}::tabular!(Hosted);")),
        }
        source.finish()
    }

    /// `run_one` is not inlined, so that the query is compiled once for it.
    fn stream_items(&self, passed: &str) -> String {
        let key = |(name, is_descending, nulls_first): &(String, bool, bool)| {
            format!("({}, {is_descending}, {nulls_first})", literal::text(name))
        };
        let order = Vec::from_iter(self.order.iter().map(key)).join(", ");
        let function = |name: &str, state: &str| {
            format!(
                "\
#[inline(never)]
fn {name}<'a>(
    data: &'a Self::Data,
    state: {state},
    row: &Self::In<'a>,
    arena: &'a mut Arena,
) -> Result<::specgen_runtime::__v1::host::Rows<'a, Self::Out<'a>>, Trap> {{
    {name}({passed}state, row, arena).map(Into::into)
}}"
            )
        };
        format!(
            "\
type State = State;
const ORDER: &'static [(&'static str, bool, bool)] = &[{order}];
const PARTITION: &'static [&'static str] = &[{}];
{}
{}
fn shorten<'s, 'a: 's>(row: &'s Self::In<'a>) -> &'s Self::In<'s> {{
    row
}}",
            texts(&self.partition),
            function("run_one", "&mut State"),
            function("peek_one", "&State"),
        )
    }

    /// The call that says how an input is read, unless that is the plain way.
    fn reading(&self, input: &Column) -> String {
        const HOST: &str = "::specgen_runtime::__v1::host";
        let split = match self.splits.iter().find(|it| it.0.eq_ignore_ascii_case(&input.name)) {
            Some((_, split)) => format!("Some({HOST}::Split::{split})"),
            None if self.is_pandas => "None".to_owned(),
            None => return String::new(),
        };
        format!(".read_as({HOST}::Reading {{ is_pandas: {}, split: {split} }})", self.is_pandas)
    }
}

/// `run` is not inlined, so that the query is compiled once.
fn functions(passed: &str) -> String {
    format!(
        "\
#[inline(never)]
fn run<'a>(
    data: &'a Self::Data,
    rows: &[Self::In<'a>],
    arena: &'a mut Arena,
) -> Result<&'a [Self::Out<'a>], Trap> {{
    run({passed}rows, arena)
}}
fn shorten<'s, 'a: 's>(rows: &'s [Self::In<'a>]) -> &'s [Self::In<'s>] {{
    rows
}}"
    )
}

fn texts(names: &[String]) -> String {
    Vec::from_iter(names.iter().map(|name| literal::text(name))).join(", ")
}

fn group_items(columns: &[String], passed: &str) -> String {
    let names = texts(columns);
    format!(
        "\
const GROUP: &'static [&'static str] = &[{names}];
fn run_one<'a>(
    data: &'a Self::Data,
    rows: &[Self::In<'a>],
    arena: &'a mut Arena,
) -> Result<&'a [Self::Out<'a>], Trap> {{
    run_one({passed}rows, arena)
}}
fn requests<'r, 'a>(
    rows: &'r [Self::In<'a>],
    arena: &'r Arena,
) -> ::specgen_runtime::__v1::host::Found<'r, Self::In<'a>> {{
    ::specgen_runtime::__v1::group::Requests::find(rows, arena, arena.limit()).map(Some)
}}"
    )
}

/// Only an input has a `reading`.
fn column(Column { name, ty, nullable }: &Column, reading: Option<&str>) -> String {
    let [name, sql] = [name, &ty.to_string()].map(|text| literal::text(text));
    let ty = describe(ty, reading);
    format!("Column::new({name}, {sql}, {ty}, {nullable}){}", reading.unwrap_or_default())
}

/// The columns of a map's entry, as a host sees them.
pub fn entry_columns(entry: &Type) -> [Column; 2] {
    let Type::Struct(fields) = entry else { unreachable!("{entry} is no entry") };
    [0, 1].map(|at| Column {
        name: fields[at].0.clone(),
        ty: fields[at].1.clone(),
        nullable: at == 1,
    })
}

fn describe(ty: &Type, reading: Option<&str>) -> String {
    let variant = match ty {
        Type::Null => "I32".to_owned(),
        Type::Int(int) => format!("{int:?}"),
        Type::Decimal { width, scale } => format!("Decimal({width}, {scale})"),
        Type::Timestamp(unit) => format!("Timestamp({})", unit.digits()),
        Type::Enum(labels) => {
            let mut labels = labels.to_vec();
            if reading.is_some() {
                labels.sort();
            }
            format!("Enum(&{labels:?})")
        }
        Type::List(element) => format!("List(&{})", describe(element, reading)),
        Type::Json => "Varchar".to_owned(),
        Type::Map(entry) => {
            let columns = entry_columns(entry).map(|it| column(&it, reading));
            format!("Map(&Type::Tuple(&[{}]))", columns.join(", "))
        }
        Type::Array(element, size) => format!("Array(&{}, {size})", describe(element, reading)),
        Type::Struct(fields) => {
            let columns: Vec<String> =
                columns_of(fields).iter().map(|it| column(it, reading)).collect();
            let is_tuple = fields.iter().all(|(name, _)| name.is_empty());
            format!("{}(&[{}])", if is_tuple { "Tuple" } else { "Struct" }, columns.join(", "))
        }
        Type::Other(name) => unreachable!("{name} is refused on the request path"),
        same_name => format!("{same_name:?}"),
    };
    format!("Type::{variant}")
}

pub(super) fn run_arrow(cx: &Context<'_>, source: &mut Writer) -> Result<()> {
    if !cx.options.arrow {
        return Ok(());
    }
    let description = Description::by_name(cx.program, cx.options);
    let (parameter, data) = match description.has_pack {
        true => (quote!(data: &Data,), quote!(data)),
        false => (quote!(), quote!(&())),
    };
    let (state, recorded, call) = match description.has_stream {
        true => (
            quote!(state: &mut State,),
            doc(
                "The events before it stay recorded, and the error has their count and their answers.",
            ),
            quote!(run_events::<arrow::Hosted>(#data, state, batch, arena)),
        ),
        false => (quote!(), quote!(), quote!(run::<arrow::Hosted>(#data, batch, arena))),
    };
    source.item(quote! {
        /// Gives what [`run`] does, from and to Arrow. Columns are matched by name.
        ///
        /// # Errors
        ///
        /// A missing column, a type or a value that does not convert, or a trap.
        #recorded
        pub fn run_arrow(
            #parameter
            #state
            batch: &::specgen_runtime::arrow::RecordBatch,
            arena: &mut Arena,
        ) -> Result<::specgen_runtime::arrow::RecordBatch, ::specgen_runtime::arrow::Error> {
            ::specgen_runtime::__v1::arrow::#call
        }
    })?;
    source.gap();
    source.nested("mod arrow {", "}", |source| {
        source.line("use super::*;");
        source.line(&description.to_source_with_arrow(&[], cx.direct()));
    });
    Ok(())
}
