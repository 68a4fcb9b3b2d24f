//! The SQL that turns what people wrote into the text that DuckDB's casts read.

use specgen_ir::sql::Quoted;
use specgen_ir::types::Type;

use super::forms::Form::{Code, Missing, NaN, TrueOrFalse};
use super::forms::{self, CURRENCY, GAP, MISSING, Tally};
use super::meaning::{
    Doubt, Habits, PLAIN_DATES, PLAIN_NUMBERS, WRITTEN_DATES, WRITTEN_NUMBERS, is_number, is_time,
};

impl Tally {
    /// `value` as the text that a cast to `ty` reads.
    pub fn tidy(&self, mut value: String, ty: &Type, habits: &Habits) -> Result<String, Doubt> {
        if !(is_time(ty)
            || is_number(ty)
            || matches!(ty, Type::Boolean | Type::Time | Type::Interval | Type::Uuid))
        {
            return Ok(value);
        }
        if self.0.iter().any(|count| count.has_spaces) {
            value = format!("trim({value})");
        }
        let nan: &[&str] =
            if matches!(ty, Type::Float | Type::Double) { &[] } else { &["nan", "-nan"] };
        let is_missing = forms::is_among(&value, &[MISSING, nan].concat());
        if is_number(ty) {
            value = self.tidy_number(value, habits)?;
        } else if is_time(ty) && self.has(&WRITTEN_DATES) {
            let moment = forms::moment(&value, &self.formats(habits)?, self.has_time());
            if let Some(stray) = self.stray(&[&PLAIN_DATES, &WRITTEN_DATES, &[NaN]]) {
                return Err(Doubt::holds(
                    stray,
                    "which is no date",
                    "correct the value, or leave it empty",
                ));
            }
            let moment = if self.has_time() { moment } else { format!("CAST({moment} AS DATE)") };
            let is_iso = format!(r"regexp_matches({value}, '^\d{{4}}-[^M]*$')");
            value = format!(
                "CASE WHEN {is_iso} THEN {value} ELSE coalesce(CAST({moment} AS VARCHAR), {value}) END"
            );
        }
        if self.has(&[Missing]) || self.has(&[NaN]) && !nan.is_empty() {
            value = format!("CASE WHEN NOT {is_missing} THEN {value} END");
        }
        Ok(value)
    }

    fn tidy_number(&self, value: String, habits: &Habits) -> Result<String, Doubt> {
        if self.has(&[TrueOrFalse]) && self.only(&[&[TrueOrFalse]]) {
            return Ok(format!("if(lower({value}) = 'true', '1', if({value} IS NULL, NULL, '0'))"));
        }
        let mark = self.mark(habits)?;
        if mark == '.' && !self.has(&WRITTEN_NUMBERS) {
            return Ok(value);
        }
        let stray = self.stray(&[&PLAIN_NUMBERS, &WRITTEN_NUMBERS, &[Code]]);
        if let Some(stray) = stray.or(self.other_currency()) {
            let help = "correct the value, or leave it empty";
            return Err(Doubt::holds(stray, "which is no number like the others", help));
        }
        let group = if mark == '.' { ',' } else { '.' };
        let noise = format!(r"{CURRENCY}|{GAP}|[ {group}]");
        let mut value = format!("regexp_replace({value}, {}, '', 'g')", Quoted(&noise));
        if self.0.iter().any(|count| count.marks.contains('+')) {
            value = format!(r"regexp_replace({value}, '^\((.*)\)$|^(.*)-$', '-\1\2')");
        }
        Ok(format!("translate({value}, '−,', '-.')"))
    }
}
