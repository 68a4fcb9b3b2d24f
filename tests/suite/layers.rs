//! The compiler's modules import one way, in the order that `docs/architecture.md` gives.

use std::fs;
use std::path::Path;

use specgen_tests::path;

/// All the source at or below a path.
fn text(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| text(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn each_module_uses_only_those_before_it() {
    let page = fs::read_to_string(path("../docs/architecture.md")).unwrap();
    let block = page.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    for (name, order) in block.lines().filter_map(|line| line.split_once(':')) {
        let folder = if name == "specgen" { String::new() } else { format!("crates/{name}/") };
        let order: Vec<&str> = order.split_whitespace().collect();
        // The emitter's modules are the parts of one writer.
        if !order.is_empty() {
            check(&path(&format!("../specgen/{folder}src")), &order);
        }
    }
}

fn check(folder: &Path, order: &[&str]) {
    for entry in fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        let module = file.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let at = order.iter().position(|name| *name == module);
        let later = &order[at.unwrap_or_else(|| panic!("`{module}` has no layer")) + 1..];
        let source = text(&file);
        // A link in a comment is no import.
        let code: String = source.lines().filter(|line| !line.trim().starts_with("//")).collect();
        for path in code.split("crate::").skip(1) {
            let is_list = path.starts_with('{');
            let end = path.find(|c: char| if is_list { c == '}' } else { !c.is_alphanumeric() });
            let mut names = path[..end.unwrap()].split(|c: char| !c.is_alphanumeric());
            assert_eq!(names.find(|name| later.contains(name)), None, "`{module}` uses it");
        }
    }
}
