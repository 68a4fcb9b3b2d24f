//! What the parse tree cannot say about a name.

use rustc_hash::FxHashSet;
use specgen_ir::error::Result;

use super::tokens;
use crate::db::Db;

/// DuckDB's aggregates. Listing its functions takes longer than compiling most queries does.
const AGGREGATES: &str = "\
    any_value approx_count_distinct approx_quantile approx_top_k arbitrary arg_max arg_max_null \
    arg_max_nulls_last arg_min arg_min_null arg_min_nulls_last argmax argmin array_agg avg bit_and \
    bit_or bit_xor bitstring_agg bool_and bool_or combine_aggr corr count count_if count_star \
    countif covar_pop covar_samp decimal_average entropy favg first fsum group_concat histogram \
    histogram_exact kahan_sum kurtosis kurtosis_pop last list listagg lttb mad max max_by mean \
    median min min_by mode product quantile quantile_cont quantile_disc regr_avgx regr_avgy \
    regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy reservoir_quantile sem \
    skewness stddev stddev_pop stddev_samp string_agg sum sum_no_overflow sumkahan var_pop \
    var_samp variance variant_group_object";

/// The names of the functions that aggregate.
pub struct Aggregates(FxHashSet<String>);

impl Aggregates {
    pub fn built_in() -> Self {
        Self(AGGREGATES.split(' ').map(str::to_owned).collect())
    }

    /// With the macros that call an aggregate, such as `geomean`, and without the aggregates that
    /// a macro of the user's hides.
    pub fn with_macros(db: &Db) -> Result<Self> {
        let sql = "SELECT lower(function_name), macro_definition, internal \
                   FROM duckdb_functions() WHERE function_type = 'macro'";
        let (macros, mut all) = (db.as_own(|| db.query(sql))?.rows(), Self::built_in());
        for row in macros.iter().filter(|row| row[2].as_bool() == Some(false)) {
            all.0.remove(row[0].as_text().unwrap_or_default());
        }
        let macros = macros.iter().filter_map(|row| {
            let (lexemes, _) = tokens::lex(row[1].as_text()?);
            let has_subquery = lexemes.iter().any(|lexeme| lexeme.is(&["SELECT", "OVER"]));
            Some((row[0].as_text()?, tokens::calls(&lexemes))).filter(|_| !has_subquery)
        });
        let macros: Vec<_> = macros.collect();
        while let Some((name, _)) = macros
            .iter()
            .find(|(name, calls)| !all.has(name) && calls.iter().any(|call| all.has(call)))
        {
            all.0.insert((*name).to_owned());
        }
        Ok(all)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}

/// The first column of a query of specgen's own, which is text.
pub fn names(db: &Db, sql: &str) -> Result<Vec<String>> {
    let rows = db.as_own(|| db.query(sql))?;
    Ok(rows.values[0].iter().filter_map(|name| name.as_text().map(str::to_owned)).collect())
}

/// The names of the statics' views.
pub fn views(db: &Db) -> Result<Vec<String>> {
    names(db, "SELECT view_name FROM duckdb_views() WHERE NOT internal")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_aggregates_are_the_librarys() {
        let db = Db::open().unwrap();
        let sql = "SELECT DISTINCT function_name FROM duckdb_functions() \
                   WHERE function_type = 'aggregate' ORDER BY 1";
        assert_eq!(names(&db, sql).unwrap().join(" "), AGGREGATES);
        let all = Aggregates::with_macros(&db).unwrap();
        assert!(all.has("geometric_mean") && all.has("wavg") && !all.has("list_sum"));
    }
}
