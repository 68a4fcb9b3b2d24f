//! With `key` or `group`, the answer to hold to is DuckDB's for many requests in one table.

use std::collections::{BTreeSet, HashMap};

use specgen_ir::Program;
use specgen_ir::requests::Key;
use specgen_ir::value::Value;
use specgen_sql::plan::{Leeway, Slack};

use super::verdict::are_both_right;
use super::{Answer, Finding, Oracle, Verdict};

/// A request that we answered with rows.
#[derive(Clone, Copy)]
pub(super) struct Answered<'a> {
    /// Its position.
    pub at: usize,
    pub request: &'a Vec<Value>,
    pub rows: &'a [Vec<Value>],
}

/// Splits requests into tables of at most `most`, in none of which two share a key or a group.
pub(super) fn tables<'a>(
    program: &Program,
    mut left: Vec<Answered<'a>>,
    most: usize,
) -> Vec<Vec<Answered<'a>>> {
    let mut tables = Vec::new();
    while !left.is_empty() {
        let mut taken = BTreeSet::new();
        let fits = |it: &Answered| {
            let options = [&program.key, &program.group].into_iter().filter(|it| !it.is_empty());
            let rows = it.request.chunks(program.inputs.len());
            let own: Vec<_> = options
                .flat_map(|columns| rows.clone().map(move |row| (columns, Key::of(row, columns))))
                .collect();
            let fits = own.iter().all(|key| !taken.contains(key));
            taken.extend(own.into_iter().filter(|_| fits));
            fits
        };
        let fitting: Vec<Answered>;
        (fitting, left) = left.into_iter().partition(fits);
        tables.extend(fitting.chunks(most).map(<[_]>::to_vec));
    }
    tables
}

/// How DuckDB's rows for a table differ from ours.
struct Difference<'a> {
    /// The requests of which some row is not among DuckDB's.
    suspects: Vec<Answered<'a>>,
    ours: Answer,
    theirs: Answer,
    verdict: Verdict,
}

/// Takes from `theirs` the rows that are ours too, and gives the requests that have others.
fn subtract<'a>(theirs: &mut Vec<Vec<Value>>, table: &[Answered<'a>]) -> Vec<Answered<'a>> {
    // As text, any NaN is as any other.
    let text = |row: &Vec<Value>| format!("{row:?}");
    let mut left = HashMap::<String, usize>::new();
    theirs.iter().for_each(|row| *left.entry(text(row)).or_default() += 1);
    let mut take = |row: &Vec<Value>| {
        left.get_mut(&text(row)).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    };
    let lacks = |it: &&Answered| it.rows.iter().filter(|row| !take(row)).count() > 0;
    let suspects = table.iter().filter(lacks).copied().collect();
    theirs.retain(take);
    suspects
}

impl Oracle<'_> {
    /// The findings for requests that can stand in one table.
    pub(super) fn together(&mut self, table: &[Answered]) -> Vec<Finding> {
        let suspects = match self.difference(table) {
            None => return Vec::new(),
            Some(Difference { verdict: Verdict::Rounding, suspects, .. }) => suspects,
            Some(_) => return self.culprits(table),
        };
        let finding =
            |it: &Answered| Finding { request: it.at, verdict: Verdict::Rounding, theirs: None };
        suspects.iter().map(finding).collect()
    }

    fn difference<'a>(&mut self, table: &[Answered<'a>]) -> Option<Difference<'a>> {
        let requests: Vec<_> = table.iter().map(|it| it.request.clone()).collect();
        let ours = Ok(table.iter().flat_map(|it| it.rows).cloned().collect());
        let (verdict, theirs) = match self.answer(&requests) {
            Ok(theirs) => (Verdict::of(&ours, &theirs, &self.slacks)?, theirs),
            Err(_) => (Verdict::Unknown, Ok(Vec::new())),
        };
        let mut suspects = subtract(&mut theirs.clone().unwrap_or_default(), table);
        if suspects.is_empty() {
            suspects = table.to_vec();
        }
        Some(Difference { suspects, ours, theirs, verdict })
    }

    /// The requests that differ on their own, and one that differs only beside the rest.
    fn culprits(&mut self, table: &[Answered]) -> Vec<Finding> {
        let alone = |it: &Answered| self.alone(it.at, it.request, &Ok(it.rows.to_vec()));
        let mut findings: Vec<Finding> = table.iter().filter_map(alone).collect();
        let mut rest = table.to_vec();
        rest.retain(|it| findings.iter().all(|found| found.request != it.at));
        findings.extend(self.entangled(rest));
        findings
    }

    /// Each of these requests has DuckDB's answer when it is alone.
    fn entangled(&mut self, mut table: Vec<Answered>) -> Option<Finding> {
        loop {
            let found = (table.len() > 1).then(|| self.difference(&table))??;
            let Difference { suspects, ours, theirs, verdict } = found;
            if verdict != Verdict::Wrong {
                let theirs = theirs.is_err().then_some(theirs);
                return Some(Finding { request: suspects[0].at, verdict, theirs });
            }
            // In a larger table DuckDB may break ties, and add, in another order.
            let columns = vec![Slack::None; self.slacks.len()];
            let mut all = Leeway { columns, has_open_rows: false, magnitude: 0.0 };
            let count = table.len();
            for suspect in &suspects {
                let own = self.leeway(suspect.request);
                if own.has_open_rows || own.columns.contains(&Slack::Any) {
                    table.retain(|it| it.at != suspect.at);
                }
                all.columns.iter_mut().zip(own.columns).for_each(|(all, own)| *all = own.max(*all));
                all.magnitude = all.magnitude.max(own.magnitude);
            }
            if table.len() == count {
                let is_wrong = !are_both_right(&ours, &theirs, &all);
                return is_wrong.then(|| self.witness(suspects[0], &table, theirs));
            }
        }
    }

    /// What DuckDB gives beyond the other requests' rows, with one other if that is enough.
    fn witness(&mut self, suspect: Answered, table: &[Answered], theirs: Answer) -> Finding {
        let others: Vec<_> = table.iter().copied().filter(|it| it.at != suspect.at).collect();
        let pair = others.iter().find_map(|&other| {
            let found = self.difference(&[suspect, other])?;
            (found.verdict == Verdict::Wrong).then(|| (vec![other], found.theirs))
        });
        let (others, mut theirs) = pair.unwrap_or((others, theirs));
        theirs.iter_mut().for_each(|rows| drop(subtract(rows, &others)));
        Finding { request: suspect.at, verdict: Verdict::Entangled, theirs: Some(theirs) }
    }
}
