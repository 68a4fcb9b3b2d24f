//! The steps that a call of each kernel takes at worst. `prove hostile` checks them against a clock.

use specgen_ir::{Builder, Piece, Var};

use super::Kernel;

/// The steps of one call, apart from those that the kernel counts itself.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub call: u64,
    /// For each element of a list. With 0, it reads few of them.
    pub element: u64,
    /// For each byte of text. With 0, it reads few of them, in a list's elements too.
    pub byte: u64,
    /// How many arguments at the front it reads no further than it does the others.
    pub skipped: usize,
}

const fn cost(call: u64, element: u64, byte: u64) -> Cost {
    Cost { call, element, byte, skipped: 0 }
}

/// The starts of kernels' names. The first that fits counts.
const COSTS: &[(&str, Cost)] = &[
    ("text::indexed::characters", cost(16, 0, 4)),
    ("text::indexed::graphemes", cost(16, 0, 32)),
    (
        "text::indexed:: text::strlen text::octet_length text::ascii text::code_point text::encode \
         text::slice_blob text::blob_to_uuid text::scan::between list::slice",
        cost(8, 0, 0),
    ),
    (
        "text::starts_with text::ends_with text::has_ends text::scan::literal",
        Cost { skipped: 1, ..cost(8, 0, 1) },
    ),
    (
        "text::length_grapheme text::substring_grapheme text::left_grapheme text::right_grapheme \
         text::reverse text::jaro text::translate text::trim_set text::trim_short_set",
        cost(64, 0, 48),
    ),
    ("text::unicode::", cost(64, 0, 96)),
    ("hash::digest::", cost(256, 0, 4)),
    ("text::concat text::length text::hamming hash::", cost(16, 0, 1)),
    (
        "text::contains text::position text::substring text::slice text::left text::right \
         text::scan:: text::like text::ilike text::glob",
        cost(16, 0, 2),
    ),
    ("text::regex:: text::levenshtein", cost(48, 0, 4)),
    ("text::format:: number::float_text number::parse_float", cost(256, 0, 8)),
    (
        "list::sort list::grade list::has_ list::intersect list::count_distinct list::distinct list::groups \
         aggregate::ranked aggregate::mode aggregate::best aggregate::entropy",
        cost(32, 256, 4),
    ),
    ("aggregate::approx_count_distinct", cost(256, 4, 0)),
    ("stream::feature stream::select stream::locate", cost(64, 0, 0)),
    ("stream::", cost(8, 0, 1)),
    ("window::refine_best", Cost { skipped: 2, ..cost(32, 128, 4) }),
    ("window::refine", Cost { skipped: 1, ..cost(32, 128, 4) }),
    ("window::range_bound", Cost { skipped: 3, ..cost(32, 128, 4) }),
    ("window::index", cost(32, 32, 0)),
    ("window::select window::count_before", cost(512, 0, 0)),
    // The row that it names is read next, from anywhere in memory.
    ("window::low", cost(16, 0, 0)),
    ("window::high", cost(1, 0, 0)),
    ("window::", cost(8, 8, 0)),
    ("json::kind json::type_name json::bare json::parent_of", cost(4, 0, 0)),
    (
        "json::member json::element json::count json::children json::visit json::places",
        cost(16, 4, 0),
    ),
    ("json::structure json::write json::text", cost(64, 256, 8)),
    ("json::", cost(64, 16, 8)),
    ("time::named::", Cost { skipped: 1, ..cost(256, 0, 8) }),
    ("list::split_ list::quote", cost(64, 0, 16)),
    ("list::print text::join_list text::path::join", cost(32, 16, 8)),
    ("list::cosine_similarity", cost(32, 16, 0)),
    ("list::", cost(16, 4, 0)),
    ("aggregate::find_label model::category::", cost(64, 0, 2)),
    ("series::path series::model_name series::measure", cost(4, 0, 0)),
    ("model::tabled::", cost(64, 0, 0)),
    ("model::", cost(16, 4, 0)),
    ("time:: maths::", cost(64, 0, 8)),
    ("number::binom number::factorial number::gcd number::lcm", cost(512, 0, 0)),
];

impl Cost {
    /// The starts of names that the table lists.
    pub fn names() -> impl Iterator<Item = &'static str> {
        COSTS.iter().flat_map(|(starts, _)| starts.split_whitespace())
    }

    pub fn of(b: &Builder, kernel: &Kernel, args: &[Var]) -> Cost {
        if let Some(pieces) = b.pieces(kernel, args) {
            let changes_case =
                pieces.iter().any(|it| matches!(it, Piece::Upper(_) | Piece::Lower(_)));
            return Cost {
                skipped: 1,
                ..cost(8 * pieces.len() as u64, 0, if changes_case { 8 } else { 1 })
            };
        }
        let (name, signature) = (kernel.name(), kernel.signature());
        let fits = |starts: &str| starts.split_whitespace().any(|start| name.starts_with(start));
        match COSTS.iter().find(|(starts, _)| fits(starts)) {
            Some((_, cost)) => *cost,
            None if signature.takes_arena || kernel.path[0] == "text" => cost(32, 4, 8),
            None => cost(4, 4, 8),
        }
    }
}
