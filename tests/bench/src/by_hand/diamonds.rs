//! `diamonds`: 26 features of an offer, from DECIMAL weights, measures and three joins.

use std::path::Path;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::lookup::unique;
use super::number::{Decimal, div_round, round, round_integer, to_integer};
use super::table::{Row, Table, Value, answer, request};
use super::text::{Label, first_chars};
use super::{Error, Setup, Workload};

request! {
    row_id: i64, carat: Decimal<2>, cut: &'a str, color: &'a str, clarity: &'a str, depth: f64,
    table_width: f64, price: i32, x: Option<f64>, y: Option<f64>, z: Option<f64>,
}

answer! {
    row_id: i64, sku: &'a str, title: &'a str, size_label: Option<&'a str>, clarity_family: &'a str,
    is_colorless: bool, is_clean: bool, cut_rank: i32, tenths: i32, grams: Decimal<3>,
    is_just_over: bool, price_a_carat: f64, price_rounded: i32, price_with_tax: Decimal<2>,
    log_price: f64, tier: &'a str, volume: Option<f64>, density: Option<f64>,
    out_of_round: Option<f64>, lacks_depth: bool, has_ideal_shape: bool, spread: f64, depth_z: f64,
    grade_support: i32, list_price: Option<f64>, price_to_median: Option<f64>,
    is_bargain: Option<bool>,
}

pub struct Diamonds {
    cuts: FxHashMap<&'static str, Cut>,
    /// How many were sold, and their mean price a carat.
    grades: FxHashMap<(&'static str, &'static str, &'static str), (i32, f64)>,
    median_prices: FxHashMap<(&'static str, i32), f64>,
}

struct Cut {
    rank: i32,
    mean_depth: f64,
    sd_depth: f64,
}

fn cut(row: Row<'_>) -> Setup<(&'static str, Cut)> {
    let name = row.get("cut")?;
    let rank = ["Fair", "Good", "Very Good", "Premium"].iter().position(|&it| it == name);
    let rank = rank.map_or(5, |at| at as i32 + 1);
    Ok((name, Cut { rank, mean_depth: row.get("mean_depth")?, sd_depth: row.get("sd_depth")? }))
}

impl Workload for Diamonds {
    type In<'a> = In<'a>;
    type Out<'a> = Out<'a>;

    fn load(statics: &Path) -> Setup<Self> {
        let table = |name| Table::read(statics, name);
        Ok(Self {
            cuts: unique(table("cuts")?.map(cut)?)?,
            grades: unique(table("grades")?.map(|r| {
                Ok((
                    (r.get("cut")?, r.get("color")?, r.get("clarity")?),
                    (r.get("n_sold")?, r.get("mean_a_carat")?),
                ))
            })?)?,
            median_prices: unique(
                table("sizes")?
                    .map(|r| Ok(((r.get("clarity")?, r.get("size")?), r.get("median_price")?)))?,
            )?,
        })
    }

    #[inline]
    fn run<'a>(&self, d: &'a In<'_>, bump: &'a Bump) -> Result<Option<Out<'a>>, Error> {
        if !(d.carat.0 >= 30 && d.price > 0 && d.depth < 65.0) {
            return Ok(None);
        }
        let Some(cut) = self.cuts.get(d.cut) else { return Ok(None) };
        let (carat, price, tenths) =
            (d.carat.double(), f64::from(d.price), div_round(d.carat.0, 10) as i32);
        let grade = self.grades.get(&(d.cut, d.color, d.clarity));
        let median = self.median_prices.get(&(d.clarity, tenths));
        let volume = d.x.zip(d.y).zip(d.z).map(|((x, y), z)| x * y * z);
        let (label, width) = (|| Label::new(bump), d.x.map(to_integer).transpose()?);
        let spread = d.table_width - d.depth;
        Ok(Some(Out {
            row_id: d.row_id,
            sku: label()
                .upper(first_chars(d.cut, 2))
                .text("-")
                .text(d.color)
                .text("-")
                .lower(d.clarity)
                .end(),
            title: label().lower(d.cut).text(" ").number(tenths).text("/10 ").text(d.color).end(),
            size_label: width
                .map(|it| label().text(d.clarity).text("@").number(it).text("mm").end()),
            clarity_family: &d.clarity[..d
                .clarity
                .bytes()
                .rposition(|it| !matches!(it, b'1' | b'2'))
                .map_or(0, |at| at + 1)],
            is_colorless: matches!(d.color.as_bytes(), [b'D'..=b'F']),
            is_clean: d.clarity.starts_with("VV") || d.clarity == "IF",
            cut_rank: cut.rank,
            tenths,
            grams: Decimal(d.carat.0 * 2),
            is_just_over: d.carat.0 % 50 < 5,
            price_a_carat: round(price / carat, 100.0),
            price_rounded: round_integer(d.price, 100)?,
            price_with_tax: Decimal(div_round(i64::from(d.price) * 10825, 100)),
            log_price: price.ln(),
            tier: ["gift", "fine", "luxury"]
                [usize::from(d.price >= 1000) + usize::from(d.price >= 5000)],
            volume,
            density: volume.map(|it| round(carat / it * 1000.0, 10.0)),
            out_of_round: d.x.zip(d.y).map(|(x, y)| (x - y).abs() / x),
            lacks_depth: d.z.is_none(),
            has_ideal_shape: (59.0..=63.0).contains(&d.depth)
                & (54.0..=58.0).contains(&d.table_width),
            spread: if spread < -10.0 { -10.0 } else { spread },
            depth_z: (d.depth - cut.mean_depth) / cut.sd_depth,
            grade_support: grade.map_or(0, |it| it.0),
            list_price: grade.map(|it| (carat * it.1).round()),
            price_to_median: median.map(|it| price / it),
            is_bargain: median.map(|it| price < 0.8 * it),
        }))
    }

    fn request(row: Row<'_>) -> Setup<In<'static>> {
        In::read(row)
    }

    fn values<'a>(out: &Self::Out<'a>) -> Vec<Value<'a>> {
        out.values()
    }
}
