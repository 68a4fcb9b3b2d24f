//! Asks DuckDB what a scan's keys prove about its rows, and chooses how they are found.

use specgen_ir::Cmp;
use specgen_ir::error::{Error, Result};

use super::sql::clause;
use super::{Condition, ExprId, Index, Key, Matches, Op, Planner, Scan, Take};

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
    pub fn build_index(&mut self, scan: &mut Scan, is_first: bool) -> Result<Vec<Bound>> {
        let mut spans =
            scan.conditions.iter().filter(|c| self.exprs[c.test].reads.contains(&scan.binder));
        scan.span = spans.find_map(|c| self.exprs[c.test].span.clone()).or(scan.span.take());
        if self.facts.has_too_many_rows(&scan.source.sql) {
            let filters = clause(" WHERE ", &self.divide(scan, is_first, false).filters, " AND ");
            if self.facts.has_too_many_rows(&format!("FROM ({}){filters}", scan.source.sql)) {
                return Err(super::facts::too_many_rows(&scan.source.name).at(scan.span.clone()));
            }
        }
        // An expression may fail on a row that no request reaches. Then requests evaluate it.
        let attempt = |evaluates| {
            let mut parts = self.divide(scan, is_first, evaluates);
            self.index(scan, &mut parts).map(|index| (index, parts))
        };
        let (index, parts) =
            attempt(true).or_else(|_| attempt(false)).map_err(|e| without_span(e, scan))?;
        (scan.index, scan.conditions) = (Some(index), parts.open);
        Ok(parts.bounds)
    }

    fn divide(&self, scan: &Scan, is_first: bool, evaluates: bool) -> Parts {
        let mut parts = Parts::default();
        let sql = |id: ExprId| self.exprs.sql(id).filter(|_| evaluates || !self.can_fail(id));
        for (at, &condition) in scan.conditions.iter().enumerate() {
            let test = condition.test;
            if let Some(filter) = self.exprs.is_of(test, scan.binder).then(|| sql(test)).flatten() {
                parts.filters.push(filter);
                continue;
            }
            // A probe is evaluated first, so it may fail only if DuckDB would get to it too.
            let is_reached = condition.is_join_key || (is_first && at == parts.filters.len());
            let comparison = self.comparison(test, scan.binder).filter(|(key, _)| {
                sql(key.stored).is_some() && (is_reached || !self.can_fail(key.probe))
            });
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

    fn index(&self, scan: &Scan, parts: &mut Parts) -> Result<Index> {
        let stored = |key: &Key| self.exprs.sql(key.stored).unwrap_or_default();
        let keys: Vec<String> = parts.keys.iter().map(stored).collect();
        let compared = parts.keys.iter().chain(parts.bounds.iter().map(|bound| &bound.key));
        let present = compared.filter(|key| !key.matches_null);
        let present: Vec<_> = present.map(|key| format!("{} IS NOT NULL", stored(key))).collect();
        let numbered = format!("SELECT *, row_number() OVER () AS n FROM ({})", scan.source.sql);
        let filters = clause(" WHERE ", &[parts.filters.clone(), present].concat(), " AND ");
        let rows = format!("SELECT * FROM ({numbered}){filters}");
        let (len, longest_run, example) = self.survey(scan, &rows, &keys)?;
        let mut index =
            Index { sql: rows, len, longest_run, keys: parts.keys.clone(), matches: Matches::One };
        let Some(example) = example else { return Ok(index) };

        let takes_one = matches!(scan.take, Take::First | Take::Any);
        let order = self.exprs.order_sql(&scan.order).unwrap_or_default();
        let order = [order, vec!["n".into()]].concat().join(", ");
        let partition = clause("PARTITION BY ", &keys, ", ");
        let rows = &index.sql;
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
            index.len = self.survey(scan, &index.sql, &[])?.0;
        } else if let Some(Bound { test, key, cmp }) =
            nearest.or_else(|| self.disjoint_ranges(scan, rows, &partition, parts))
        {
            index.sql = format!("SELECT * FROM ({rows}) ORDER BY {order}");
            index.matches = Matches::Nearest { key, cmp };
            parts.open.retain(|condition| condition.test != test);
        } else {
            if !scan.order.is_empty() {
                index.sql = format!("SELECT * FROM ({rows}) ORDER BY {order}");
            }
            index.matches = Matches::Many { example };
        }
        Ok(index)
    }

    /// The number of rows, the most that have the same keys, and two that do.
    fn survey(
        &self,
        scan: &Scan,
        rows: &str,
        keys: &[String],
    ) -> Result<(usize, usize, Option<String>)> {
        let shown = keys.iter().map(|key| format!("coalesce(CAST({key} AS VARCHAR), 'NULL')"));
        let shown = [clause("", &shown.collect::<Vec<_>>(), " || ', ' || "), "''".into()];
        let groups = format!(
            "SELECT count(*) AS size, min(n) AS low, max(n) AS high, any_value({}) AS shown \
             FROM ({rows}){}",
            shown[usize::from(keys.is_empty())],
            clause(" GROUP BY ", keys, ", "),
        );
        let survey = self.facts.query(&format!(
            "SELECT sum(size), max(size), arg_min([shown, low::VARCHAR, high::VARCHAR], low) \
             FILTER (WHERE size > 1) FROM ({groups})"
        ))?;
        let [len, longest] = [0, 1].map(|at| survey.values[at][0].as_int().unwrap_or(0) as usize);
        let name = &scan.source.name;
        let example = survey.values[2][0].items().map(|items| {
            let [key, low, high] = [0, 1, 2].map(|at| items[at].as_text().unwrap_or_default());
            match keys {
                [] => format!("the join has no key, and `{name}` has {len} rows"),
                _ => format!("rows {low} and {high} of `{name}` both have the key ({key})"),
            }
        });
        Ok((len, longest, example))
    }

    /// The lower bound of a value that must lie in a row's range, if no two ranges overlap.
    fn disjoint_ranges(
        &self,
        scan: &Scan,
        rows: &str,
        partition: &str,
        parts: &Parts,
    ) -> Option<Bound> {
        parts.bounds.iter().copied().filter(Bound::is_lower).find(|lower| {
            let mut uppers = parts.open.iter().filter_map(|open| self.upper_bound(open.test, scan));
            uppers.find(|(key, _)| key.probe == lower.key.probe).is_some_and(|(high, below)| {
                let [low, high] = [lower.key, high].map(|key| self.exprs.sql(key.stored).unwrap_or_default());
                let meets = if (lower.cmp, below) == (Cmp::Ge, Cmp::Le) { "<=" } else { "<" };
                // Equal starts count too: an empty range must not hide another.
                let overlaps = self.facts.query(&format!(
                    "SELECT 1 FROM ({rows}) WINDOW w AS ({partition} ORDER BY {low}) \
                     QUALIFY lag(n) OVER w IS NOT NULL AND \
                     (coalesce({low} {meets} lag({high}) OVER w, true) OR {low} = lag({low}) OVER w) LIMIT 1"
                ));
                overlaps.is_ok_and(|overlaps| overlaps.len == 0)
            })
        })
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

/// DuckDB's position is in our own SQL, which the user never saw.
pub(super) fn without_span(error: Error, scan: &Scan) -> Error {
    Error::refused(format!("cannot read `{}`: {}", scan.source.name, error.message()))
        .at(scan.span.clone())
}
