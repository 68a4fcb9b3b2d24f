//! With `stream`, the answer to hold to is DuckDB's for all the events in one table.

use std::collections::HashMap;

use specgen_ir::value::Value;
use specgen_sql::plan::Slack;

use super::{Answer, Finding, Oracle, Verdict};

type Row = Vec<Value>;

impl Oracle<'_> {
    /// The findings for a whole stream, in its order. An event that trapped is in no frame.
    pub(super) fn judge_events(&mut self, events: &[Row], ours: &[Answer]) -> Vec<Finding> {
        let answered = Vec::from_iter((0..events.len()).filter(|&at| ours[at].is_ok()));
        let rows = Vec::from_iter(ours.iter().flatten().cloned());
        let all = |verdict, theirs: Option<Answer>| {
            let finding = |&request| Finding { request, verdict, theirs: theirs.clone() };
            answered.iter().map(finding).collect()
        };
        let theirs =
            match self.answer(&Vec::from_iter(answered.iter().map(|&at| events[at].clone()))) {
                Ok(Ok(theirs)) => self.share_out(&rows, theirs),
                Ok(Err(kind)) => {
                    let verdict = Verdict::of(&Ok(Vec::new()), &Err(kind), &[]);
                    return all(verdict.unwrap_or(Verdict::Unknown), Some(Err(kind)));
                }
                Err(_) => return all(Verdict::Unknown, None),
            };
        let findings = answered.iter().zip(theirs).filter_map(|(&request, theirs)| {
            let theirs = Ok(theirs);
            let verdict = Verdict::of(&ours[request], &theirs, &self.slacks)?;
            Some(Finding { request, verdict, theirs: Some(theirs) })
        });
        findings.collect()
    }

    /// Gives each event its share of DuckDB's rows, which come in any order. `ours` only tell whose
    /// a row is: by all its values, or else by those that no window could have changed.
    pub fn share_out(&self, ours: &[Vec<Row>], theirs: Vec<Row>) -> Vec<Vec<Row>> {
        let flat = ours.concat();
        if let Some(ordered) = self.in_our_order(&flat, &theirs) {
            let mut ordered = ordered.into_iter();
            return ours.iter().map(|rows| ordered.by_ref().take(rows.len()).collect()).collect();
        }
        let mut shares: Vec<Vec<Row>> = vec![Vec::new(); ours.len()];
        let (mut left, width) = (theirs, self.slacks.len());
        let exact = Vec::from_iter((0..width).filter(|&at| self.slacks[at] == Slack::None));
        for columns in [Vec::from_iter(0..width), exact, vec![0], Vec::new()] {
            // As text, any NaN is as any other.
            let text =
                |row: &Row| format!("{:?}", Vec::from_iter(columns.iter().map(|&at| &row[at])));
            let mut wanted = HashMap::<String, Vec<usize>>::new();
            for (at, rows) in ours.iter().enumerate().rev() {
                for row in rows.iter().skip(shares[at].len()) {
                    wanted.entry(text(row)).or_default().push(at);
                }
            }
            left.retain(|row| {
                let owner = wanted.get_mut(&text(row)).and_then(Vec::pop);
                owner.map(|at| shares[at].push(row.clone())).is_none()
            });
        }
        shares.last_mut().into_iter().for_each(|last| last.append(&mut left));
        shares
    }
}
