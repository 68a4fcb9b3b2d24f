//! The rows of a table: readable source, or bytes behind a typed view.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::Ty;
use specgen_ir::error::Result;
use specgen_ir::value::Value;
use specgen_pack::layout::{Cell, Field, Packed, Pool, Role, Span, Store, width_of};

use super::literal;
use super::names::{field_names, shouting};
use super::types::Types;
use super::writer::{Writer, tokens};

/// Longer arrays of numbers are written as bytes, which rustc is quicker to read.
const MOST_LISTED: usize = 1 << 14;

/// A store with its names in the table's module.
pub struct Named<'a> {
    pub store: &'a Store<'a>,
    /// The struct. In lower case it is the function that gives one by its position.
    name: &'static str,
    fields: Vec<String>,
}

impl<'a> Named<'a> {
    pub fn new(name: &'static str, store: &'a Store<'a>) -> Self {
        Self { store, name, fields: field_names(store.fields.iter().map(|field| &*field.name)) }
    }

    pub fn getter(&self) -> TokenStream {
        tokens(&self.name.to_lowercase())
    }

    /// The type that the getter gives, inside the table's module or by way of it.
    pub fn handle(&self, module: Option<&str>) -> TokenStream {
        let name = tokens(&module.into_iter().chain([self.name]).collect::<Vec<_>>().join("::"));
        if self.store.packed.is_some() { name } else { quote!(&'static #name) }
    }

    /// Reads a field of `row`, as an `Opt` if it is nullable.
    pub fn read(&self, row: &TokenStream, role: Role) -> TokenStream {
        let field = tokens(&self.fields[self.store.position(role).expect("the layout stores it")]);
        if self.store.packed.is_some() { quote!(#row.#field()) } else { quote!(#row.#field) }
    }

    /// All the rows, as a slice.
    pub fn slice(&self) -> TokenStream {
        let statics = tokens(&self.statics());
        match self.store.packed.as_ref().map(|packed| number(packed.width)) {
            Some(width) => quote!(#statics.0.as_chunks::<#width>().0),
            None => quote!(&#statics),
        }
    }

    fn statics(&self) -> String {
        format!("{}S", self.name.to_uppercase())
    }

    pub fn write(&self, types: &Types, source: &mut Writer) -> Result<()> {
        let field_types =
            self.store.fields.iter().map(|field| match types.bare(&field.ty, "'static") {
                ty if field.nullable => tokens(&format!("Opt<{ty}>")),
                ty => tokens(&ty),
            });
        let names = self.fields.iter().map(|name| tokens(name));
        let (name, statics) = (tokens(self.name), tokens(&self.statics()));
        let (getter, handle) = (self.getter(), self.handle(None));
        let Some(packed) = &self.store.packed else {
            return source.item(quote! {
                #[derive(Clone, Copy)]
                pub struct #name { #(pub #names: #field_types,)* }
                #[inline(always)]
                pub fn #getter(at: usize) -> #handle { table::row(&#statics, at) }
            });
        };
        let width = number(packed.width);
        let reads = (0..self.fields.len()).map(|at| self.decode(types, packed, at));
        source.item(quote! {
            #[derive(Clone, Copy)]
            pub struct #name(&'static [u8; #width]);
            impl #name {
                #(#[inline(always)] pub fn #names(self) -> #field_types { #reads })*
            }
            #[inline(always)]
            pub fn #getter(at: usize) -> #handle { #name(table::packed(&#statics.0, at)) }
        })
    }

    fn pool_name(&self, field: usize) -> String {
        shouting(&self.fields[field], &format!("OF_{}", self.statics()))
    }

    fn decode(&self, types: &Types, packed: &Packed, at: usize) -> TokenStream {
        let (field, (cell, flag)) = (&self.store.fields[at], &packed.cells[at]);
        let (ty, pool) = (tokens(&types.bare(&field.ty, "'static")), tokens(&self.pool_name(at)));
        let uint = |&Span { start, width }: &Span| {
            let (start, width) = (number(start), number(width));
            quote!(table::uint(self.0, #start, #width))
        };
        let value = match cell {
            Cell::Number { span, base } => match (&field.ty, uint(span), number(*base)) {
                (Ty::Bool, bits, _) => quote!(#bits != 0),
                (Ty::F32, bits, _) => quote!(f32::from_bits(#bits as u32)),
                (Ty::F64, bits, _) => quote!(f64::from_bits(#bits)),
                (_, bits, _) if *base == 0 => quote!(#bits as #ty),
                (_, bits, base) => quote!((#bits as #ty).wrapping_add(#base)),
            },
            Cell::Wide(start) => match (&field.ty, number(*start)) {
                (Ty::Interval, start) => quote!(table::interval(self.0, #start)),
                (_, start) => quote!(table::huge(self.0, #start) as #ty),
            },
            Cell::Pooled { start, len, .. } => match (&field.ty, uint(start), uint(len)) {
                (Ty::Str, start, len) => quote!(table::text(#pool, #start, #len)),
                (Ty::Bytes, start, len) => quote!(table::values(&#pool.0, #start, #len)),
                (_, start, len) => quote!(table::list(#pool.numbers(), #start, #len)),
            },
            Cell::Listed { index, .. } => {
                let index = uint(index);
                quote!(*table::row(&#pool, #index as usize))
            }
        };
        match flag.map(number) {
            Some(bit) => quote!(Opt::from_parts(table::bit(self.0, #bit), #value)),
            None => value,
        }
    }

    /// Writes the statics.
    pub fn write_data(&self, types: &Types, source: &mut Writer) {
        let Some(packed) = &self.store.packed else { return self.write_rows(types, source) };
        source.bytes(&self.statics(), &packed.bytes);
        for (at, (cell, _)) in packed.cells.iter().enumerate() {
            let (name, ty) = (self.pool_name(at), &self.store.fields[at].ty);
            match cell {
                Cell::Number { .. } | Cell::Wide(_) => {}
                Cell::Pooled { pool: Pool::Text(text), .. } => source.text(&name, text),
                Cell::Pooled { pool: Pool::Bytes(bytes), .. } => source.bytes(&name, bytes),
                Cell::Listed { values, .. } => {
                    let values = values.iter().map(|value| types.bare_value(ty, value));
                    array(source, &name, &types.bare(ty, "'static"), values);
                }
            }
        }
    }

    /// Rows go by key, one to a line. What an added key changes all over has one line in all: the
    /// rows' places, or the runs, which hold only positions.
    fn write_rows(&self, types: &Types, source: &mut Writer) {
        let Store { fields, picks, labels, .. } = self.store;
        let literal = |pick: Option<u32>| {
            let cells = self.fields.iter().zip(fields).map(|(name, field)| {
                let value = pick.map_or(&field.miss, |pick| &field.values[pick as usize]);
                format!(" {name}: {}", cell(types, field, value))
            });
            format!("{} {{{} }}", self.name, cells.collect::<Vec<_>>().join(","))
        };
        let head = format!("static {}: [{}; {}] =", self.statics(), self.name, picks.len() + 1);
        source.gap();
        if self.store.position(Role::Start).is_some() {
            let runs = picks.iter().copied().map(Some).chain([None]).map(literal);
            return source.line(&format!("{head} [{}];", Vec::from_iter(runs).join(", ")));
        }
        let listed = self.store.by_key();
        let (open, close) = if listed.is_sorted() {
            (format!("{head} ["), "];".to_owned())
        } else {
            let mut order = vec![0; listed.len()];
            listed.iter().enumerate().for_each(|(line, &position)| order[position] = line);
            (format!("{head} table::placed(&["), format!("], &{order:?});"))
        };
        source.nested(&open, &close, |source| {
            for pick in listed.iter().map(|&position| picks[position]) {
                let comment =
                    (!labels.is_empty()).then(|| format!(" // {}", label(types, labels, pick)));
                source.line(&format!("{},{}", literal(Some(pick)), comment.unwrap_or_default()));
            }
            source.line(&format!("{}, // no match", literal(None)));
        });
    }
}

fn cell(types: &Types, field: &Field<'_>, value: &Value) -> String {
    match (field.role, value) {
        (Role::Word(_), Value::Int(word)) => format!("{word:#x}"),
        _ if field.nullable => literal::nullable(value, || types.bare_value(&field.ty, value)),
        _ => types.bare_value(&field.ty, value),
    }
}

/// The key of a row, which is also its pattern where its types have patterns.
pub fn label(types: &Types, keys: &[Field<'_>], pick: u32) -> String {
    let parts = keys.iter().map(|key| types.bare_value(&key.ty, &key.values[pick as usize]));
    literal::tuple(&parts.collect::<Vec<_>>())
}

/// An integer with no suffix.
pub fn number(value: impl TryInto<i128>) -> TokenStream {
    tokens(&literal::scalar(&Value::Int(value.try_into().unwrap_or_default())))
}

fn array(source: &mut Writer, name: &str, ty: &str, values: impl ExactSizeIterator<Item = String>) {
    source.gap();
    let open = format!("static {name}: [{ty}; {}] = [", values.len());
    source.nested(&open, "];", |source| source.wrapped(values));
}

/// A static array of positions or pilots.
pub struct Numbers<'a> {
    pub name: &'static str,
    pub values: &'a [u32],
    /// The bytes of each.
    pub width: usize,
}

impl<'a> Numbers<'a> {
    pub fn narrowest(name: &'static str, values: &'a [u32]) -> Self {
        Self { name, values, width: width_of(values) }
    }

    fn ty(&self) -> String {
        format!("u{}", 8 * self.width)
    }

    /// The numbers as a slice.
    pub fn slice(&self) -> TokenStream {
        let (name, ty) = (tokens(self.name), tokens(&self.ty()));
        if self.values.len() > MOST_LISTED {
            quote!(#name.numbers::<#ty>())
        } else {
            quote!(&#name)
        }
    }

    pub fn write(&self, source: &mut Writer) {
        if self.values.len() <= MOST_LISTED {
            // An added key may change them all, so they have one line.
            let Self { name, values, .. } = self;
            source.gap();
            return source.line(&format!(
                "static {name}: [{}; {}] = {values:?};",
                self.ty(),
                values.len()
            ));
        }
        let mut bytes = Vec::with_capacity(self.values.len() * self.width);
        self.values
            .iter()
            .for_each(|value| bytes.extend_from_slice(&value.to_le_bytes()[..self.width]));
        source.bytes(self.name, &bytes);
    }
}
