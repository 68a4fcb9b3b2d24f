//! Gives values the types of their columns, and fails where that would round or cut one.

use std::fmt::Display;

use rustc_hash::FxHashMap;
use specgen_ir::error::{Error, Result};
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::{Column, Type, Unit};

/// How many characters of a value an error shows.
pub const SHOWN: usize = 60;

/// An expression, before it has its column's type.
pub struct Given {
    pub sql: String,
    pub ty: Type,
    /// Whether each of its values is known to fit that type.
    pub fits: bool,
}

/// The position of each wanted column among those that were found in `place`. Only one that
/// `is_needed` rejects may be missing.
pub fn match_names(
    place: impl Display,
    wanted: &[Column],
    found: &[Column],
    is_needed: impl Fn(usize) -> bool,
) -> Result<Vec<Option<usize>>> {
    let key = |column: &Column| column.name.to_ascii_lowercase();
    let places: FxHashMap<String, usize> = found.iter().map(key).zip(0..).collect();
    let matched = wanted.iter().enumerate().map(|(at, wanted)| match places.get(&key(wanted)) {
        None if is_needed(at) => {
            let listed: Vec<String> = found.iter().map(|c| Ident(&c.name).to_string()).collect();
            Err(Error::refused(format!("{place} has no column {}", Ident(&wanted.name)))
                .help(format!("its columns are {}", listed.join(", "))))
        }
        place => Ok(place.copied()),
    });
    matched.collect()
}

/// A query for the columns that were found at these places of `source`, as `columns`.
pub fn select_found(
    source: &str,
    found: &[Column],
    places: &[Option<usize>],
    columns: &[Column],
) -> String {
    let given = |Column { name, ty, .. }: &Column| Given {
        sql: format!("file.{}", Ident(name)),
        ty: ty.clone(),
        fits: false,
    };
    let values: Vec<_> = places.iter().map(|place| place.map(|at| given(&found[at]))).collect();
    select_as(source, &values, columns)
}

/// A query for `values` as `columns`. They know `source` as `file`.
pub fn select_as(source: &str, values: &[Option<Given>], columns: &[Column]) -> String {
    let (mut given, mut list) = (vec!["NULL AS nothing".to_owned()], Vec::new());
    for (at, (value, column)) in values.iter().zip(columns).enumerate() {
        given.extend(value.iter().map(|value| format!("{} AS v{at}", value.sql)));
        let value = value.as_ref().map_or_else(
            || format!("CAST(NULL AS {})", column.ty),
            |value| pinned(&format!("given.v{at}"), value, column),
        );
        list.push(format!("{value} AS {}", Ident(&column.name)));
    }
    let (given, list) = (given.join(", "), list.join(", "));
    format!("SELECT {list} FROM (SELECT {given} FROM {source} AS file) AS given")
}

/// `value` with the column's type. It fails if the value does not fit, and on a forbidden NULL.
fn pinned(value: &str, given: &Given, column: &Column) -> String {
    let (name, to) = (Ident(&column.name), &column.ty);
    let mut cast = value.to_owned();
    if !given.fits && given.ty != *to {
        let cause = format!("', which does not fit {to} as it is\n{}", remedy(to));
        let failure = failure(&format!("the column {name} holds '"), value, &cause);
        let misfit = misfit(value, &given.ty, to, 0);
        cast = format!("CASE WHEN {misfit} THEN {failure} ELSE {value} END");
    }
    if given.ty != *to {
        cast = format!("CAST({cast} AS {to})");
    }
    if column.nullable {
        return cast;
    }
    let cause = format!("column {name} is NOT NULL, but a row has none");
    format!("coalesce({cast}, error({}))", Quoted(&cause))
}

/// An expression that raises an error which shows `value`. Any lines after the first are its help.
pub fn failure(before: &str, value: &str, after: &str) -> String {
    let shown = format!("replace(left(CAST({value} AS VARCHAR), {SHOWN}), chr(10), ' ')");
    format!("error(concat({}, {shown}, {}))", Quoted(before), Quoted(after))
}

fn remedy(ty: &Type) -> String {
    let wider = match ty {
        Type::Int(_) => ", such as DOUBLE for fractions",
        Type::Decimal { .. } => ", such as DOUBLE or a DECIMAL with more digits",
        Type::Float | Type::Double => ", such as VARCHAR for units or BIGINT for long integers",
        Type::Date => ", such as TIMESTAMP for times of day",
        Type::Timestamp(_) => ", such as TIMESTAMPTZ for offsets or TIMESTAMP_NS for nanoseconds",
        _ => "",
    };
    let example = match ty {
        Type::Date | Type::Timestamp(_) | Type::TimestampTz => " (write dates as 2024-02-13)",
        _ => "",
    };
    format!("correct the value{example}, or give the column a type in `input` that holds it{wider}")
}

/// `ty` with text in place of each value in it.
pub fn as_text(ty: &Type) -> Type {
    map_leaves(ty, &|_| Type::Varchar)
}

/// `ty` with what `change` makes of each type in it that is not nested.
pub fn map_leaves(ty: &Type, change: &dyn Fn(&Type) -> Type) -> Type {
    match ty {
        Type::List(element) | Type::Array(element, _) => Type::list(map_leaves(element, change)),
        Type::Struct(fields) => Type::Struct(
            fields.iter().map(|(name, ty)| (name.clone(), map_leaves(ty, change))).collect(),
        ),
        map if let Some((key, value)) = map.entry() => {
            Type::map(map_leaves(key, change), map_leaves(value, change))
        }
        leaf => change(leaf),
    }
}

/// A test for a value that is not the same after a cast. `depth` keeps lambdas' names apart.
fn misfit(value: &str, from: &Type, to: &Type, depth: usize) -> String {
    if from == to || *to == Type::Varchar {
        return "false".to_owned();
    }
    let mut tests = vec![format!("TRY_CAST({value} AS {to}) IS NULL")];
    match (from, to) {
        (Type::Varchar | Type::Json, _) if to.is_nested() => {
            let text = as_text(to);
            tests.push(misfit(&format!("TRY_CAST({value} AS {text})"), &text, to, depth));
        }
        (Type::Varchar, _) => tests.extend(cuts_text(value, to)),
        (Type::List(from) | Type::Array(from, _), Type::List(to) | Type::Array(to, _)) => {
            let test = misfit(&format!("e{depth}"), from, to, depth + 1);
            tests.push(format!(
                "list_contains(list_transform({value}, lambda e{depth}: {test}), true)"
            ));
        }
        (Type::Map(from), Type::Map(to)) => {
            let [from, to] = [from, to].map(|entry| Type::List(entry.clone()));
            tests.push(misfit(&format!("map_entries({value})"), &from, &to, depth));
        }
        (Type::Struct(from), Type::Struct(to)) => {
            for (at, (name, from)) in from.iter().enumerate() {
                let mut named = to.iter().filter(|field| field.0.eq_ignore_ascii_case(name));
                let to = if name.is_empty() { to.get(at) } else { named.next() };
                let field = format!("struct_extract_at({value}, {})", at + 1);
                tests.extend(to.map(|(_, to)| misfit(&field, from, to, depth)));
            }
        }
        _ => tests.extend(cuts(value, from, to)),
    }
    format!("({value} IS NOT NULL AND ({}))", tests.join(" OR "))
}

/// A test for a value that loses something in a cast that succeeds.
fn cuts(value: &str, from: &Type, to: &Type) -> Option<String> {
    use Type::{Boolean, Date, Decimal, Double, Float, Int, Time, Timestamp, TimestampTz};
    let differs = |back: &Type| {
        format!(
            "TRY_CAST(TRY_CAST({value} AS {to}) AS {back}) IS DISTINCT FROM CAST({value} AS {back})"
        )
    };
    match (from, to) {
        // A fraction becomes the nearest float, as it does in Arrow and Python.
        (Float | Double | Decimal { .. }, Float | Double) => None,
        (Timestamp(Unit::Nano), TimestampTz) => cuts(value, from, &Type::TIMESTAMP),
        (Timestamp(_), TimestampTz) | (TimestampTz, Timestamp(Unit::Micro | Unit::Nano)) => None,
        (Timestamp(_) | TimestampTz, Time) => Some("true".to_owned()),
        (
            Int(_) | Float | Double | Decimal { .. },
            Boolean | Int(_) | Float | Double | Decimal { .. },
        )
        | (Timestamp(_) | TimestampTz, Date | Timestamp(_)) => Some(differs(from)),
        _ => None,
    }
}

/// The same for text, from which DuckDB's casts take 1.5 as 2 and 15/03/24 as the year 15.
fn cuts_text(value: &str, to: &Type) -> Option<String> {
    let is = |pattern: &str| format!("regexp_full_match({value}, {})", Quoted(pattern));
    let decimals = |digits: u8| format!(r"(\.\d{{0,{digits}}}0*)?");
    let moment = |time: &str| {
        let date = r"-?\d{4,}[-/ ]\d\d?[-/ ]\d\d?( \(BC\))?";
        Some(format!(
            "NOT {}",
            is(&format!(r"(?i)\s*({date}([ T]+{time})?|-?inf(inity)?|epoch)\s*"))
        ))
    };
    let number = |scale: u8| {
        let exact = format!("TRY_CAST({value} AS DOUBLE)");
        let cast = format!("TRY_CAST(TRY_CAST(TRY_CAST({value} AS {to}) AS VARCHAR) AS DOUBLE)");
        Some(format!(
            "CASE WHEN contains(lower({value}), 'e') THEN {cast} <> {exact} ELSE contains({value}, '.') AND NOT {} END",
            is(&format!(r"[^.]*{}\s*", decimals(scale)))
        ))
    };
    let clock = |digits: u8| format!(r"\d\d?:\d\d?(:\d\d?{})?", decimals(digits));
    let utc = "( ?(Z|UTC|GMT|[+-][0:]+))?";
    match to {
        Type::Int(_) => number(0),
        Type::Decimal { scale, .. } => number(*scale),
        Type::Float | Type::Double => {
            let (sure, cast) =
                (if *to == Type::Float { 7 } else { 15 }, format!("TRY_CAST({value} AS {to})"));
            Some(format!(
                "CASE WHEN isinf({cast}) THEN {} WHEN strlen({value}) > {sure} AND {} \
                 THEN TRY_CAST({cast} AS HUGEINT) <> TRY_CAST({value} AS HUGEINT) END",
                is(r".*\d.*"),
                is(r"-?\d+")
            ))
        }
        Type::Date => moment(&format!("0?0:[0:.]+{utc}")),
        Type::Timestamp(unit) => moment(&format!("{}{utc}", clock(unit.digits()))),
        // No type has both a zone and nanoseconds.
        Type::TimestampTz => moment(r"\d.*"),
        Type::Time => Some(format!("NOT {}", is(&format!(r"\s*{}\s*", clock(6))))),
        _ => None,
    }
}
