//! `housing`: 25 features of a market's month, from dates, many NULLs and three joins.

use std::path::Path;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::calendar::Date;
use super::lookup::{Dense, unique};
use super::number::{Decimal, greater, round, round_integer, to_integer};
use super::table::{Row, Table, Value, answer, request};
use super::text::{Label, first_chars};
use super::{Error, Setup, Workload};

request! {
    row_id: i64, city: &'a str, day: Date, sales: Option<i32>, volume: Option<i64>,
    median: Option<i32>, listings: Option<i32>, inventory: Option<f64>,
}

answer! {
    row_id: i64, period_key: &'a str, report: &'a str, is_county: bool, year: i64, is_summer: bool,
    days: i64, is_recession: bool, mean_price: Option<f64>, skew: Option<f64>,
    median_rounded: Option<i32>, commission: Option<Decimal<2>>, millions: Option<f64>,
    log_sales: f64, turnover: Option<f64>, lacks_listings: bool, unsold: i32, market: &'a str,
    days_of_stock: Option<i32>, sales_z: f64, is_record: bool, is_dear_city: bool, season: f64,
    adjusted_sales: f64, price_to_state: Option<f64>, is_hot: Option<bool>,
}

pub struct Housing {
    markets: FxHashMap<&'static str, Market>,
    state_prices: Dense<f64>,
}

struct Market {
    slug: &'static str,
    mean_sales: f64,
    sd_sales: f64,
    most_sales: i32,
    is_dear: bool,
    /// By month, from 1.
    seasons: [f64; 13],
}

fn market(row: Row<'_>) -> Setup<(&'static str, Market)> {
    let city: &str = row.get("city")?;
    let market = Market {
        slug: city.replace(' ', "_").to_lowercase().leak(),
        mean_sales: row.get("mean_sales")?,
        sd_sales: row.get("sd_sales")?,
        most_sales: row.get("most_sales")?,
        is_dear: row.get::<f64>("mean_price")? > 150_000.0,
        seasons: [1.0; 13],
    };
    Ok((city, market))
}

impl Workload for Housing {
    type In<'a> = In<'a>;
    type Out<'a> = Out<'a>;

    fn load(statics: &Path) -> Setup<Self> {
        let mut markets = unique(Table::read(statics, "markets")?.map(market)?)?;
        for row in Table::read(statics, "seasons")?.rows() {
            if let Some(market) = markets.get_mut(row.get::<&str>("city")?) {
                market.seasons[row.get::<i32>("month_number")? as usize] = row.get("factor")?;
            }
        }
        let years = Table::read(statics, "years")?
            .map(|r| Ok((r.get::<i32>("year_number")?.into(), r.get("state_price")?)))?;
        Ok(Self { markets, state_prices: Dense::new(years)? })
    }

    #[inline]
    fn run<'a>(&self, h: &'a In<'_>, bump: &'a Bump) -> Result<Option<Out<'a>>, Error> {
        let Some(count @ 20..) = h.sales else { return Ok(None) };
        let Some(market) = self.markets.get(h.city) else { return Ok(None) };
        let (civil, sales) = (h.day.civil(), f64::from(count));
        let (season, median) = (market.seasons[civil.month as usize], h.median.map(f64::from));
        let prices = median.zip(self.state_prices.get(civil.year));
        let mean_price = h.volume.map(|it| it as f64 / sales);
        let report =
            Label::new(bump).upper(first_chars(h.city, 3)).text("-").number(civil.month).text("-");
        let report = match h.listings {
            Some(listings) => report.number(listings).end(),
            None => report.end(),
        };
        let (is_dear, is_scarce) =
            (prices.map(|(own, all)| own - all > 20000.0), h.inventory.map(|it| it < 5.0));
        let passed = |it: f64| usize::from(!greater(4.0, it)) + usize::from(!greater(7.0, it));
        let commission = |volume: i64| volume.checked_mul(3).map(Decimal).ok_or(Error::Overflow);
        Ok(Some(Out {
            row_id: h.row_id,
            period_key: Label::new(bump)
                .text(market.slug)
                .text("/")
                .number(civil.year)
                .text("q")
                .number(civil.month.div_ceil(3))
                .end(),
            report,
            is_county: h.city.ends_with(" County"),
            year: civil.year.into(),
            is_summer: (5..=8).contains(&civil.month),
            days: i64::from(h.day.0) - 10957,
            is_recession: (13848..14426).contains(&h.day.0),
            mean_price,
            skew: mean_price.zip(median).map(|(mean, median)| round(mean / median, 1000.0)),
            median_rounded: h.median.map(|it| round_integer(it, 10_000)).transpose()?,
            commission: h.volume.map(commission).transpose()?,
            millions: h.volume.map(|it| round(it as f64 / 1e6, 10.0)),
            log_sales: sales.ln(),
            turnover: h.listings.filter(|&it| it != 0).map(|it| sales / f64::from(it)),
            lacks_listings: h.listings.is_none(),
            unsold: h.listings.unwrap_or(0).checked_sub(count).ok_or(Error::Overflow)?,
            market: ["sellers", "balanced", "buyers", "unknown"][h.inventory.map_or(3, passed)],
            days_of_stock: h.inventory.map(|it| to_integer(it * 30.0)).transpose()?,
            sales_z: (sales - market.mean_sales) / market.sd_sales,
            is_record: count > market.most_sales,
            is_dear_city: market.is_dear,
            season,
            adjusted_sales: (sales / season).round(),
            price_to_state: prices.map(|(own, all)| own / all),
            is_hot: if is_dear == Some(false) || is_scarce == Some(false) {
                Some(false)
            } else {
                is_dear.and(is_scarce)
            },
        }))
    }

    fn request(row: Row<'_>) -> Setup<In<'static>> {
        In::read(row)
    }

    fn values<'a>(out: &Self::Out<'a>) -> Vec<Value<'a>> {
        out.values()
    }
}
