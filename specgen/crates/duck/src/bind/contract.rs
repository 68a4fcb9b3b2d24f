//! What a pack and its code must agree on. Packs are stored, so no later release may word it anew.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};
use specgen_ir::types::Column;
use specgen_ir::value::Value;
use specgen_ir::{Access, Home, Program, Series, Table};
use specgen_pack::file::Contract;
use specgen_sql::plan::{self, Plan};

use crate::digest::hex;
use crate::front::Prepared;

/// The terms that tell a person most come first. `program` has no values yet.
pub fn contract(prepared: &Prepared, plan: &Plan, program: &Program) -> Contract {
    let text = prepared.text.strip_prefix('\u{feff}').unwrap_or(&prepared.text);
    let zone = prepared.zone.as_ref().map_or("UTC", |zone| &zone.name);
    let mut terms = vec![
        ("the query's text".to_owned(), digest(&text.replace("\r\n", "\n"))),
        ("the input".to_owned(), columns(program.inputs.iter(), true)),
        ("the time zone".to_owned(), zone.to_owned()),
    ];
    for (option, at) in [("key", &prepared.key), ("group", &prepared.group)] {
        let names = Vec::from_iter(at.iter().map(|&at| &*prepared.inputs[at].name)).join(", ");
        terms.extend((!at.is_empty()).then(|| (format!("the option `{option}`"), names)));
    }
    if let Some(clock) = &prepared.stream {
        terms.push(("the option `stream`".to_owned(), prepared.inputs[clock.column].name.clone()));
        terms.push(("the option `lateness`".to_owned(), clock.lateness.to_string()));
    }
    // A module splits a request's durations as the training rows' column type did.
    let mut splits = prepared.splits.clone();
    splits.sort();
    terms.extend(splits.iter().map(|(input, split)| {
        (format!("the largest unit of the durations in `{input}`"), split.to_ascii_lowercase())
    }));
    // The steps of a file's model are named after it.
    let is_called = |name: &str| {
        let steps = program.models.iter().map(|model| model.name.split('/').next());
        steps.into_iter().any(|model| model == Some(name))
    };
    let mut models: Vec<_> =
        prepared.models.catalog.usable().filter(|it| is_called(&it.name)).collect();
    models.sort_by_key(|model| &model.name);
    terms.extend(models.iter().map(|it| (format!("the model '{}'", it.name), it.structure())));
    let mut seen = BTreeMap::<&str, usize>::new();
    for table in program.tables.iter().filter(|table| table.home != Home::Code) {
        let count = seen.entry(&table.name).and_modify(|count| *count += 1).or_insert(1);
        let again = if *count > 1 { format!(", in its use {count},") } else { String::new() };
        terms.push((format!("the table `{}`{again}", table.name), schema(table)));
    }
    terms.push(("the output".to_owned(), columns(program.outputs.iter(), true)));
    // What each column of a table means is part of the logic.
    let views = plan.tables.views.values();
    let stored =
        views.flat_map(|view| view.columns.iter().map(|(&id, &at)| ((view.table, at), id)));
    let mut rows = plan.rows.clone();
    rows.columns.extend(stored.collect::<BTreeMap<_, _>>().into_values());
    let logic = plan::print(&plan.exprs, &rows, &program.inputs);
    terms.push((
        "the logic, which a static's types or macros can change,".to_owned(),
        digest(&logic),
    ));

    let mut blank = program.clone();
    let slots = blank.tables.iter_mut().filter(|table| table.home == Home::Pack);
    slots.flat_map(|table| &mut table.columns).for_each(|slot| slot.miss = Value::Null);
    Contract { terms, program: digest(&blank.to_string()) }
}

fn digest(text: &str) -> String {
    hex(Sha256::new_with_prefix(text))[..32].to_owned()
}

fn columns<'a>(all: impl Iterator<Item = &'a Column>, shows_null: bool) -> String {
    let column = |Column { name, ty, nullable }: &Column| {
        format!("{name} {ty}{}", if shows_null && !nullable { " NOT NULL" } else { "" })
    };
    all.map(column).collect::<Vec<_>>().join(", ")
}

fn schema(table: &Table) -> String {
    let list = |all: &[Series]| columns(all.iter().map(|series| &series.column), false);
    let rows = match &table.access {
        Access::Unique => "one row".to_owned(),
        Access::Many => "many rows".to_owned(),
        Access::Nearest { order, cmp } => {
            format!(
                "the nearest row {} ({})",
                cmp.flipped().sql(),
                list(std::slice::from_ref(order))
            )
        }
    };
    format!("for a key ({}), {rows} with ({})", list(&table.keys), list(&table.columns))
}
