//! Settles a program's names and layouts, and writes its items in order.

use std::collections::BTreeSet;

use specgen_ir::error::Result;
use specgen_ir::interp::Example;
use specgen_ir::options::{Options, Shape};
use specgen_ir::weights::Kind;
use specgen_ir::{self as ir, Home, Inst, Kernel, LookAhead, Op, Passes, Program, Var, Verified};
use specgen_pack::layout::{Arranged, Index};
use specgen_pack::models::Laid;
use specgen_runtime::__v1::INTERFACE;

use super::context::{Context, Passing};
use super::docs::About;
use super::lookup::Lookup;
use super::names::Scope;
use super::rows::{self, Declaration, Derives};
use super::types::{RowStruct, Types};
use super::writer::Writer;
use super::{api, data, group, host, lists, loaded, model, stream, table, test};

/// The private module.
const MODULE: &str = "specgen_generated";

/// Names that generated code uses as the start of a path, so that no table may have them.
const RESERVED: &str = "arrow call feature nested order owned table model work tests core std serde bool str \
    usize f32 f64 i8 i16 i32 i64 i128 u8 u16 u32 u64 u128";

/// The lints that a query or its data can set off: an unread column, a value near pi, `x = x`.
const ALLOWED: &str = "#[allow(unused, unused_comparisons, non_snake_case, non_upper_case_globals)]
#[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]";

/// Generated code.
pub struct Emitted {
    /// Items alone, so that it can be included anywhere.
    pub source: String,
    /// The features of the runtime that it needs.
    pub features: Vec<&'static str>,
    /// `RowIn`, `RowOut`, and the structs of their STRUCT columns.
    pub structs: Vec<RowStruct>,
    /// Whether a request is several rows.
    pub has_group: bool,
    /// Whether its functions take a `State`.
    pub has_stream: bool,
    /// Its shape, if a host does best to take its requests from columns one at a time.
    pub direct: Option<Shape>,
}

/// What to emit.
pub struct Job<'a> {
    pub program: &'a Verified,
    pub shape: Shape,
    pub options: &'a Options,
    pub about: Option<&'a About<'a>>,
    pub examples: &'a [Example],
}

impl<'a> Job<'a> {
    /// A program that came from no query.
    pub fn bare(program: &'a Verified, shape: Shape, options: &'a Options) -> Self {
        Self { program, shape, options, about: None, examples: &[] }
    }

    pub fn emit(&self) -> Result<Emitted> {
        let program: &Program = self.program;
        let (has_group, has_stream) = (!program.group.is_empty(), program.stream.is_some());
        let derives = Derives::parse(&self.options.derive)?;
        let types = Types::new(program);
        let contract = self.about.and_then(|about| about.contract);
        let is_embedded = |table: &&ir::Table| table.home == Home::Code;
        let arranged =
            |table| Some(table).filter(is_embedded).map(|it| Arranged::new(it, self.options));
        let layouts: Vec<Option<Arranged>> = program.tables.iter().map(arranged).collect();
        let families = Kernel::all().map(|kernel| kernel.path[0]);
        let reserved = RESERVED.split(' ').chain(families).chain(contract.map(|_| "pack"));
        let reserved = reserved.chain(has_group.then_some("group"));
        let mut scope = Scope::reserving(reserved.chain(derives.roots()));
        let prefetches = ir::prefetches(self.program, |table| {
            let layout = layouts[table.0 as usize].as_ref();
            contract.is_none()
                && !has_group
                && !has_stream
                && layout.is_some_and(|it| it.is_worth_prefetching(self.options.force))
        })?;
        let mut prefetched = vec![false; layouts.len()];
        for inst in prefetches.iter().flat_map(|block| &block.insts) {
            if let Op::Prefetch(probe) = &inst.op {
                prefetched[probe.table.0 as usize] = true;
            }
        }
        let gated = gated_tables(program);
        let tables = program.tables.iter().enumerate().map(|(at, table)| -> Box<dyn Lookup> {
            let name = scope.local(&table.name, "");
            let Some(layout) = &layouts[at] else {
                return Box::new(loaded::Module::new(name, table, &types, gated[at]));
            };
            let mut module = table::Module::new(name, table, layout, &types, gated[at]);
            module.is_prefetched = prefetched[at];
            Box::new(module)
        });
        let tables = tables.collect();
        let kinds = program.models.iter().map(|model| &model.kind);
        let laid: Vec<Laid> = kinds.clone().filter(|_| contract.is_none()).map(Laid::new).collect();
        let has_batches: Vec<bool> = match contract {
            Some(_) => kinds
                .map(|kind| matches!(kind, Kind::Forest(_) | Kind::Network(_) | Kind::Symmetric(_)))
                .collect(),
            None => laid.iter().map(|laid| laid.has_batches).collect(),
        };
        let (passes, loops) = match has_group {
            _ if has_stream => (None, Vec::new()),
            true => (None, LookAhead::all(self.program, &has_batches)?),
            false => (Passes::of(self.program, &has_batches)?.filter(allows_as_much), Vec::new()),
        };
        let data = contract.map(|_| Passing::of_pack()).unwrap_or_default();
        let cx = Context {
            program,
            shape: self.shape,
            options: self.options,
            about: self.about,
            types: &types,
            row_in: RowStruct::of("RowIn", &program.inputs),
            row_out: RowStruct::of("RowOut", &program.outputs),
            tables,
            uses_phf: layouts.iter().flatten().any(|it| matches!(it.index, Index::Phf(_))),
            contract,
            data: if has_stream { data.and_state() } else { data },
            prefetches,
            models: program.models.iter().map(|model| scope.local(&model.name, "_model")).collect(),
            passes,
            loops,
            laid,
            lists: lists::Lists::default(),
            derives,
        };

        let features = cx.features();
        let mut source = Writer::default();
        source.line("// @generated by specgen. Edit the query, not this file.");
        source.gap();
        source.line(&format!("::specgen_runtime::emitted_for! {{ {INTERFACE:?};"));
        for feature in &features {
            source.line(&format!("::specgen_runtime::__v1::feature::{feature}! {{"));
        }
        cx.write(self.examples, &mut source)?;
        features.iter().for_each(|_| source.line("}"));
        source.line("}");
        let (nested, direct) = (types.structs.values().take(types.exported).cloned(), cx.direct());
        let structs = [cx.row_in, cx.row_out].into_iter().chain(nested).collect();
        Ok(Emitted { source: source.finish(), features, structs, has_group, has_stream, direct })
    }
}

impl Context<'_> {
    fn write(&self, examples: &[Example], source: &mut Writer) -> Result<()> {
        let nested = self.types.structs.values().take(self.types.exported);
        let structs = [&self.row_in, &self.row_out].into_iter().chain(nested);
        let structs = structs.flat_map(|row| [row.name.clone(), format!("Owned{}", row.name)]);
        let data = if self.contract.is_some() { "Data" } else { "FINGERPRINT" };
        let others = ["COLUMNS", data, "run", "run_each", "run_one"].map(String::from);
        let others = others.into_iter().chain(self.options.arrow.then(|| "run_arrow".to_owned()));
        let others = others.chain(
            self.program.stream.iter().flat_map(|_| ["State", "peek_one"].map(String::from)),
        );
        source.line("#[allow(unused_imports)]");
        source.nested(&format!("pub use {MODULE}::{{"), "};", |source| {
            source.wrapped(structs.chain(others).collect::<BTreeSet<_>>().into_iter());
        });
        source.gap();
        source.line(&format!("#[rustfmt::skip]\n{ALLOWED}"));
        source.nested(&format!("mod {MODULE} {{"), "}", |source| {
            source.line(
                "use ::specgen_runtime::__v1::{call::select, order::SqlOrd, owned::Owned, *};",
            );
            self.derives.imports().for_each(|name| source.line(&format!("use super::{name};")));
            self.write_rows(source)?;
            group::write_keys(self, source)?;
            api::constants(self, source)?;
            self.contract.map(|contract| data::write(self, contract, source)).transpose()?;
            if let Some(kept) = &self.program.stream {
                stream::state(kept, source)?;
                stream::functions(self, source)
            } else if self.has_group() {
                group::functions(self, source)
            } else {
                api::functions(self, source)
            }?;
            host::run_arrow(self, source)?;
            self.tables.iter().try_for_each(|table| table.write(source))?;
            model::write(self, source)?;
            self.lists.write(self.types, source);
            test::write(self, examples, source)
        })
    }

    fn write_rows(&self, source: &mut Writer) -> Result<()> {
        let (types, derives) = (self.types, &self.derives);
        let (declared, columns) = (&self.row_out, &self.program.outputs[..]);
        let row_out = Declaration { types, derives, declared, columns, inferred: &[] };
        let inferred = self.about.map_or(&[][..], |about| about.inferred);
        Declaration { declared: &self.row_in, columns: &self.program.inputs, inferred, ..row_out }
            .row(if self.has_group() { "A row of a request." } else { "A request." }, source)?;
        row_out.row("A row of the result.", source)?;
        types.structs.iter().enumerate().try_for_each(|(at, (fields, declared))| {
            let columns = &rows::columns_of(fields);
            let declaration = Declaration { declared, columns, ..row_out };
            declaration.nested(at < types.exported, source)?;
            self.contract.map_or(Ok(()), |_| declaration.unpacked(source))
        })
    }

    /// Whether the program calls a kernel of this module of the runtime.
    fn calls(&self, module: &[&str]) -> bool {
        self.program.body.has(|op| calls(op, module))
    }

    fn features(&self) -> Vec<&'static str> {
        let mut columns = self.program.inputs.iter().chain(&self.program.outputs);
        let has_our_types = columns.any(|column| rows::needs_serde_feature(&column.ty));
        let features = [
            ("arrow", self.options.arrow),
            ("digest", self.calls(&["hash", "digest"])),
            ("phf", self.uses_phf),
            ("serde", has_our_types && self.derives.has_serde()),
            ("series", self.calls(&["series"])),
            ("unicode", self.calls(&["text", "unicode"])),
        ];
        features.into_iter().filter_map(|(name, is_needed)| is_needed.then_some(name)).collect()
    }
}

fn calls(op: &Op, module: &[&str]) -> bool {
    matches!(op, Op::Call { kernel, .. } if kernel.path.starts_with(module))
}

/// Whether the first pass gains all the steps that the query does, so that it cannot trap alone.
fn allows_as_much(passes: &Passes) -> bool {
    let [features, rest] = [&passes.features, &passes.rest].map(|body| {
        let mut count = 0;
        let allows = |inst: &&Inst| calls(&inst.op, &["work", "allow"]);
        body.walk(&mut |block| count += block.insts.iter().filter(allows).count());
        count
    });
    features == rest
}

/// For each table, whether some probe of it can be disabled.
fn gated_tables(program: &Program) -> Vec<bool> {
    let mut gated = vec![false; program.tables.len()];
    let is_true =
        |var: Var| program[var].constant.as_ref().and_then(|flag| flag.as_bool()) == Some(true);
    program.body.walk(&mut |block| {
        for probe in block.insts.iter().filter_map(|inst| inst.op.probe()) {
            gated[probe.table.0 as usize] |= !is_true(probe.enabled);
        }
    });
    gated
}
