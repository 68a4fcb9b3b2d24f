//! The macro's arguments.

use proc_macro2::Span;
use specgen::Query;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, LitBool, LitStr, Result, Token, bracketed, token};

type Setter = fn(Query, String) -> Query;

/// The keys that go to [`Query`], each with whether it takes many values.
const OPTIONS: [(&str, bool, Setter); 16] = [
    ("statics", true, Query::statics),
    ("models", true, Query::models),
    ("input", false, Query::input),
    ("this", false, Query::this),
    ("fit", false, Query::fit),
    ("key", false, Query::key),
    ("group", false, Query::group),
    ("stream", false, Query::stream),
    ("lateness", false, Query::lateness),
    ("output", false, Query::output),
    ("time_zone", false, Query::time_zone),
    ("shape", false, Query::shape),
    ("layout", false, Query::layout),
    ("data", false, Query::data),
    ("derive", true, Query::derive),
    ("fingerprint", false, Query::fingerprint),
];

pub struct Call {
    pub query: Query,
    pub name: Option<Ident>,
    /// Of the query's string or file name.
    pub span: Span,
}

impl Parse for Call {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut start = None;
        if input.peek(LitStr) {
            let text: LitStr = input.parse()?;
            start = Some((Query::sql(text.value()), text.span()));
            separator(input)?;
        }
        let (mut name, mut arrow, mut settings, mut seen) = (None, false, Vec::new(), Vec::new());
        while !input.is_empty() {
            if input.peek2(Token![!]) {
                return Err(input.error("write the query as a string, or as `file = \"PATH\"`"));
            }
            let key = Ident::parse_any(input)?;
            let option = OPTIONS.iter().find(|(name, ..)| key == name);
            if seen.contains(&key) && !matches!(option, Some((_, true, _))) {
                return Err(Error::new(key.span(), format!("`{key}` is given twice")));
            }
            let is_bare = key == "arrow" && !input.peek(Token![=]);
            if !is_bare {
                input.parse::<Token![=]>()?;
            }
            match (key.to_string().as_str(), option) {
                (_, Some(&(_, takes_many, set))) => {
                    settings
                        .extend(values(input, takes_many)?.into_iter().map(|value| (set, value)));
                }
                ("file", _) if start.is_some() => {
                    return Err(Error::new(
                        key.span(),
                        "give either the query or `file`, not both",
                    ));
                }
                ("file", _) => {
                    let path: LitStr = input.parse()?;
                    start = Some((Query::file(path.value()), path.span()));
                }
                ("name", _) if input.peek(LitStr) => name = Some(input.parse::<LitStr>()?.parse()?),
                ("name", _) => name = Some(input.parse()?),
                ("arrow", _) => arrow = is_bare || input.parse::<LitBool>()?.value,
                _ => return Err(unknown(&key)),
            }
            seen.push(key);
            separator(input)?;
        }
        let missing = "expected a query: a string, or `file = \"PATH\"`";
        let (query, span) = start.ok_or_else(|| Error::new(Span::call_site(), missing))?;
        let query = settings.into_iter().fold(query, |query, (set, value)| set(query, value));
        Ok(Self { query: query.arrow(arrow), name, span })
    }
}

fn separator(input: ParseStream) -> Result<()> {
    if input.is_empty() { Ok(()) } else { input.parse::<Token![,]>().map(drop) }
}

fn values(input: ParseStream, takes_many: bool) -> Result<Vec<String>> {
    if !(takes_many && input.peek(token::Bracket)) {
        return Ok(vec![value(input)?]);
    }
    let inside;
    bracketed!(inside in input);
    Ok(Punctuated::<_, Token![,]>::parse_terminated_with(&inside, value)?.into_iter().collect())
}

/// A string, or a bare word or path such as `many` or `serde::Serialize`.
fn value(input: ParseStream) -> Result<String> {
    if input.peek(LitStr) {
        return Ok(input.parse::<LitStr>()?.value());
    }
    let expected = input.error("expected a string");
    match syn::Path::parse_mod_style(input) {
        Ok(path) if input.is_empty() || input.peek(Token![,]) => {
            Ok(quote::quote!(#path).to_string().replace(' ', ""))
        }
        _ => Err(expected),
    }
}

fn unknown(key: &Ident) -> Error {
    let keys = ["file", "name"].into_iter().chain(OPTIONS.map(|(name, ..)| name)).chain(["arrow"]);
    let keys = keys.collect::<Vec<_>>().join(", ");
    Error::new(key.span(), format!("unknown key `{key}`; the keys are {keys}"))
}
