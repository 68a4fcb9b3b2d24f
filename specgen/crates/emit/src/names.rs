//! Turns the user's names into identifiers. No other module does.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};
use unicode_normalization::UnicodeNormalization;

/// The keywords of every edition, reserved ones included, that can be raw identifiers.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// The longest name of a local: an unnamed column is called by its whole expression.
const LONGEST_LOCAL: usize = 40;

/// A name in snake case, which may be a keyword.
fn snake(name: &str) -> String {
    let words = name.nfc().collect::<String>().to_snake_case();
    let words: String = words.nfc().filter(|&c| unicode_ident::is_xid_continue(c)).collect();
    match words.chars().next() {
        None => "column".to_owned(),
        Some(first) if !unicode_ident::is_xid_start(first) => format!("_{words}"),
        Some(_) if ["self", "super", "crate"].contains(&&*words) => format!("{words}_"),
        Some(_) => words,
    }
}

fn escaped(name: String) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { format!("r#{name}") } else { name }
}

/// The fields for some columns. A name that an earlier column has gets `_1`, `_2` and so on.
pub fn field_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let names: Vec<String> = names.into_iter().map(snake).collect();
    let mut scope = Scope::reserving(names.iter().map(String::as_str));
    let mut seen = HashSet::new();
    let field =
        |name: &String| if seen.insert(name.clone()) { name.clone() } else { scope.claim(name) };
    names.iter().map(field).map(escaped).collect()
}

/// The name of a static that belongs to a field.
pub fn shouting(field: &str, suffix: &str) -> String {
    format!("{}_{suffix}", field.trim_start_matches("r#").to_ascii_uppercase())
}

/// Gives out names that differ from each other.
#[derive(Default)]
pub struct Scope {
    /// Each name, with the last number that was put after it.
    taken: HashMap<String, usize>,
}

impl Scope {
    pub fn reserving<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self { taken: names.into_iter().map(|name| (name.to_owned(), 0)).collect() }
    }

    /// A variable or a module.
    pub fn local(&mut self, name: &str, suffix: &str) -> String {
        let name = snake(name);
        let name = &name[..name.floor_char_boundary(LONGEST_LOCAL)];
        let name = if suffix.is_empty() { name } else { name.trim_end_matches('_') };
        escaped(self.claim(&format!("{name}{suffix}")))
    }

    /// The type of a STRUCT column.
    pub fn type_name(&mut self, name: &str) -> String {
        let name = snake(name).to_upper_camel_case();
        let is_start = name.starts_with(unicode_ident::is_xid_start) && !name.starts_with("Owned");
        let stem = format!("{}{name}Struct", if is_start { "" } else { "Column" });
        self.claim(&stem).replace('_', "")
    }

    fn claim(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        let mut count = self.taken.get(stem).copied().unwrap_or(0);
        while self.taken.contains_key(&name) {
            count += 1;
            name = format!("{}_{count}", stem.trim_end_matches('_'));
        }
        self.taken.insert(name.clone(), 0);
        self.taken.insert(stem.to_owned(), count);
        name
    }
}

#[cfg(test)]
mod tests {
    use super::field_names;

    #[test]
    fn fields_are_snake_case_and_distinct() {
        let names = ["Dep Delay", "depDelay", "dep_delay_1", "type", "self", "1st", "?", "Größe"];
        let fields = [
            "dep_delay",
            "dep_delay_2",
            "dep_delay_1",
            "r#type",
            "self_",
            "_1st",
            "column",
            "größe",
        ];
        assert_eq!(field_names(names), fields);
    }

    #[test]
    fn names_that_rustc_would_merge_clash() {
        assert_eq!(field_names(["\u{e9}", "e\u{301}"]), ["\u{e9}", "\u{e9}_1"]);
    }
}
