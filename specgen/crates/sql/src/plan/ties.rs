//! Refuses an ASOF JOIN that could take either of two rows. DuckDB's choice between them depends on
//! its sort and its optimizer, so training's cannot be known.

use specgen_ir::error::{Error, Result};

use super::{ExprId, Index, Planner, Scan};

impl Planner<'_> {
    /// `read` is what the query takes from the scan's row.
    pub(super) fn check_ties(&self, scan: &Scan, index: &Index, read: &[ExprId]) -> Result<()> {
        if scan.asof.is_empty() || read.is_empty() || index.len < 2 {
            return Ok(());
        }
        let name = &scan.source.name;
        let keys = self.exprs.all_sql(&scan.asof).ok_or_else(|| {
            Error::refused(format!("cannot tell whether rows of `{name}` tie in this ASOF JOIN"))
                .at(scan.span.clone())
                .help("compute the join's keys as columns, in a subquery on that table")
        })?;
        let values = self.exprs.all_sql(read).expect("each is stored");
        let differs = values.iter().map(|value| format!("count(DISTINCT [{value}]::VARCHAR) > 1"));
        let shown = keys.iter().map(|key| format!("coalesce({key}::VARCHAR, 'NULL')"));
        let (by, shown) = (keys.join(", "), shown.collect::<Vec<_>>().join(", "));
        let ties = format!(
            "SELECT shown, place FROM (\
                SELECT any_value(concat_ws(', ', {shown})) AS shown, min(n) AS first_row, \
                    list_position([{}], true) AS place \
                FROM (FROM ({}) QUALIFY count(*) OVER (PARTITION BY {by}) > 1) GROUP BY {by}) \
             WHERE place IS NOT NULL ORDER BY first_row LIMIT 1",
            differs.collect::<Vec<_>>().join(", "),
            index.sql,
        );
        let ties = self.facts.query_windows(&ties);
        // A key that fails on some row is left for the requests that reach it.
        let Some(tie) = ties.ok().filter(|ties| ties.len > 0).map(|ties| ties.row(0)) else {
            return Ok(());
        };
        let column = self.name_of(scan, read[tie[1].as_int().unwrap_or(1) as usize - 1]);
        let keys: Vec<String> = scan.asof.iter().map(|&key| self.name_of(scan, key)).collect();
        let (keys, key) = (keys.join(", "), tie[0].as_text().unwrap_or_default());
        Err(Error::refused(format!(
            "rows of `{name}` tie in this ASOF JOIN at ({keys}) = ({key}), and differ in `{column}`"
        ))
        .at(scan.span.clone())
        .help("DuckDB may take any of them, so the one that training took cannot be known")
        .help(format!(
            "keep one row for each key, in training too: join \
             `(FROM {name} QUALIFY row_number() OVER (PARTITION BY {keys} ORDER BY {column} DESC) = 1)`, \
             with an ORDER BY that puts the right one first"
        )))
    }
}
