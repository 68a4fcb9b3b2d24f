//! Refuses a query whose answer would rest on a guess about a text file.

use rustc_hash::FxHashSet;
use specgen_ir::error::Result;
use specgen_ir::options::Options;

use super::request::Request;
use crate::statics::{Data, Sources, Uses};

/// The files that a query reads with the types that were found for them.
pub struct Undeclared<'a> {
    /// Each with whether it is the request table.
    statics: Vec<(&'a Data, bool)>,
    /// The training rows, or else the requests.
    requests: Option<&'a Data>,
    /// The names of their columns whose types an option gives, in lower case.
    declared: FxHashSet<String>,
}

impl<'a> Undeclared<'a> {
    pub fn new(
        sources: &'a Sources,
        rows: Option<&'a Data>,
        request: &Request,
        options: &Options,
        uses: &Uses,
    ) -> Self {
        let statics = sources.tables().filter_map(|(name, data)| {
            let is_this = name.eq_ignore_ascii_case(request.name);
            (is_this || uses.named.contains(&name.to_lowercase())).then_some((data, is_this))
        });
        let declared =
            request.columns.iter().filter(|_| options.input.is_some() || request.has_rows);
        Self {
            statics: statics.collect(),
            requests: sources.fit.as_ref().or(rows.filter(|_| sources.fitted.is_none())),
            declared: declared.map(|column| column.name.to_lowercase()).collect(),
        }
    }

    /// Checks the columns whose names, in lower case, `is_used` accepts.
    pub fn check_columns(&self, is_used: impl Fn(&str) -> bool) -> Result<()> {
        self.statics.iter().try_for_each(|(data, _)| data.check_columns(&is_used))?;
        let is_used = |name: &str| is_used(name) && !self.declared.contains(name);
        self.requests.iter().try_for_each(|data| data.check_columns(is_used))
    }

    /// Checks what a query that is bound reads without naming it, given its result's columns.
    pub fn check_result(&self, names: &[String]) -> Result<()> {
        self.statics.iter().try_for_each(|(data, is_this)| data.check_header(!is_this))?;
        self.requests.iter().try_for_each(|data| data.check_header(false))?;
        let names: FxHashSet<String> = names.iter().map(|name| name.to_lowercase()).collect();
        self.check_columns(|name| names.contains(name))
    }
}
