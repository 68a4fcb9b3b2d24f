//! The first rows of a static table by their distance to the request.
//!
//! A kernel narrows the table to a few candidates. They are then ordered by the query's own
//! expression, so ties, NULLs and rounding are SQL's.

use specgen_ir::Cmp;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::weights::{Kind, Nearest, number};
use specgen_runtime::__v1::model::MOST_NEAREST;

use super::Finder;
use super::distance::Distance;
use crate::model::Embedded;
use crate::plan::nest::lone_scan;
use crate::plan::sql::column_name;
use crate::plan::{Aggregate, ExprId, Op, Scan, StaticRows, Step};

/// The kernel pays if the table has so many rows for each that is wanted.
const ROWS_FOR_EACH: usize = 4;
const FEWEST_ROWS: usize = 32;
const MOST_DIMENSIONS: usize = 1 << 16;

/// The key whose least or greatest values an aggregate needs, and whether it is the greatest.
fn extreme(aggregate: &Aggregate) -> Option<(ExprId, bool)> {
    let name = Some(&*aggregate.name).filter(|_| aggregate.filter.is_none())?;
    match (name, &aggregate.args[..]) {
        ("min" | "max", &[key]) | ("arg_min_null" | "arg_max_null", &[_, key]) => {
            Some((key, name.contains("max")))
        }
        ("arg_min" | "argmin" | "min_by" | "arg_max" | "argmax" | "max_by", &[_, key]) => {
            Some((key, name.contains("max")))
        }
        _ => None,
    }
}

impl Finder<'_, '_> {
    /// Narrows the table under a sort with a limit, or under aggregates of one extreme.
    pub(super) fn nearest(&mut self, step: &mut Step) -> Option<()> {
        let (mut present, mut counts) = (Vec::new(), Vec::new());
        let (rows, (key, is_descending), k) = match step {
            Step::Sort { rows, order, offset, limit, .. } => {
                let k = usize::try_from(offset.checked_add((*limit)?)?).ok()?;
                (rows, order.first().map(|first| (first.key, first.is_descending))?, k)
            }
            Step::Group { keys, aggregates, .. } if keys.columns.is_empty() => {
                let is_count = |a: &&mut Aggregate| &*a.name == "count_star" && a.filter.is_none();
                let extremes: Vec<_>;
                (counts, extremes) = aggregates.iter_mut().partition(is_count);
                let first = extreme(extremes.first()?)?;
                extremes.iter().all(|other| extreme(other) == Some(first)).then_some(())?;
                // `arg_min` passes over a row whose value is NULL.
                present.extend(extremes.iter().filter(|a| a.args.len() == 2).map(|a| a.args[0]));
                (keys, first, 1)
            }
            _ => return None,
        };
        let scan = lone_scan(&rows.steps).filter(|_| (1..=MOST_NEAREST).contains(&k))?;
        let distance = self.distance(key, is_descending, scan.binder)?;
        present.iter().all(|&id| self.planner.exprs.is_of(id, scan.binder)).then_some(())?;
        let table = self.static_rows(&scan)?;
        let nearest = self.points(&table, &distance, &present, k)?;
        // There is always a candidate, but `count(*)` is of the whole table.
        let count = Value::Int(nearest.points.len() as i128);
        let count = self.planner.exprs.constant(&Type::BIGINT, count);
        counts.into_iter().for_each(|a| *a = Aggregate::plain("max", vec![count], Type::BIGINT));
        let nearest = self.own(&scan.source.name, Kind::Nearest(nearest));
        let request = distance.axes.iter().map(|axis| axis.request).collect();
        let candidates =
            self.embed(Embedded::Candidates(nearest), request, Type::list(Type::BIGINT));

        let (binder, width) = (self.planner.binder(), scan.source.columns.len());
        let wanted = self.planner.exprs.column(binder, 0, &Type::BIGINT);
        let position = self.planner.exprs.column(scan.binder, width, &Type::BIGINT);
        let sql =
            format!("SELECT *, row_number() OVER () AS {} FROM ({table})", column_name(width));
        let columns = [&scan.source.columns[..], &["position".into()]].concat();
        let source = StaticRows { sql, columns, ..scan.source.clone() };
        let found = [
            Step::Unnest { binder, lists: vec![candidates] },
            Step::Scan(Box::new(Scan::new(scan.binder, source, scan.span))),
            Step::filter(self.planner.test(Op::Compare(Cmp::Eq), &[wanted, position])),
        ];
        rows.steps.retain(|step| matches!(step, Step::Compute(_)));
        rows.steps.splice(..0, found);
        Some(())
    }

    /// A row counts towards the `k` only if each of `present` is not NULL in it.
    fn points(
        &mut self,
        table: &str,
        distance: &Distance,
        present: &[ExprId],
        k: usize,
    ) -> Option<Nearest> {
        let is_list = self.planner.exprs[distance.axes[0].stored].ty.element().is_some();
        let mut ids: Vec<ExprId> = distance.axes.iter().map(|axis| axis.stored).collect();
        for id in ids.iter_mut().filter(|_| !is_list) {
            *id = self.planner.make(Op::Cast { is_try: false }, vec![*id], Type::Double, None);
        }
        let values = self.fetch(table, &[&ids[..], present].concat())?;
        let (coordinates, present) = values.split_at(ids.len());
        let mut scales: Vec<f64> = distance.axes.iter().map(|axis| axis.scale).collect();
        if is_list {
            scales = vec![scales[0]; coordinates[0].iter().find_map(Value::items)?.len()];
        }
        let point = |row: usize| {
            let cells = coordinates.iter().map(|values| &values[row]);
            let cells = cells.flat_map(|cell| cell.items().unwrap_or(std::slice::from_ref(cell)));
            let point: Vec<f64> = cells.map(number).collect::<Option<_>>()?;
            (point.len() == scales.len() && present.iter().all(|values| !values[row].is_null()))
                .then_some(point)
        };
        let points: Vec<_> = (0..values[0].len()).map(point).collect();
        let pays = points.iter().flatten().count() >= FEWEST_ROWS.max(k * ROWS_FOR_EACH)
            && (1..=MOST_DIMENSIONS).contains(&scales.len());
        pays.then(|| Nearest {
            measure: distance.measure,
            k,
            scales,
            most: distance.most(),
            points,
        })
    }
}
