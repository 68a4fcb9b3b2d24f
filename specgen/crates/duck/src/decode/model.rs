//! Calls of `predict`, whose features may have names that the plan's expressions lose.

use serde_json::Value as Json;
use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_sql::model::{FIRST_FEATURE, MODEL, Output, is_given};
use specgen_sql::plan::{ExprId, Op};

use super::{Decoder, function_name, items};

/// The name of the column that a bound expression is, under any casts.
fn column_name(node: &Json) -> Option<&str> {
    match node["type"].as_str()? {
        "OPERATOR_CAST" => column_name(&node["children"][0]),
        "BOUND_REF" => node["alias"].as_str(),
        _ => None,
    }
}

impl Decoder<'_, '_> {
    /// Keeps the names of the columns in a list, since a later step may hand it to a model.
    pub(super) fn note_list(&mut self, node: &Json, list: ExprId) {
        if matches!(function_name(node), "list_value" | "list_pack" | "array_value") {
            let names = items(node, "children").iter().map(column_name);
            self.listed.insert(list, names.map(|name| name.map(str::to_owned)).collect());
        }
    }

    /// If a model is called, checks the order of its columns, or drops a struct's other fields.
    pub(super) fn match_features(&mut self, node: &Json, args: &mut [ExprId]) -> Result<()> {
        let exprs = &self.planner.exprs;
        let name = args.get(MODEL).and_then(|&name| exprs.value_of(name)).and_then(Value::as_text);
        let Some(name) = name.filter(|_| Output::of(function_name(node)).is_some()) else {
            return Ok(());
        };
        let predictor = self.context.models().get(name)?;
        let features = args.iter().zip(items(node, "children")).skip(FIRST_FEATURE);
        let features: Vec<_> = features.filter(|(id, _)| is_given(&exprs[**id].ty)).collect();
        let [(&(mut only), _)] = features[..] else {
            let columns: Vec<_> = features.iter().map(|(_, node)| column_name(node)).collect();
            return predictor.check_order(&columns);
        };
        let whole = exprs[only].clone();
        if let (Type::Struct(fields), Op::Call { name, .. }) = (&whole.ty, &whole.op)
            && &**name == "struct_pack"
        {
            let places = predictor.find_fields(fields)?;
            let ty = Type::Struct(places.iter().map(|&at| fields[at].clone()).collect());
            let kept = places.iter().map(|&at| whole.args[at]).collect();
            args[FIRST_FEATURE] = self.planner.make(whole.op, kept, ty, whole.span);
            return Ok(());
        }
        while let Op::Cast { .. } = exprs[only].op {
            only = exprs[only].args[0];
        }
        let columns = self.listed.get(&only).into_iter().flatten().map(Option::as_deref);
        predictor.check_order(&columns.collect::<Vec<_>>())
    }
}
