//! Has DuckDB read JSON records. Their strings are then looked at as a CSV file's cells are.

use rustc_hash::{FxHashMap, FxHashSet};
use specgen_ir::error::Result;
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::Type;

use super::data::Data;
use super::exact::{as_text, map_leaves};
use super::files::listed;
use super::forms::survey;
use super::meaning::{Doubt, Harm, is_time};
use super::reading::{Field, Reading, Stored, Wanted};
use crate::db::Db;

pub struct Records {
    /// The files, and the options that all of DuckDB's readers of JSON take.
    arguments: String,
    /// The spellings of each column whose key is not in the same case in all records.
    spellings: FxHashMap<String, Vec<String>>,
}

pub fn read(db: &Db, data: &Data, wanted: &Wanted) -> Result<Reading> {
    let arguments = format!("{}, {}", listed(&data.files), data.partitions());
    let mut records = Records { arguments, spellings: FxHashMap::default() };
    // Left to itself, DuckDB samples the files, and reads a wide record as one MAP.
    let depth = if wanted.may_nest() { -1 } else { 1 };
    let options = format!(
        "sample_size = -1, maximum_sample_files = -1, map_inference_threshold = -1, maximum_depth = {depth}"
    );
    let detecting = |records: &Records| format!("read_json({}, {options})", records.arguments);
    let mut found = db.describe(&format!("FROM {}", detecting(&records)))?;
    if matches!(&found[..], [only] if only.name == "json") {
        // After a byte-order mark, DuckDB takes an array of records for one value.
        let arguments = format!("{}, format = 'array'", records.arguments);
        let array = Records { arguments, spellings: FxHashMap::default() };
        match db.describe(&format!("FROM {}", detecting(&array))) {
            Ok(columns) if columns[0].name != "json" => (records, found) = (array, columns),
            _ => {
                let fields = vec![Field::new("json".to_owned(), found[0].ty.clone())];
                return Ok(Reading { source: Stored::Table(detecting(&records)), fields });
            }
        }
    }
    let mut fields: Vec<Field> =
        found.into_iter().map(|column| Field::new(column.name, column.ty)).collect();
    records.merge_spellings(db, &mut fields, data.folders.len() > 1)?;
    records.keep_nested_dates(db, &mut fields)?;

    let is_surveyed = |field: &Field| {
        let is_mixed = field.stored == Type::Json;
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
    Ok(Reading { source: Stored::Json(records), fields })
}

/// What the record `json` has under a key.
fn value_at(key: &str) -> String {
    let pointer = format!("/{}", key.replace('~', "~0").replace('/', "~1"));
    format!("json_extract(json, {})", Quoted(&pointer))
}

impl Records {
    /// The call that reads these keys with these types.
    pub fn reader(&self, columns: &[(&str, Type)]) -> String {
        if columns.iter().any(|(name, _)| self.spellings.contains_key(*name)) {
            let list = columns.iter().map(|(name, ty)| {
                let one = [(*name).to_owned()];
                let keys = self.spellings.get(*name).map_or(&one[..], Vec::as_slice);
                let values: Vec<String> = keys.iter().map(|key| value_at(key)).collect();
                let ty = Quoted(&serde_json::Value::from(ty.to_string()).to_string()).to_string();
                format!("json_transform(coalesce({}), {ty}) AS {}", values.join(", "), Ident(name))
            });
            let list = list.collect::<Vec<_>>().join(", ");
            return format!("(SELECT {list} FROM read_json_objects({}))", self.arguments);
        }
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
            (_, Type::Json | Type::Map(_)) => ty.clone(),
            (_, Type::Other(name)) if &**name != "BIGNUM" => ty.clone(),
            (stored, _) if stored == ty && field.tally.is_none() => ty.clone(),
            (stored, _) if stored.is_nested() && ty.is_nested() => as_text(stored),
            _ => Type::Varchar,
        }
    }

    /// Makes one column of keys that differ only in their case. DuckDB gives the later one a suffix,
    /// as in `Shop_1`, and leaves NULLs in both.
    fn merge_spellings(
        &mut self,
        db: &Db,
        fields: &mut Vec<Field>,
        has_folders: bool,
    ) -> Result<()> {
        let types: FxHashMap<String, Type> = fields
            .iter()
            .map(|field| (field.name.to_ascii_lowercase(), field.stored.clone()))
            .collect();
        let stem = |name: &str| {
            let (stem, _) = name.rsplit_once('_').filter(|(_, n)| n.parse::<u32>().is_ok())?;
            Some(stem.to_ascii_lowercase()).filter(|stem| types.contains_key(stem))
        };
        if fields.iter().all(|field| stem(&field.name).is_none()) {
            return Ok(());
        }
        let keys = db.query(&format!(
            "SELECT key, bool_or(has_twins) FROM (SELECT unnest(keys) AS key, \
             list_unique(list_transform(keys, lambda key: lower(key))) < len(keys) AS has_twins FROM \
             (SELECT DISTINCT json_keys(json) AS keys FROM read_json_objects({}))) GROUP BY 1 ORDER BY 1",
            self.arguments
        ))?;
        // Two keys are two things if a record has both, or if their types differ.
        let (mut spellings, mut apart) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        for row in keys.into_rows() {
            let key = row[0].as_text().unwrap_or_default();
            apart.extend((row[1].as_bool() == Some(true)).then(|| key.to_ascii_lowercase()));
            spellings.entry(key.to_ascii_lowercase()).or_default().push(key.to_owned());
        }
        fields.retain(|field| {
            let is_key = spellings.contains_key(&field.name.to_ascii_lowercase());
            let Some(stem) = stem(&field.name).filter(|_| !is_key) else { return true };
            apart.extend((types[&stem] != field.stored).then_some(stem));
            false
        });
        for field in fields {
            let name = field.name.to_ascii_lowercase();
            let Some(keys) = spellings.remove(&name).filter(|keys| keys.len() > 1) else {
                continue;
            };
            if apart.contains(&name) || has_folders {
                let cause =
                    format!("has both the keys {} and {}", Ident(&keys[0]), Ident(&keys[1]));
                let help = "spell the key in one case in all records, or rename one of the two";
                field.doubt = Some(Doubt { cause, help, harm: Harm::Lost });
            } else {
                self.spellings.insert(field.name.clone(), keys);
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
