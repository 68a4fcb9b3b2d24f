//! The row structs, the structs of STRUCT columns, and their owned twins.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Column, Type};

use super::docs::{self, doc};
use super::types::{Fields, RowStruct, Types};
use super::writer::{Writer, tokens};

/// What every owned struct derives.
const ALWAYS: [&str; 4] = ["Clone", "Debug", "Default", "PartialEq"];
const IN_PRELUDE: [&str; 5] = ["Copy", "Eq", "Hash", "Ord", "PartialOrd"];

/// The `derive` option.
pub struct Derives(Vec<Vec<String>>);

impl Derives {
    pub fn parse(derives: &[String]) -> Result<Self> {
        let mut paths: Vec<Vec<String>> = Vec::new();
        for text in derives.iter().flat_map(|list| list.split(',')) {
            let path = syn::parse::Parser::parse_str(syn::Path::parse_mod_style, text);
            let path = path.map_err(|_| {
                Error::usage(format!("`derive` takes paths, and {text:?} is not one"))
                    .help("write, for example, `serde::Serialize`")
            })?;
            let path: Vec<String> =
                path.segments.iter().map(|part| part.ident.to_string()).collect();
            let is_new = |name: &String| {
                !ALWAYS.contains(&&**name) && paths.iter().all(|other| other.last() != Some(name))
            };
            if path.last().is_some_and(is_new) {
                paths.push(path);
            }
        }
        Ok(Self(paths))
    }

    /// The names that the paths start with.
    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|path| path[0].as_str())
    }

    /// Bare names, which mean what they do where the generated code stands.
    pub fn imports(&self) -> impl Iterator<Item = &str> {
        let bare = self.0.iter().filter(|path| path.len() == 1).map(|path| path[0].as_str());
        bare.filter(|name| !IN_PRELUDE.contains(name))
    }

    pub fn has_serde(&self) -> bool {
        let mut names = self.0.iter().filter_map(|path| path.last());
        names.any(|name| name == "Serialize" || name == "Deserialize")
    }
}

/// Whether serde needs the runtime's help with a type.
pub fn needs_serde_feature(ty: &Type) -> bool {
    use Type::{Date, Decimal, Interval, List, Time, Timestamp, Uuid};
    let is_ours = |ty: &Type| {
        matches!(ty, Decimal { .. } | Uuid | Date | Time | Timestamp(_) | Interval | List(_))
    };
    ty.stored().find(&is_ours).is_some()
}

/// A struct to declare.
pub struct Declaration<'a> {
    pub types: &'a Types,
    pub derives: &'a Derives,
    pub declared: &'a RowStruct,
    pub columns: &'a [Column],
    pub inferred: &'a [String],
}

impl Declaration<'_> {
    fn names(&self) -> Vec<TokenStream> {
        self.declared.fields.iter().map(|name| tokens(name)).collect()
    }

    fn docs(&self) -> impl Iterator<Item = TokenStream> {
        let text = |column: &Column| docs::column(column, self.inferred.contains(&column.name));
        self.columns.iter().map(move |column| doc(&text(column)))
    }

    fn field_types(&self, option: &str, of: impl Fn(&Type) -> String) -> Vec<TokenStream> {
        let ty = |column: &Column| match of(&column.ty) {
            ty if column.nullable => tokens(&format!("{option}<{ty}>")),
            ty => tokens(&ty),
        };
        self.columns.iter().map(ty).collect()
    }

    fn borrowed(&self, summary: &str) -> TokenStream {
        let (summary, docs, names) = (doc(summary), self.docs(), self.names());
        let name = tokens(&self.declared.with("'a"));
        let types = self.field_types("Opt", |ty| self.types.field(ty, "'a"));
        quote! {
            #summary
            #[repr(C)]
            #[derive(Clone, Copy, Debug, Default, PartialEq)]
            pub struct #name { #(#docs pub #names: #types,)* }
        }
    }

    fn owned(&self) -> TokenStream {
        let summary = doc(&format!("A [`{}`] that owns its text and lists.", self.declared.name));
        let (name, docs, names) = (self.owned_name(), self.docs(), self.names());
        let types = self.field_types("Option", |ty| self.types.owned(ty));
        let derives = self.derives.0.iter().map(|path| path.join("::"));
        let derives = ALWAYS.map(String::from).into_iter().chain(derives).map(|path| tokens(&path));
        // Of several columns with one name, serde can give it only to the first.
        let mut seen = std::collections::HashSet::new();
        let renames = self.columns.iter().zip(&self.declared.fields).map(|(column, field)| {
            let sql = &column.name;
            let differs = seen.insert(sql) && sql != field && !sql.is_empty();
            (differs && self.derives.has_serde()).then(|| quote!(#[serde(rename = #sql)]))
        });
        quote! {
            #summary
            #[derive(#(#derives),*)]
            pub struct #name { #(#docs #renames pub #names: #types,)* }
        }
    }

    fn owned_name(&self) -> TokenStream {
        tokens(&format!("Owned{}", self.declared.name))
    }

    /// The borrowed struct, from the owned one in `self`.
    fn view(&self) -> TokenStream {
        let (name, names) = (tokens(&self.declared.name), self.names());
        let values = self.columns.iter().zip(&names).map(|(column, name)| match column.nullable {
            true => quote!(owned::view(&self.#name)),
            false => quote!(Owned::view(&self.#name)),
        });
        quote!(#name { #(#names: #values),* })
    }

    /// The owned struct, from the borrowed one in `row`.
    fn own(&self) -> TokenStream {
        let names = self.names();
        let values = self.columns.iter().zip(&names).map(|(column, name)| match column.nullable {
            true => quote!(owned::own(row.#name)),
            false => quote!(Owned::own(row.#name)),
        });
        quote!(Self { #(#names: #values),* })
    }

    /// `RowIn` or `RowOut`, and its twin.
    pub fn row(&self, summary: &str, source: &mut Writer) -> Result<()> {
        let (borrowed, owned, view, own) =
            (self.borrowed(summary), self.owned(), self.view(), self.own());
        let (name, row) = (self.owned_name(), tokens(&self.declared.with("'_")));
        source.item(quote! {
            #borrowed
            #owned
            impl #name {
                /// The same row, borrowed.
                #[inline]
                pub fn as_row(&self) -> #row { #view }
            }
            impl From<#row> for #name {
                #[inline]
                fn from(row: #row) -> Self { #own }
            }
        })
    }

    /// What lets a pack hold the struct of a STRUCT type.
    pub fn unpacked(&self, source: &mut Writer) -> Result<()> {
        let (name, names) = (tokens(&self.declared.with("'a")), self.names());
        source.item(quote! {
            impl<'a> pack::Nested<'a> for #name {
                fn take(from: &mut pack::Reader<'a>) -> Result<Self, PackError> {
                    Ok(Self { #(#names: pack::Nested::take(from)?),* })
                }
            }
        })
    }

    /// The struct of a STRUCT type, with its twin if a row holds it.
    pub fn nested(&self, is_exported: bool, source: &mut Writer) -> Result<()> {
        let (borrowed, names) = (self.borrowed("A value of a `STRUCT` type."), self.names());
        let name = tokens(&self.declared.with("'_"));
        source.item(quote! {
            #borrowed
            impl Field for #name {
                const PLACEHOLDER: Self = Self { #(#names: Opt::NULL),* };
            }
            impl order::SqlOrd for #name {
                fn sql_cmp(&self, other: &Self) -> ::core::cmp::Ordering {
                    ::core::cmp::Ordering::Equal
                        #(.then_with(|| self.#names.sql_cmp(&other.#names)))*
                }
            }
        })?;
        if !is_exported {
            return Ok(());
        }
        let (owned, owned_name, view, own) =
            (self.owned(), self.owned_name(), self.view(), self.own());
        let lent = tokens(&self.declared.with("'a"));
        source.item(quote! {
            #owned
            impl Owned for #owned_name {
                type View<'a> = #lent;
                fn shorten<'a, 'long: 'a>(rows: &'a [Self::View<'long>]) -> &'a [Self::View<'a>] { rows }
                fn view(&self) -> Self::View<'_> { #view }
                fn own(row: Self::View<'_>) -> Self { #own }
            }
        })
    }
}

/// The fields of a STRUCT, any of which may be NULL.
pub fn columns_of(fields: &Fields) -> Vec<Column> {
    let column =
        |(name, ty): &(String, Type)| Column { name: name.clone(), ty: ty.clone(), nullable: true };
    fields.iter().map(column).collect()
}
