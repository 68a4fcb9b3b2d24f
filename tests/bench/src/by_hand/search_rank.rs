//! `search_rank`: scores one search's candidates, and describes the best five.
//!
//! It sorts nothing. The best are kept as they come, and each is compared with the others once.

use std::cmp::Ordering;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::lookup::unique;
use super::table::{Row, Table, Value, values};
use super::{Error, Setup};

const KEPT: usize = 5;

#[derive(Clone, Copy)]
pub struct In<'a> {
    pub row_id: i64,
    pub search_id: i64,
    pub wanted_minute: Option<i32>,
    pub carrier: Option<&'a str>,
    pub tailnum: Option<&'a str>,
    pub origin: Option<&'a str>,
    pub dep_minute: Option<i32>,
}

pub struct Out {
    row_id: i64,
    search_id: i64,
    place: i64,
    choice_probability: Option<f64>,
    candidates: i64,
    airports: i64,
    lateness_rank: f64,
    minutes_to_next: Option<i32>,
    place_in_carrier: i64,
}

#[derive(Clone, Copy)]
struct Carrier {
    number: usize,
    lateness: f64,
    delay: f64,
}

#[derive(Clone, Copy)]
struct Candidate {
    row_id: i64,
    score: Option<f64>,
    weight: f64,
    /// NULL is the greatest.
    minute: i64,
    carrier: usize,
}

pub struct SearchRank<'a> {
    carriers: FxHashMap<&'static str, Carrier>,
    roominess: FxHashMap<&'static str, f64>,
    candidates: Vec<Candidate>,
    origins: Vec<&'a str>,
    answer: Vec<Out>,
}

impl Candidate {
    fn beats(&self, other: &Self) -> bool {
        match self.score.partial_cmp(&other.score) {
            Some(Ordering::Equal) => self.row_id < other.row_id,
            order => order == Some(Ordering::Greater),
        }
    }
}

impl<'a> SearchRank<'a> {
    pub fn load(statics: &Path) -> Setup<Self> {
        let mut number = 0;
        let carriers = Table::read(statics, "carrier_stats")?.map(|c| {
            number += 1;
            let lateness = 3.0 * c.get::<f64>("late_rate")?;
            let delay = c.get::<f64>("mean_arr_delay")? / 30.0;
            Ok((c.get("carrier")?, Carrier { number, lateness, delay }))
        })?;
        let planes = Table::read(statics, "planes")?.map(|p| {
            Ok((
                p.get("tailnum")?,
                f64::from(p.get::<Option<i32>>("seats")?.unwrap_or(100)) / 500.0,
            ))
        })?;
        let (candidates, origins, answer) = Default::default();
        Ok(Self {
            carriers: unique(carriers)?,
            roominess: unique(planes)?,
            candidates,
            origins,
            answer,
        })
    }

    #[inline]
    pub fn run(&mut self, rows: &[In<'a>]) -> Result<&[Out], Error> {
        let Self { carriers, roominess, candidates, origins, answer } = self;
        candidates.clear();
        origins.clear();
        answer.clear();
        let (mut best, mut kept) = ([0; KEPT + 1], 0);
        for row in rows {
            let Some(carrier) = row.carrier.and_then(|name| carriers.get(name)) else { continue };
            let room = row.tailnum.and_then(|it| roominess.get(it)).map_or(0.2, |&room| room);
            let gap = row.dep_minute.zip(row.wanted_minute).map(|(has, wants)| {
                has.checked_sub(wants).and_then(i32::checked_abs).ok_or(Error::Overflow)
            });
            let score = (gap.transpose()?)
                .map(|gap| f64::from(-gap) / 120.0 - carrier.lateness - carrier.delay + room);
            let minute = row.dep_minute.map_or(i64::MAX, i64::from);
            let new = Candidate {
                row_id: row.row_id,
                score,
                weight: 0.0,
                minute,
                carrier: carrier.number,
            };
            let mut place = kept;
            while place > 0 && new.beats(&candidates[best[place - 1]]) {
                best[place] = best[place - 1];
                place -= 1;
            }
            (best[place], kept) = (candidates.len(), KEPT.min(kept + 1));
            candidates.push(new);
            origins.extend(row.origin.filter(|origin| !origins.contains(origin)));
        }
        let most = candidates.get(best[0]).and_then(|first| first.score).unwrap_or(0.0);
        let mut total = 0.0;
        for candidate in &mut *candidates {
            candidate.weight = candidate.score.map_or(0.0, |score| (score - most).exp());
            total += candidate.weight;
        }
        for (place, &at) in best[..kept].iter().enumerate() {
            let own = candidates[at];
            let (mut earlier, mut next, mut better) = (0, i64::MAX, 0);
            for other in &*candidates {
                earlier += u32::from(other.minute < own.minute);
                let is_later = (other.minute, other.row_id) > (own.minute, own.row_id);
                next = next.min(if is_later { other.minute } else { i64::MAX });
            }
            for &other in &best[..place] {
                let other = &candidates[other];
                better += i64::from(other.carrier == own.carrier && other.score > own.score);
            }
            let wait = (next != i64::MAX).then(|| i32::try_from(next - own.minute));
            answer.push(Out {
                row_id: own.row_id,
                search_id: rows[0].search_id,
                place: place as i64 + 1,
                choice_probability: own.score.map(|_| own.weight / total),
                candidates: candidates.len() as i64,
                airports: origins.len() as i64,
                lateness_rank: f64::from(earlier) / (candidates.len() - 1).max(1) as f64,
                minutes_to_next: wait.transpose().or(Err(Error::Overflow))?,
                place_in_carrier: better + 1,
            });
        }
        Ok(answer)
    }
}

pub fn request(row: Row<'_>) -> Setup<In<'static>> {
    Ok(In {
        row_id: row.get("row_id")?,
        search_id: row.get("search_id")?,
        wanted_minute: row.get("wanted_minute")?,
        carrier: row.get("carrier")?,
        tailnum: row.get("tailnum")?,
        origin: row.get("origin")?,
        dep_minute: row.get("dep_minute")?,
    })
}

/// An answer's values in the order of `expected.parquet`.
pub fn values(out: &Out) -> Vec<Value<'static>> {
    values!(out: row_id, search_id, place, choice_probability, candidates, airports, lateness_rank,
        minutes_to_next, place_in_carrier)
}
