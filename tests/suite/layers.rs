//! Each crate's modules import one way, in the order that `docs/architecture.md` gives.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use specgen_tests::path;

/// All the code at or below a path, with its imports from the crate's root written as `crate::`.
/// `up` leads to the root from a module there.
fn code(path: &Path, up: &str) -> String {
    let Ok(entries) = fs::read_dir(path) else {
        let source = fs::read_to_string(path).unwrap();
        // A link in a comment is no import.
        let lines = source.lines().filter(|line| !line.trim().starts_with("//"));
        let code: String = lines.flat_map(|line| ["\n", line]).collect();
        return code.replace(&format!("\nuse {up}"), "\nuse crate::");
    };
    let inner = entries.map(|entry| entry.unwrap().path()).map(|inner| {
        code(&inner, &if inner.ends_with("mod.rs") { up.into() } else { format!("{up}super::") })
    });
    inner.collect()
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The first name of the path that starts `text`, or of each path in the list that does.
fn heads(text: &str) -> Vec<&str> {
    let head = |at: usize| text[at..].trim_start().split(|c| !is_name(c)).next().unwrap();
    let (mut heads, mut depth) = (vec![head(0)], 0);
    for (at, c) in text.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (depth, c) {
            (0, _) => break,
            (1, '{' | ',') => heads.push(head(at + 1)),
            _ => {}
        }
    }
    heads
}

/// The module behind each name that a crate's root exports. `*` stands for the rest.
fn exports(root: &str) -> HashMap<&str, &str> {
    let mut exports = HashMap::new();
    for import in root.split("\npub use ").skip(1) {
        let tree = import.split(';').next().unwrap().trim_start_matches("self::");
        let paths = tree.strip_prefix('{').map_or(vec![tree], |list| list.split(',').collect());
        for (module, rest) in paths.iter().filter_map(|path| path.trim().split_once("::")) {
            exports.extend(rest.split(|c| !is_name(c) && c != '*').map(|name| (name, module)));
        }
    }
    exports.remove("");
    exports
}

/// Each module in `folder` that uses one after it, with that one.
fn backward(folder: &Path, order: &[&str]) -> Vec<(String, String)> {
    let root = code(&folder.join("lib.rs"), "super::");
    let (exports, mut found) = (exports(&root), Vec::new());
    for entry in fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        let module = file.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main", "bin"].contains(&module) {
            continue;
        }
        let at = order.iter().position(|name| *name == module);
        let later = &order[at.unwrap_or_else(|| panic!("`{module}` has no layer")) + 1..];
        for name in code(&file, "super::").split("crate::").skip(1).flat_map(heads) {
            let name = name.trim_start_matches("__");
            let rest = exports.get("*").filter(|_| !name.is_empty());
            let used = order.iter().find(|it| **it == name).or(exports.get(name)).or(rest);
            let used = used.filter(|used| later.contains(used));
            found.extend(used.map(|&used| (module.to_owned(), used.to_owned())));
        }
    }
    found.sort();
    found.dedup();
    found
}

#[test]
fn each_module_uses_only_those_before_it() {
    let page = fs::read_to_string(path("../docs/architecture.md")).unwrap();
    let block = page.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let mut found = Vec::new();
    for (name, order) in block.lines().filter_map(|line| line.split_once(':')) {
        let folder = match name {
            "runtime" | "specgen" | "tests" => name.to_owned(),
            "macros" => "specgen-macros".to_owned(),
            _ => format!("specgen/crates/{name}"),
        };
        let order: Vec<&str> = order.split_whitespace().collect();
        found.extend(backward(&path(&format!("../{folder}/src")), &order));
    }
    assert_eq!(found, []);
}

#[test]
fn an_import_is_seen_in_each_of_its_forms() {
    let forms = [
        "use crate::high::Thing;",
        "use crate::{low::{a, b}, high};",
        "use super::high;",
        "use crate::Thing;",
        "use crate::Other;",
        "fn f() { crate::__high::f() }",
    ];
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("lib.rs", "pub use high::{Thing, f};\npub use high::*;");
    for form in forms {
        write("low.rs", form);
        assert_eq!(backward(folder.path(), &["low", "high"]).len(), 1, "{form}");
        assert_eq!(backward(folder.path(), &["high", "low"]), [], "{form}");
    }
}
