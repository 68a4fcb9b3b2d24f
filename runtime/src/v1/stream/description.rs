//! Reads the description that generated code carries, and that a saved state holds too.
//!
//! It has a line for each thing. A *series* is the events of one partitioning in one order. Its
//! columns, frames and features are numbered from 0:
//!
//! ```text
//! lateness SPAN                    in ticks, or a DOUBLE with a point or an exponent
//! window DIGEST NAME               what the series compute, and what to call it
//! series
//! key KIND                         the columns begin with the partition's keys,
//! order KIND asc|desc first|last   and then those of the order after the time
//! column KIND
//! frame EDGE EDGE ROW TIES         each of the last two is `with` or `without`
//! NAME FRAME MASK COLUMN..         a feature, of the rows in which no column of the mask is NULL
//! ```
//!
//! The series are read at compile time, so that each call is optimised for its own.

use super::cell::Kind;
use super::clock::Span;
use super::layout::{Bag, Column, Edge, Feature, Fold, Frame, Layout, Method};

/// The first `N` series.
///
/// # Panics
///
/// If the description is not one that the compiler wrote.
pub const fn layouts<const N: usize>(description: &str) -> [Layout; N] {
    let (mut all, mut text, mut at) = ([Layout::EMPTY; N], Words(description.as_bytes()), 0);
    while at < N {
        all[at] = text.series().expect("the description is generated");
        at += 1;
    }
    all
}

/// All the series, at run time.
pub fn all_layouts(description: &str) -> Vec<Layout> {
    let mut text = Words(description.as_bytes());
    core::iter::from_fn(|| text.series()).collect()
}

pub fn lateness(description: &str) -> Span {
    let text = description.lines().find_map(|line| line.strip_prefix("lateness ")).unwrap_or("0");
    text.parse().map_or_else(|_| Span::Float(text.parse().unwrap_or(0.0)), Span::Ticks)
}

/// The text that is left.
#[derive(Clone, Copy)]
struct Words<'t>(&'t [u8]);

impl<'t> Words<'t> {
    /// All up to `end`, which is passed over.
    const fn until(&mut self, end: u8) -> &'t [u8] {
        let mut length = 0;
        while length < self.0.len() && self.0[length] != end {
            length += 1;
        }
        let (taken, rest) = self.0.split_at(length);
        self.0 = if let [_, rest @ ..] = rest { rest } else { rest };
        taken
    }

    const fn word(&mut self) -> &'t [u8] {
        self.until(b' ')
    }

    const fn number(&mut self) -> u64 {
        match u64::from_str_radix(
            if let Ok(text) = str::from_utf8(self.word()) { text } else { "" },
            10,
        ) {
            Ok(number) => number,
            Err(_) => panic!("the description lacks a number"),
        }
    }

    const fn series(&mut self) -> Option<Layout> {
        while !matches!(self.until(b'\n'), b"series") {
            if self.0.is_empty() {
                return None;
            }
        }
        let mut layout = Layout::EMPTY;
        loop {
            let mut rest = *self;
            let mut line = Self(rest.until(b'\n'));
            match line.word() {
                b"" | b"series" => return Some(layout.finish()),
                b"key" => layout.add_key(line.kind()),
                b"column" => layout.add_column(line.kind()),
                b"order" => {
                    let (kind, is_descending) = (line.kind(), matches!(line.word(), b"desc"));
                    layout.add_order(kind, is_descending, matches!(line.word(), b"first"));
                }
                b"frame" => layout.add_frame(Frame {
                    start: line.edge(),
                    end: line.edge(),
                    has_row: matches!(line.word(), b"with"),
                    has_ties: matches!(line.word(), b"with"),
                }),
                name => layout.add_feature(line.feature(name, &layout)),
            }
            *self = rest;
        }
    }

    const fn kind(&mut self) -> Kind {
        match self.word() {
            b"flag" => Kind::Flag,
            b"integer" => Kind::Integer,
            b"float" => Kind::Float,
            b"wide" => Kind::Wide,
            b"unsigned" => Kind::Unsigned,
            b"interval" => Kind::Interval,
            _ => Kind::Text,
        }
    }

    const fn edge(&mut self) -> Edge {
        let mut edge = Self(self.word());
        match edge.until(b'=') {
            b"rows" => Edge::Rows(edge.number()),
            b"groups" => Edge::Groups(edge.number()),
            b"range" => Edge::Range(Span::Ticks(edge.number() as i64)),
            b"range_bits" => Edge::Range(Span::Float(f64::from_bits(edge.number()))),
            b"earlier" => Edge::Earlier,
            _ => Edge::Unbounded,
        }
    }

    const fn feature(&mut self, name: &[u8], layout: &Layout) -> Feature {
        let (frame, mask) = (self.number() as usize, self.number());
        let (mut columns, mut at) = ([Column::NONE; 2], 0);
        while !self.0.is_empty() {
            columns[at] = layout.columns()[self.number() as usize];
            at += 1;
        }
        let method = match name {
            b"distinct" => Method::Bag(Bag::Distinct),
            b"entropy" => Method::Bag(Bag::Entropy),
            b"ranks" => Method::Bag(Bag::Ranks),
            b"mode" => Method::Bag(Bag::Mode),
            b"rows" => Method::Rows,
            b"size" => Method::Size,
            b"dense" => Method::Dense,
            _ => Method::Fold(fold(name, columns[0].kind)),
        };
        Feature { method, frame, mask, columns, ..Feature::NONE }
    }
}

const fn fold(name: &[u8], kind: Kind) -> Fold {
    match (name, kind) {
        (b"count", _) => Fold::Count,
        (b"sum", Kind::Float) => Fold::FloatSum,
        (b"sum", Kind::Interval) => Fold::IntervalSum,
        (b"sum", Kind::Integer) => Fold::WholeSum,
        (b"sum", _) => Fold::WideSum,
        (b"kahan", _) => Fold::Kahan,
        (b"product", _) => Fold::Product,
        (b"and", _) => Fold::And,
        (b"or", _) => Fold::Or,
        (b"xor", _) => Fold::Xor,
        (b"spread", _) => Fold::Spread,
        (b"moments", _) => Fold::Moments,
        (b"joint", _) => Fold::Joint,
        (b"min" | b"max", _) => {
            Fold::Extreme { is_greatest: matches!(name, b"max"), is_wide: kind.width() == 2 }
        }
        (b"arg_min" | b"arg_max", _) => Fold::Best { is_greatest: matches!(name, b"arg_max") },
        (b"first" | b"last" | b"firsts" | b"lasts", _) => {
            Fold::Ends { is_last: name[0] == b'l', has_many: matches!(name, [.., b's']) }
        }
        _ => panic!("the description has an unknown feature"),
    }
}
