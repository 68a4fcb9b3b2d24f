//! The user's text in C: as the names of fields, and in comments.

use std::collections::HashSet;

/// The keywords of C and C++, the types that the header uses, and the lower-case macros of common
/// headers and compilers.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char8_t char16_t char32_t class co_await co_return co_yield compl complex concept const \
    const_cast consteval constexpr constinit continue decltype default delete do double \
    dynamic_cast else enum errno explicit export extern false float for friend goto i386 if \
    imaginary inline int int8_t int16_t int32_t int64_t linux long math_errhandling mutable \
    namespace new noexcept noreturn not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires restrict return short signed size_t sizeof static \
    static_assert static_cast stderr stdin stdout struct switch template this thread_local throw \
    true try typedef typeid typename typeof typeof_unqual uint8_t uint16_t uint32_t uint64_t union \
    unix unsigned using virtual void volatile wchar_t while xor xor_eq";

/// The C names of some Rust fields. A reserved one, or one that clashes, gets a `_`.
pub fn fields<'a>(rust_names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names: Vec<String> = rust_names.map(ascii).collect();
    let is_reserved = |name: &str| RESERVED.split(' ').any(|word| word == name);
    let (all, mut given): (HashSet<_>, HashSet<_>) = (names.iter().collect(), HashSet::new());
    let distinct = |wanted: &String| {
        let mut name = wanted.clone();
        while is_reserved(&name) || given.contains(&name) || name != *wanted && all.contains(&name)
        {
            name.push('_');
        }
        given.insert(name.clone());
        name
    };
    names.iter().map(distinct).collect()
}

fn ascii(rust_name: &str) -> String {
    let spell = |c: char| if c.is_ascii() { c.to_string() } else { format!("u{:04x}", c as u32) };
    rust_name.trim_start_matches("r#").chars().map(spell).collect()
}

/// Text that can neither end a comment, start one, nor hide what follows it.
pub fn in_comment(text: &str) -> String {
    let shown = |c: char| match c {
        '*' | '?' | '\\' => c.escape_unicode().to_string(),
        ' '..='~' => c.to_string(),
        _ => c.escape_unicode().to_string(),
    };
    text.chars().map(shown).collect()
}

#[cfg(test)]
mod tests {
    use super::{fields, in_comment};

    #[test]
    fn fields_are_ascii_unreserved_and_distinct() {
        let names = fields(["int", "int_", "r#type", "größe", "gru00f6u00dfe"].into_iter());
        assert_eq!(names, ["int__", "int_", "type", "gru00f6u00dfe", "gru00f6u00dfe_"]);
    }

    #[test]
    fn a_comment_stays_one() {
        assert_eq!(in_comment("a */\n??/"), r"a \u{2a}/\u{a}\u{3f}\u{3f}/");
    }
}
