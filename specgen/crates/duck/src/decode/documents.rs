//! `json_each` and `json_tree`, as a loop over positions in the document. A column that is not
//! read costs nothing.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_sql::plan::{ExprId, Op, Step};

use super::{Decoder, unsupported};

impl Decoder<'_, '_> {
    /// The loop, and all the function's columns.
    pub(super) fn document_rows(
        &mut self,
        name: &str,
        args: &[ExprId],
    ) -> Result<(Step, [ExprId; 8])> {
        let (planner, id_type) = (&mut *self.planner, Type::Int(Int::U64));
        let (document, path) = match *args {
            [document] => (document, planner.exprs.constant(&Type::Varchar, "$".into())),
            [document, path] => (document, path),
            _ => return Err(unsupported(&format!("this call of `{name}`"))),
        };
        let (binder, is_tree) = (planner.binder(), name == "json_tree");
        let at = planner.exprs.column(binder, 0, &Type::BIGINT);
        let id = planner.make(Op::Cast { is_try: false }, vec![at], id_type.clone(), None);
        let [is_tree, no_parent] =
            [planner.exprs.boolean(is_tree), planner.exprs.constant(&id_type, Value::Null)];
        let mut call = |name: &str, rest: &[ExprId], ty: &Type| {
            planner.call(&format!("__json_{name}"), [&[document], rest].concat(), ty.clone())
        };
        let root = call("root", &[path], &Type::BIGINT);
        let rows = call("rows", &[root, is_tree], &Type::list(Type::BIGINT));
        let places = call("places", &[], &Type::list(id_type.clone()));
        let columns = [
            call("key", &[places, root, at], &Type::Varchar),
            call("value", &[at], &Type::Json),
            call("type", &[at], &Type::Varchar),
            call("atom", &[at], &Type::Json),
            id,
            if name == "json_tree" {
                call("parent", &[places, root, at], &id_type)
            } else {
                no_parent
            },
            call("full_key", &[places, root, at, path], &Type::Varchar),
            call("path", &[places, root, at, path], &Type::Varchar),
        ];
        Ok((Step::Unnest { binder, lists: vec![rows] }, columns))
    }
}
