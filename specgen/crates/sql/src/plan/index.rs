//! Chooses how a scan's rows are found, from what its keys prove or are taken to.

use specgen_ir::Cmp;
use specgen_ir::error::Result;
use specgen_ir::value::Value;

use super::assumption::{groups, same_key};
use super::facts::{too_many_rows, unreadable};
use super::sql::clause;
use super::{
    Assumption, Condition, Contents, ExprId, Index, Key, Matches, Op, Planner, Reader, Scan, Take,
};

/// A condition that is `key.probe cmp key.stored`, for an inequality.
#[derive(Clone, Copy)]
pub struct Bound {
    test: ExprId,
    pub key: Key,
    pub cmp: Cmp,
}

impl Bound {
    /// Whether the stored value is a lower bound of the probe.
    pub fn is_lower(&self) -> bool {
        matches!(self.cmp, Cmp::Gt | Cmp::Ge)
    }
}

/// Which expressions that can fail are evaluated for every row of the table all the same.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Trust {
    Nothing,
    Keys,
    All,
}

/// A scan's conditions, by when they are tested.
#[derive(Default)]
struct Parts {
    /// At build time, as SQL.
    filters: Vec<String>,
    keys: Vec<Key>,
    /// The inequalities among `open` that an index could take over.
    bounds: Vec<Bound>,
    open: Vec<Condition>,
}

impl Planner<'_> {
    /// `is_first` says that DuckDB tests nothing else between the scan and its conditions.
    /// Gives the inequalities that could still be searched for.
    pub fn build_index(
        &mut self,
        scan: &mut Scan,
        is_first: bool,
        reader: Reader,
    ) -> Result<Vec<Bound>> {
        let mut spans =
            scan.conditions.iter().filter(|c| self.exprs[c.test].reads.contains(&scan.binder));
        scan.span = spans.find_map(|c| self.exprs[c.test].span.clone()).or(scan.span.take());
        let attempt = |trust| {
            let mut parts = self.divide(scan, is_first, trust);
            self.index(scan, &mut parts, reader).map(|index| (index, parts))
        };
        let (mut index, parts) = match self.facts.known() {
            Some(contents) => {
                self.check_size(scan, is_first, contents)?;
                // An expression may fail on a row that no request reaches.
                let index = attempt(Trust::All).or_else(|_| attempt(Trust::Nothing));
                index.map_err(|error| unreadable(&scan.source.name, scan.span.clone(), &error))?
            }
            None => attempt(Trust::Keys)?,
        };
        let can_fail = || index.all_keys().any(|key| self.can_fail(key.probe));
        if index.len.is_none() && scan.take != Take::Each && can_fail() {
            index.has_rows = Some(self.has_rows(scan, &index));
        }
        (scan.index, scan.conditions) = (Some(index), parts.open);
        Ok(parts.bounds)
    }

    fn check_size(&self, scan: &Scan, is_first: bool, contents: &dyn Contents) -> Result<()> {
        if contents.has_too_many_rows(&scan.source.sql) {
            let filters = self.divide(scan, is_first, Trust::Nothing).filters;
            let filters = clause(" WHERE ", &filters, " AND ");
            if contents.has_too_many_rows(&format!("FROM ({}){filters}", scan.source.sql)) {
                return Err(too_many_rows(&scan.source.name, scan.span.clone()));
            }
        }
        Ok(())
    }

    fn divide(&self, scan: &Scan, is_first: bool, trust: Trust) -> Parts {
        let mut parts = Parts::default();
        let sql = |id: ExprId, needed: Trust| {
            self.exprs.sql(id).filter(|_| trust >= needed || !self.can_fail(id))
        };
        // How many conditions, from the first, read only the table.
        let mut settled = 0;
        for (at, &condition) in scan.conditions.iter().enumerate() {
            let test = condition.test;
            let is_static = self.exprs.is_of(test, scan.binder);
            if is_static && let Some(filter) = sql(test, Trust::All) {
                parts.filters.push(filter);
                settled += 1;
                continue;
            }
            // A probe is evaluated first, so it may fail only if DuckDB would get to it too.
            let is_reached = condition.is_join_key || (is_first && at == settled);
            let comparison = self.comparison(test, scan.binder).filter(|(key, _)| {
                sql(key.stored, Trust::Keys).is_some() && (is_reached || !self.can_fail(key.probe))
            });
            // A row on which it fails stays, for the request that reaches it.
            let attempt = is_static.then(|| self.exprs.attempt_sql(test)).flatten();
            parts.filters.extend(
                attempt
                    .filter(|_| comparison.is_none())
                    .map(|attempt| format!("({attempt} IS NULL OR ({attempt}).v)")),
            );
            match comparison {
                Some((key, Cmp::Eq)) => parts.keys.push(key),
                Some((_, Cmp::Ne)) | None => parts.open.push(condition),
                Some((key, cmp)) => {
                    parts.bounds.push(Bound { test, key, cmp });
                    parts.open.push(condition);
                }
            }
        }
        parts
    }

    fn index(&self, scan: &Scan, parts: &mut Parts, reader: Reader) -> Result<Index> {
        let stored = |key: &Key| self.exprs.sql(key.stored).unwrap_or_default();
        let keys: Vec<String> = parts.keys.iter().map(stored).collect();
        let compared = parts.keys.iter().chain(parts.bounds.iter().map(|bound| &bound.key));
        let present = compared.filter(|key| !key.matches_null);
        let present: Vec<_> = present.map(|key| format!("{} IS NOT NULL", stored(key))).collect();
        let numbered = format!("SELECT *, row_number() OVER () AS n FROM ({})", scan.source.sql);
        let filters = clause(" WHERE ", &[parts.filters.clone(), present].concat(), " AND ");
        let rows = format!("SELECT * FROM ({numbered}){filters}");
        let mut index = Index::new(rows.clone(), parts.keys.clone(), Matches::One);
        let (contents, mut example) = (self.facts.known(), String::new());
        if let Some(contents) = contents {
            let (len, longest, repeat) = survey(contents, &rows, &keys)?;
            (index.len, index.longest_run) = (Some(len), Some(longest));
            let Some(repeat) = repeat else { return Ok(index) };
            example = same_key(&scan.source.name, &repeat);
        }
        let is_key = |id: &ExprId| parts.keys.iter().any(|key| key.stored == *id);
        if !scan.unique.is_empty() && scan.unique.iter().all(is_key) {
            return Ok(index);
        }

        let takes_one = matches!(scan.take, Take::First | Take::Any);
        let order = self.exprs.order_sql(&scan.order).unwrap_or_default();
        let order = [order, vec!["n".into()]].concat().join(", ");
        let partition = clause("PARTITION BY ", &keys, ", ");
        let nearest = match parts.bounds[..] {
            [bound] if takes_one && parts.open.len() == 1 => {
                let is_nearest_first = scan.order.first().is_some_and(|first| {
                    first.key == bound.key.stored && first.is_descending == bound.is_lower()
                });
                (scan.take == Take::Any || is_nearest_first).then_some(bound)
            }
            _ => None,
        };
        if takes_one && parts.open.is_empty() {
            let first = format!("row_number() OVER ({partition} ORDER BY {order}) = 1");
            index.sql = format!("SELECT * FROM ({rows}) QUALIFY {first} ORDER BY n");
            let len = contents.map(|contents| survey(contents, &index.sql, &[])).transpose()?;
            index.len = len.map(|(len, ..)| len);
            return Ok(index);
        }
        // Where a second match would be an error, unknown rows are taken to give none.
        let is_assumed = contents.is_none()
            && reader == Reader::OneRow
            && matches!(scan.take, Take::Each | Take::EachOrNull);
        let is_disjoint = |(_, disjoint): &(Bound, Assumption)| match contents {
            Some(contents) => contents.query(&disjoint.sql).is_ok_and(|overlaps| overlaps.len == 0),
            None => is_assumed,
        };
        let range = || self.ranges(scan, &rows, &keys, parts).into_iter().find(is_disjoint);
        let (range, disjoint) = nearest.is_none().then(range).flatten().unzip();
        if let Some(Bound { test, key, cmp }) = nearest.or(range) {
            index.sql = format!("SELECT * FROM ({rows}) ORDER BY {order}");
            index.matches = Matches::Nearest { key, cmp };
            index.assumption = disjoint.filter(|_| is_assumed);
            parts.open.retain(|condition| condition.test != test);
        } else if is_assumed {
            index.assumption = Some(Assumption::unique(&rows, &keys));
        } else {
            if !scan.order.is_empty() {
                index.sql = format!("SELECT * FROM ({rows}) ORDER BY {order}");
            }
            index.matches = Matches::Many { example };
        }
        Ok(index)
    }

    /// The lower bound of each value that must lie in a row's range, with what says that no two
    /// such ranges overlap.
    fn ranges(
        &self,
        scan: &Scan,
        rows: &str,
        keys: &[String],
        parts: &Parts,
    ) -> Vec<(Bound, Assumption)> {
        let range = |lower: Bound| {
            let mut uppers = parts.open.iter().filter_map(|open| self.upper_bound(open.test, scan));
            let (high, below) = uppers.find(|(key, _)| key.probe == lower.key.probe)?;
            let ends = [self.exprs.sql(lower.key.stored)?, self.exprs.sql(high.stored)?];
            let meets = if (lower.cmp, below) == (Cmp::Ge, Cmp::Le) { "<=" } else { "<" };
            Some((lower, Assumption::disjoint(rows, keys, ends, meets)))
        };
        parts.bounds.iter().copied().filter(Bound::is_lower).filter_map(range).collect()
    }

    /// `probe < stored` or `probe <= stored`, perhaps with `OR stored IS NULL` for a range with no end.
    fn upper_bound(&self, test: ExprId, scan: &Scan) -> Option<(Key, Cmp)> {
        let plain = |test| {
            self.comparison(test, scan.binder).filter(|(_, cmp)| matches!(cmp, Cmp::Lt | Cmp::Le))
        };
        let (Op::Or, &[a, b]) = (&self.exprs[test].op, &self.exprs[test].args[..]) else {
            return plain(test);
        };
        [(a, b), (b, a)].into_iter().find_map(|(bound, is_open)| {
            let is_open = &self.exprs[is_open];
            plain(bound).filter(|(key, _)| {
                // A cast that widens the end is NULL only where the end is.
                let end = &self.exprs[key.stored];
                is_open.op == Op::IsNull
                    && (is_open.args == [key.stored]
                        || (end.op == Op::Cast { is_try: false } && is_open.args == end.args))
            })
        })
    }
}

/// The number of rows, the most that have the same keys, and the first key that repeats with two of
/// its rows.
fn survey(
    contents: &dyn Contents,
    rows: &str,
    keys: &[String],
) -> Result<(usize, usize, Option<Vec<Value>>)> {
    let survey = contents.query(&format!(
        "SELECT sum(size), max(size), arg_min((shown, low, high), low) FILTER (WHERE size > 1) \
         FROM ({})",
        groups(rows, keys),
    ))?;
    let [len, longest] = [0, 1].map(|at| survey.values[at][0].as_int().unwrap_or(0) as usize);
    Ok((len, longest, survey.values[2][0].items().map(<[_]>::to_vec)))
}
