//! Has DuckDB read JSON records. Their strings are then looked at as a CSV file's cells are.

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::Data;
use super::exact::{as_text, map_leaves};
use super::files::listed;
use super::forms::survey;
use super::meaning::{Doubt, Harm, is_time};
use super::reading::{Field, Reading, Source, Wanted};
use crate::db::Db;
use crate::error::Result;
use crate::sql::{Ident, Quoted};
use crate::types::Type;

pub struct Records {
    /// The files, and the options that all of DuckDB's readers of JSON take.
    arguments: String,
}

pub fn read(db: &Db, data: &Data, wanted: &Wanted) -> Result<Reading> {
    let arguments = format!("{}, {}", listed(&data.files), data.partitions());
    let mut records = Records { arguments };
    // Left to itself, DuckDB samples the files, and reads a wide record as one MAP.
    let depth = if wanted.may_nest() { -1 } else { 1 };
    let options = format!(
        "sample_size = -1, maximum_sample_files = -1, map_inference_threshold = -1, maximum_depth = {depth}"
    );
    let detecting = |records: &Records| format!("read_json({}, {options})", records.arguments);
    let mut found = db.describe(&format!("FROM {}", detecting(&records)))?;
    if matches!(&found[..], [only] if only.name == "json") {
        // After a byte-order mark, DuckDB takes an array of records for one value.
        let array = Records { arguments: format!("{}, format = 'array'", records.arguments) };
        match db.describe(&format!("FROM {}", detecting(&array))) {
            Ok(columns) if columns[0].name != "json" => (records, found) = (array, columns),
            _ => {
                let fields = vec![Field::new("json".to_owned(), found[0].ty.clone())];
                return Ok(Reading { source: Source::Table(detecting(&records)), fields });
            }
        }
    }
    let mut fields: Vec<Field> =
        found.into_iter().map(|column| Field::new(column.name, column.ty)).collect();
    records.find_clashes(db, &mut fields)?;
    records.keep_nested_dates(db, &mut fields)?;

    let is_surveyed = |field: &Field| {
        let is_mixed = matches!(&field.stored, Type::Other(name) if &**name == "JSON");
        (is_mixed || is_time(&field.stored) || field.stored == Type::Varchar)
            && wanted.needs_survey(&field.name)
    };
    let mut surveyed: Vec<&mut Field> =
        fields.iter_mut().filter(|field| is_surveyed(field)).collect();
    if !surveyed.is_empty() {
        let columns: Vec<_> =
            surveyed.iter().map(|field| (field.name.as_str(), Type::Varchar)).collect();
        let values: Vec<_> =
            columns.iter().map(|(name, _)| format!("file.{}", Ident(name))).collect();
        let tallies = survey(db, &records.reader(&columns), &values)?;
        surveyed.iter_mut().zip(tallies).for_each(|(field, tally)| field.tally = Some(tally));
    }
    Ok(Reading { source: Source::Json(records), fields })
}

impl Records {
    /// The call that reads these keys with these types.
    pub fn reader(&self, columns: &[(&str, Type)]) -> String {
        let typed = columns
            .iter()
            .map(|(name, ty)| format!("{}: {}", Quoted(name), Quoted(&ty.to_string())));
        let typed: Vec<String> = typed.collect();
        if typed.is_empty() {
            return format!("read_json_objects({})", self.arguments);
        }
        format!("read_json({}, records = true, columns = {{{}}})", self.arguments, typed.join(", "))
    }

    /// The type to read a field with, on its way to `ty`. The reader itself would round to fit.
    pub fn stored_as(field: &Field, ty: &Type) -> Type {
        match (&field.stored, ty) {
            (_, Type::Other(name)) if &**name != "BIGNUM" => ty.clone(),
            (stored, _) if stored == ty && field.tally.is_none() => ty.clone(),
            (stored, _) if stored.is_nested() && ty.is_nested() => as_text(stored),
            _ => Type::Varchar,
        }
    }

    /// Finds the keys that differ only in their case. DuckDB gives the later one a suffix, as in
    /// `Shop_1`, and leaves NULLs in both columns.
    fn find_clashes(&self, db: &Db, fields: &mut Vec<Field>) -> Result<()> {
        let names: FxHashSet<String> =
            fields.iter().map(|field| field.name.to_lowercase()).collect();
        let may_be_renamed = |field: &Field| {
            let stem = field.name.rsplit_once('_').filter(|(_, n)| n.parse::<u32>().is_ok());
            stem.is_some_and(|(stem, _)| names.contains(&stem.to_lowercase()))
        };
        if !fields.iter().any(may_be_renamed) {
            return Ok(());
        }
        let keys = db.query(&format!(
            "SELECT DISTINCT unnest(json_keys(json)) FROM read_json_objects({}) ORDER BY 1",
            self.arguments
        ))?;
        let mut spellings: FxHashMap<String, Vec<&str>> = FxHashMap::default();
        for key in keys.values[0].iter().filter_map(|key| key.as_text()) {
            spellings.entry(key.to_ascii_lowercase()).or_default().push(key);
        }
        let spelled = |field: &Field| spellings.get(&field.name.to_ascii_lowercase());
        fields.retain(|field| spelled(field).is_some() || !may_be_renamed(field));
        for field in fields {
            if let Some([one, other, ..]) = spelled(field).map(Vec::as_slice) {
                let cause = format!("has both the keys {} and {}", Ident(one), Ident(other));
                let help = "spell the key in one case in all records, or rename one of the two";
                field.doubt = Some(Doubt { cause, help, harm: Harm::Lost });
            }
        }
        Ok(())
    }

    /// Leaves as text the dates inside lists and structs whose order or century DuckDB guessed.
    fn keep_nested_dates(&self, db: &Db, fields: &mut [Field]) -> Result<()> {
        let is_dated =
            |field: &&mut Field| field.stored.is_nested() && field.stored.find(&is_time).is_some();
        let dated: Vec<&mut Field> = fields.iter_mut().filter(is_dated).collect();
        if dated.is_empty() {
            return Ok(());
        }
        let columns: Vec<_> =
            dated.iter().map(|field| (field.name.as_str(), Type::Varchar)).collect();
        let tests = columns.iter().map(|(name, _)| {
            format!(r#"bool_or(regexp_matches({}, '"\d\d?-\d\d?-\d'))"#, Ident(name))
        });
        let tests = tests.collect::<Vec<_>>().join(", ");
        let guessed = db.query(&format!("SELECT {tests} FROM {}", self.reader(&columns)))?.row(0);
        for (field, _) in
            dated.into_iter().zip(guessed).filter(|(_, is)| is.as_bool() == Some(true))
        {
            field.ty =
                map_leaves(&field.ty, &|ty| if is_time(ty) { Type::Varchar } else { ty.clone() });
            field.stored = field.ty.clone();
        }
        Ok(())
    }
}
