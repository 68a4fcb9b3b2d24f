//! `cities`: 27 features of a place, from names in many alphabets and four joins.

use std::path::Path;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::lookup::unique;
use super::number::{Decimal, round, round_integer, to_integer};
use super::table::{Row, Table, Value, answer, request};
use super::text::{Label, first_chars, last_chars};
use super::{Error, Setup, Workload};

request! {
    row_id: i64, name: &'a str, country: &'a str, region: Option<&'a str>, zone: &'a str,
    latitude: f64, longitude: f64, population: i32,
}

answer! {
    row_id: i64, code: &'a str, name_key: &'a str, label: &'a str, place: &'a str, area: &'a str,
    letters: i64, has_space: bool, is_saint: bool, ending: &'a str, is_capital: bool, cell: &'a str,
    latitude_rounded: f64, longitude_rounded: f64, is_tropical: bool, parallel_scale: f64,
    solar_offset: i32, east_in_zone: Option<f64>, population_rounded: i32, log_population: f64,
    size: &'a str, next_year: Decimal<3>, share: f64, density: Option<f64>,
    share_of_largest: Option<f64>, places_in_region: i32, country_in_zone: Option<f64>,
    currency: &'a str,
}

type Pair = (&'static str, &'static str);

pub struct Cities {
    countries: FxHashMap<&'static str, Country>,
    /// Its places, and their mean longitude.
    zones: FxHashMap<&'static str, (i32, f64)>,
    /// Its places, and the largest's population.
    regions: FxHashMap<Pair, (i32, i32)>,
    country_zones: FxHashMap<Pair, i32>,
}

struct Country {
    continent: &'static str,
    capital: &'static str,
    currency: &'static str,
    population: f64,
    density: Option<f64>,
}

fn country(row: Row<'_>) -> Setup<(&'static str, Country)> {
    let (population, area) = (row.get::<i64>("population")? as f64, row.get::<i32>("area")?);
    let country = Country {
        continent: row.get("continent")?,
        capital: row.get("capital")?,
        currency: row.get::<Option<&str>>("currency")?.unwrap_or("none").to_lowercase().leak(),
        population,
        density: (area != 0).then(|| population / f64::from(area)),
    };
    Ok((row.get("country")?, country))
}

impl Workload for Cities {
    type In<'a> = In<'a>;
    type Out<'a> = Out<'a>;

    fn load(statics: &Path) -> Setup<Self> {
        let table = |name| Table::read(statics, name);
        Ok(Self {
            countries: unique(table("countries")?.map(country)?)?,
            zones: unique(
                table("zones")?.map(|r| {
                    Ok((r.get("zone")?, (r.get("n_places")?, r.get("mean_longitude")?)))
                })?,
            )?,
            regions: unique(table("regions")?.map(|r| {
                Ok(((r.get("country")?, r.get("region")?), (r.get("n_places")?, r.get("largest")?)))
            })?)?,
            country_zones: unique(
                table("country_zones")?
                    .map(|r| Ok(((r.get("country")?, r.get("zone")?), r.get("n_places")?)))?,
            )?,
        })
    }

    #[inline]
    fn run<'a>(&self, p: &'a In<'_>, bump: &'a Bump) -> Result<Option<Out<'a>>, Error> {
        if p.population < 17000 {
            return Ok(None);
        }
        let Some(country) = self.countries.get(p.country) else { return Ok(None) };
        let population = f64::from(p.population);
        let share = population / country.population;
        if share >= 0.2 {
            return Ok(None);
        }
        let zone = self.zones.get(p.zone);
        let region = p.region.and_then(|it| self.regions.get(&(p.country, it)));
        let in_zone = self.country_zones.get(&(p.country, p.zone));
        let mut parts = p.zone.as_bytes().split(|&byte| byte == b'/').map(<[u8]>::len);
        let area = &p.zone[..parts.next().unwrap_or(0)];
        let town = parts.next().map_or("", |len| &p.zone[area.len() + 1..][..len]);
        let (north, east) = (to_integer(p.latitude.abs())?, to_integer(p.longitude.abs())?);
        let passed: usize =
            [30_000, 100_000, 1_000_000].map(|it| usize::from(p.population >= it)).iter().sum();
        let label = || Label::new(bump);
        Ok(Some(Out {
            row_id: p.row_id,
            code: label().upper(first_chars(p.name, 3)).text("/").lower(p.country).end(),
            name_key: label().lower(p.name).end(),
            label: label()
                .text(p.country)
                .text(".")
                .text(p.region.unwrap_or(""))
                .text(".")
                .number(p.population / 1000)
                .text("k")
                .end(),
            place: label().text(country.continent).text(":").text(town).end(),
            area,
            letters: p.name.chars().count() as i64,
            has_space: p.name.as_bytes().contains(&b' '),
            is_saint: p.name.starts_with("San ") || p.name.starts_with("Santa "),
            ending: last_chars(p.name, 2),
            is_capital: p.name == country.capital,
            cell: label()
                .text(&"SN"[usize::from(p.latitude >= 0.0)..][..1])
                .number(north)
                .text(&"WE"[usize::from(p.longitude >= 0.0)..][..1])
                .number(east)
                .end(),
            latitude_rounded: round(p.latitude, 10.0),
            longitude_rounded: round(p.longitude, 10.0),
            is_tropical: p.latitude.abs() < 23.44,
            parallel_scale: (8100.0 - p.latitude * p.latitude).sqrt() / 90.0,
            solar_offset: to_integer((p.longitude / 15.0).round())?,
            east_in_zone: zone.map(|(_, mean)| p.longitude - mean),
            population_rounded: round_integer(p.population, 10_000)?,
            log_population: population.log10(),
            size: ["town", "city", "large city", "metropolis"][passed],
            next_year: Decimal(i64::from(p.population) * 1015),
            share,
            density: country.density,
            share_of_largest: region.map(|&(_, largest)| population / f64::from(largest)),
            places_in_region: region.map_or(0, |it| it.0),
            country_in_zone: in_zone
                .zip(zone)
                .map(|(&own, &(all, _))| f64::from(own) / f64::from(all)),
            currency: country.currency,
        }))
    }

    fn request(row: Row<'_>) -> Setup<In<'static>> {
        In::read(row)
    }

    fn values<'a>(out: &Self::Out<'a>) -> Vec<Value<'a>> {
        out.values()
    }
}
