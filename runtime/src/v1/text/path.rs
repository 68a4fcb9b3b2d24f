//! File paths, as DuckDB treats them on Unix.

use super::edit::collect;
use super::slice::{after, before};
use crate::__v1::{Arena, Cause, Fault, Full, List, Str};

/// The separators that an option names.
#[inline]
fn separators(option: &str) -> [char; 2] {
    match option {
        "system" | "forward_slash" => ['/'; 2],
        "backslash" => ['\\'; 2],
        _ => ['/', '\\'],
    }
}

/// `parse_dirname(path, option)`: the first folder.
#[inline]
pub fn dirname<'a>(path: &'a str, option: &str) -> &'a str {
    before(path, path.find(separators(option)).map_or(0, |at| at.max(1)))
}

/// `parse_dirpath(path, option)`: all before the last separator.
#[inline]
pub fn dirpath<'a>(path: &'a str, option: &str) -> &'a str {
    let end = path.rfind(separators(option));
    before(path, end.map_or(0, |at| if path.len() == 1 { 1 } else { at }))
}

/// `parse_filename(path, drops_extension, option)`.
#[inline]
pub fn filename<'a>(path: &'a str, drops_extension: bool, option: &str) -> &'a str {
    let name = after(path, path.rfind(separators(option)).map_or(0, |at| at + 1));
    name.rsplit_once('.').filter(|_| drops_extension).map_or(name, |(stem, _)| stem)
}

/// `parse_path(path, option)`.
pub fn parts<'a>(arena: &'a Arena, path: &'a str, option: &str) -> Result<List<'a, Str<'a>>, Full> {
    let root = path.starts_with(separators(option)).then(|| before(path, 1));
    collect(arena, root.into_iter().chain(path.split(separators(option)).filter(|s| !s.is_empty())))
}

/// What an absolute path starts with, before its first slash.
#[derive(Clone, Copy, Default)]
struct Root<'a> {
    scheme: &'a str,
    authority: &'a str,
}

fn split_root(path: &str) -> Result<(Option<Root<'_>>, &str), Cause> {
    let first_slash = path.find('/').unwrap_or(0);
    if first_slash > 2 && after(path, first_slash - 1).starts_with("://") {
        let (scheme, rest) = (before(path, first_slash + 2), after(path, first_slash + 2));
        let (authority, tail) = rest.split_once('/').unwrap_or((rest, ""));
        if scheme == "file://"
            && !rest.starts_with('/')
            && !authority.eq_ignore_ascii_case("localhost")
        {
            return Err(&const { Fault::invalid_input("a `file://` path names another host") });
        }
        Ok((Some(Root { scheme, authority }), tail))
    } else if path.starts_with("file:/") {
        Ok((Some(Root { scheme: "file:", authority: "" }), after(path, 6)))
    } else {
        Ok((path.starts_with(['/', '\\']).then(Root::default), path))
    }
}

/// `path_join(paths..)`. An absolute path may follow only a path that it starts with.
pub fn join<'a>(arena: &'a Arena, paths: List<'_, Str<'_>>) -> Result<Option<&'a str>, Cause> {
    let (mut root, mut names, mut ends_in_slash) = (None, arena.buffer(), false);
    for (index, path) in paths.iter().enumerate() {
        let Some(path) = path else { return Ok(None) };
        let (own_root, rest) = split_root(path.as_str())?;
        root = if index == 0 { own_root } else { root };
        let outer = own_root.map(|_| core::mem::replace(&mut names, arena.buffer()));
        for name in rest.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")) {
            let has_parent = names.as_mut_slice().last().is_some_and(|last| *last != "..");
            if name == ".." && (has_parent || root.is_some()) {
                names.pop();
            } else {
                names.try_push(name)?;
            }
        }
        if let Some((own, mut outer)) = own_root.zip(outer) {
            let is_same = |root: Root<'_>| {
                root.scheme.eq_ignore_ascii_case(own.scheme) && root.authority == own.authority
            };
            if !root.is_some_and(is_same) || !names.as_mut_slice().starts_with(outer.as_mut_slice())
            {
                return Err(&const { Fault::invalid_input("the paths cannot be joined") });
            }
        }
        ends_in_slash = path.ends_with(['/', '\\']);
    }
    let mut out = arena.text(64)?;
    if let Some(Root { scheme, authority }) = root {
        out.push_str(scheme);
        out.as_mut_str().make_ascii_lowercase();
        out.push_str(authority);
        out.push('/');
    }
    let names = names.finish()?;
    for (at, name) in names.iter().enumerate() {
        out.push_str(name);
        if ends_in_slash || at + 1 < names.len() {
            out.push('/');
        }
    }
    Ok(Some(if out.is_empty() { "." } else { out.finish()? }))
}
