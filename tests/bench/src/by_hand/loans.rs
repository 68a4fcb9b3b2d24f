//! `loans`: 27 features of an application, from labels, money and four joins.

use std::path::Path;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::lookup::unique;
use super::number::{Decimal, and, div_round, greater, mul_add, round, round_integer, to_integer};
use super::table::{Row, Table, Value, answer, request};
use super::text::{Label, first_chars};
use super::{Error, Setup, Workload};

request! {
    row_id: i64, amount: Decimal<2>, term: &'a str, rate: Decimal<2>, sub_grade: &'a str,
    state: &'a str, verification: &'a str, income: f64, employment: Option<&'a str>,
    delinquencies: i32, inquiries: i32, revolving_use: Option<f64>, instalment_balance: i32,
    instalment_limit: i32,
}

answer! {
    row_id: i64, grade: &'a str, segment: &'a str, profile: &'a str, history_key: Option<&'a str>,
    months: i32, years_employed: Option<i32>, is_unverified: bool, yearly_interest: Decimal<2>,
    principal_a_month: f64, amount_to_income: f64, cost_percent: f64, balance_rounded: i32,
    instalment_use: Option<f64>, headroom: i32, log_income: f64, income_band: i32,
    income_class: &'a str, use_clipped: f64, is_stretched: Option<bool>, black_marks: i32,
    grade_bad_rate: f64, rate_above_grade: f64, income_z: Option<f64>, local_bad_rate: f64,
    usual_amount: f64, is_above_usual: Option<bool>, is_new_segment: bool,
}

type Pair = (&'static str, &'static str);

pub struct Loans {
    /// The share that went bad, and the mean rate.
    grades: FxHashMap<&'static str, (f64, f64)>,
    /// The incomes' mean and deviation.
    states: FxHashMap<&'static str, (f64, f64)>,
    /// The bad loans, and all.
    state_checks: FxHashMap<Pair, (i32, i32)>,
    mean_amounts: FxHashMap<Pair, f64>,
}

impl Workload for Loans {
    type In<'a> = In<'a>;
    type Out<'a> = Out<'a>;

    fn load(statics: &Path) -> Setup<Self> {
        let table = |name| Table::read(statics, name);
        Ok(Self {
            grades: unique(
                table("grades")?.map(|r| {
                    Ok((r.get("sub_grade")?, (r.get("bad_rate")?, r.get("mean_rate")?)))
                })?,
            )?,
            states: unique(
                table("states")?
                    .map(|r| Ok((r.get("state")?, (r.get("mean_income")?, r.get("sd_income")?))))?,
            )?,
            state_checks: unique(table("state_checks")?.map(|r| {
                Ok((
                    (r.get("state")?, r.get("verification")?),
                    (r.get("n_bad")?, r.get("n_loans")?),
                ))
            })?)?,
            mean_amounts: unique(table("employment_checks")?.map(|r| {
                Ok(((r.get("verification")?, r.get("employment")?), r.get("mean_amount")?))
            })?)?,
        })
    }

    #[inline]
    fn run<'a>(&self, l: &'a In<'_>, bump: &'a Bump) -> Result<Option<Out<'a>>, Error> {
        let (amount, rate) = (l.amount.double(), l.rate.double());
        let amount_to_income = amount / l.income;
        // This also drops a NaN income, so Rust's comparisons agree with SQL's below.
        if !(l.income > 0.0 && l.amount.0 >= 200_000 && amount_to_income < 0.45) {
            return Ok(None);
        }
        let Some(&(bad_rate, mean_rate)) = self.grades.get(l.sub_grade) else { return Ok(None) };
        let (n_bad, n_loans) =
            self.state_checks.get(&(l.state, l.verification)).copied().unwrap_or((0, 0));
        let usual =
            l.employment.and_then(|it| self.mean_amounts.get(&(l.verification, it))).copied();
        let months: i32 =
            l.term[first_chars(l.term, 5).len()..].parse().map_err(|_| Error::Cast)?;
        let passed: usize =
            [35e3, 60e3, 90e3, 150e3].map(|it| usize::from(l.income >= it)).iter().sum();
        let label = || Label::new(bump);
        Ok(Some(Out {
            row_id: l.row_id,
            grade: first_chars(l.sub_grade, 1),
            segment: label()
                .lower(l.state)
                .text("/")
                .upper(first_chars(l.verification, 3))
                .text("/")
                .text(l.sub_grade)
                .end(),
            profile: label()
                .text(l.sub_grade)
                .text(":")
                .text(l.employment.unwrap_or(""))
                .text(":")
                .number(l.inquiries)
                .end(),
            history_key: l.employment.map(|it| {
                label().text(l.state).text("-").number(l.delinquencies).text("-").upper(it).end()
            }),
            months,
            years_employed: l.employment.and_then(years),
            is_unverified: l.verification.starts_with("Not"),
            yearly_interest: Decimal(div_round(l.amount.0 * l.rate.0, 10_000)),
            principal_a_month: round(amount / f64::from(months), 100.0),
            amount_to_income,
            cost_percent: round(amount * (1.0 + rate / 100.0) / l.income * 100.0, 10.0),
            balance_rounded: round_integer(l.instalment_balance, 1000)?,
            instalment_use: (l.instalment_limit != 0)
                .then(|| f64::from(l.instalment_balance) / f64::from(l.instalment_limit)),
            headroom: l
                .instalment_limit
                .checked_sub(l.instalment_balance)
                .ok_or(Error::Overflow)?
                .max(0),
            log_income: l.income.ln(),
            income_band: to_integer((l.income / 10000.0).floor())?,
            income_class: ["low", "modest", "middle", "high", "top"][passed],
            use_clipped: l.revolving_use.unwrap_or(50.0).min(100.0) / 100.0,
            is_stretched: and(l.revolving_use.map(|it| greater(it, 80.0)), l.inquiries >= 2),
            black_marks: mul_add(l.delinquencies, 3, l.inquiries)?,
            grade_bad_rate: bad_rate,
            rate_above_grade: rate - mean_rate,
            income_z: self.states.get(l.state).map(|(mean, sd)| (l.income - mean) / sd),
            local_bad_rate: (f64::from(n_bad) + 30.0 * bad_rate) / f64::from(n_loans + 30),
            usual_amount: usual.unwrap_or(15000.0),
            is_above_usual: usual.map(|it| amount > it),
            is_new_segment: usual.is_none(),
        }))
    }

    fn request(row: Row<'_>) -> Setup<In<'static>> {
        In::read(row)
    }

    fn values<'a>(out: &Self::Out<'a>) -> Vec<Value<'a>> {
        out.values()
    }
}

#[inline]
fn years(employment: &str) -> Option<i32> {
    match employment.strip_prefix("emp_")?.as_bytes() {
        [digit @ b'1'..=b'9'] => Some(i32::from(digit - b'0')),
        b"lt_1" => Some(0),
        b"ge_10" => Some(10),
        _ => None,
    }
}
