//! The generated file's text, an item at a time.
//!
//! Logic goes through syn and prettyplease. Data is written as lines, one for each row, since it
//! can be far too long for tokens.

use proc_macro2::TokenStream;
use specgen_ir::error::{Error, Result};

use super::long;

const INDENT: &str = "    ";
/// Data wraps before this column, counted from its indentation.
const WIDTH: usize = 88;

#[derive(Default)]
pub struct Writer {
    text: String,
    depth: usize,
}

/// The tokens of source text that we wrote ourselves.
pub fn tokens(text: &str) -> TokenStream {
    text.parse().expect("generated text is made of Rust's tokens")
}

impl Writer {
    /// Appends lines as they are, but indented.
    pub fn line(&mut self, text: &str) {
        for line in text.lines() {
            (0..self.depth).for_each(|_| self.text.push_str(INDENT));
            self.text.push_str(line);
            self.text.push('\n');
        }
    }

    /// Starts a new paragraph.
    pub fn gap(&mut self) {
        if !(self.text.is_empty() || self.text.ends_with("{\n") || self.text.ends_with("\n\n")) {
            self.text.push('\n');
        }
    }

    /// Appends formatted items, each as a paragraph.
    pub fn item(&mut self, items: TokenStream) -> Result<()> {
        let file: syn::File = syn::parse2(items)
            .map_err(|error| Error::internal(format!("the generated code is not Rust: {error}")))?;
        for item in file.items {
            let mut alone: syn::File = syn::parse_quote!();
            alone.items.push(item);
            self.gap();
            self.line(&prettyplease::unparse(&alone));
        }
        Ok(())
    }

    /// Appends `open`, what `inside` writes, and `close`.
    pub fn nested<T>(&mut self, open: &str, close: &str, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.line(open);
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        self.line(close);
        result
    }

    /// Appends the elements of an array, as many to a line as fit.
    pub fn wrapped(&mut self, elements: impl Iterator<Item = String>) {
        let mut line = String::new();
        for element in elements {
            if line.len() + element.len() >= WIDTH {
                self.line(std::mem::take(&mut line).trim_end());
            }
            line.extend([&element, ", "]);
        }
        self.line(line.trim_end());
    }

    /// Appends a static of bytes, which `NAME.0` and `NAME.numbers::<T>()` read.
    pub fn bytes(&mut self, name: &str, bytes: &[u8]) {
        self.gap();
        self.line(&format!(
            "static {name}: table::Aligned<{}> = table::Aligned(*b\"\\",
            bytes.len()
        ));
        long::write_bytes(&mut self.text, bytes);
        self.text.push_str("\");\n");
    }

    /// Appends a static of text.
    pub fn text(&mut self, name: &str, text: &str) {
        self.gap();
        self.line(&format!("static {name}: &str = \"\\"));
        long::write_text(&mut self.text, text);
        self.text.push_str("\";\n");
    }

    pub fn finish(self) -> String {
        self.text
    }
}
