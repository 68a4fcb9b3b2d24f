//! The Rust target that a shell is built for: its files' names, and the layouts of its values.

use std::alloc::Layout;

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};

use super::Target;
use crate::backend::cargo::HOST;

const WASM: &str = "wasm32-unknown-unknown";

/// How a triple starts, then the bytes of a pointer and the alignments of an `i64` and an `i128`.
/// All are little-endian, as a table's bytes are.
const PROCESSORS: [(&str, [usize; 3]); 9] = [
    ("x86_64-", [8, 8, 16]),
    ("aarch64-", [8, 8, 16]),
    ("riscv64", [8, 8, 16]),
    ("powerpc64le-", [8, 8, 16]),
    ("loongarch64-", [8, 8, 16]),
    ("i686-", [4, 4, 16]),
    ("armv7-", [4, 8, 8]),
    ("arm-", [4, 8, 8]),
    ("wasm32-", [4, 8, 16]),
];

#[derive(Clone, Copy)]
pub struct Platform<'a> {
    pub(super) triple: &'a str,
    sizes: [usize; 3],
}

impl<'a> Platform<'a> {
    /// The one that the user names, or else the usual one for the target.
    pub fn of(target: Target, given: Option<&'a str>) -> Result<Self> {
        let triple = given.unwrap_or(if target == Target::Wasm { WASM } else { HOST });
        let refusal = |why: &str| Error::usage(format!("cannot build for {triple:?}: {why}"));
        if (target == Target::Wasm) != triple.starts_with("wasm")
            || target == Target::Wasm && triple != WASM
        {
            return Err(refusal(&format!(
                "`--target wasm` is for {WASM}, and no other target is for wasm"
            )));
        }
        let is_name = triple.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let Some(&(_, sizes)) =
            PROCESSORS.iter().find(|(start, _)| is_name && triple.starts_with(start))
        else {
            let known = PROCESSORS.map(|(start, _)| start.trim_end_matches('-')).join(", ");
            return Err(refusal("it is no Rust target for a processor that specgen knows").help(
                format!("`rustc --print target-list` has the names; the processors are {known}"),
            ));
        };
        let mut platform = Self { triple, sizes };
        if platform.is("windows") {
            platform.sizes[1] = 8;
        }
        Ok(platform)
    }

    /// Whether a part of the triple, such as `linux`, `apple` or `musl`, starts so.
    pub(super) fn is(self, start: &str) -> bool {
        self.triple.split('-').any(|part| part.starts_with(start))
    }

    pub(super) fn processor(self) -> &'a str {
        self.triple.split('-').next().unwrap_or_default()
    }

    pub(super) fn shared_suffix(self) -> &'static str {
        match () {
            () if self.is("wasm") => "wasm",
            () if self.is("windows") => "dll",
            () if self.is("apple") => "dylib",
            () => "so",
        }
    }

    pub(super) fn shared_library(self, name: &str) -> String {
        let prefix = if self.is("wasm") || self.is("windows") { "" } else { "lib" };
        format!("{prefix}{name}.{}", self.shared_suffix())
    }

    pub(super) fn static_library(self, name: &str) -> String {
        if self.is("msvc") { format!("{name}.lib") } else { format!("lib{name}.a") }
    }

    /// So many pointers or lengths.
    pub(super) fn words(self, count: usize) -> Layout {
        aligned(count * self.sizes[0], self.sizes[0])
    }

    /// The layout of a value that is not NULL.
    pub(super) fn layout(self, ty: &Type) -> Layout {
        let bytes = |size: usize| match size {
            8 => aligned(8, self.sizes[1]),
            16 => aligned(16, self.sizes[2]),
            _ => aligned(size, size),
        };
        match ty.stored() {
            Type::Boolean => bytes(1),
            Type::Int(int) => bytes(int.bits() as usize / 8),
            Type::Float | Type::Date => bytes(4),
            Type::Double | Type::Time | Type::Timestamp(_) => bytes(8),
            Type::Decimal { .. } | Type::Uuid => self.layout(&Type::Int(Int::I128)),
            Type::Interval => aligned(16, self.sizes[1]),
            Type::Varchar | Type::Blob => self.words(2),
            Type::List(_) => self.words(3),
            Type::Struct(fields) => {
                in_a_row(fields.iter().map(|(_, ty)| optional(self.layout(ty)).0)).0
            }
            other => unreachable!("{other} is not a stored type"),
        }
    }
}

fn aligned(size: usize, align: usize) -> Layout {
    Layout::from_size_align(size, align).expect("an alignment is a power of two")
}

/// The layout of a C struct with such fields, and each one's offset.
pub(super) fn in_a_row(fields: impl IntoIterator<Item = Layout>) -> (Layout, Vec<usize>) {
    let mut whole = Layout::new::<()>();
    let place = |field| {
        let offset;
        (whole, offset) = whole.extend(field).expect("a row fits in memory");
        offset
    };
    let offsets = fields.into_iter().map(place).collect();
    (whole.pad_to_align(), offsets)
}

/// The layout of a flag and a value, and the value's offset.
pub(super) fn optional(value: Layout) -> (Layout, usize) {
    let (layout, offsets) = in_a_row([Layout::new::<bool>(), value]);
    (layout, offsets[1])
}
