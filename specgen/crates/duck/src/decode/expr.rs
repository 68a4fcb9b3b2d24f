//! Bound expressions.

use std::cell::RefCell;

use serde_json::Value as Json;
use specgen_ir::Cmp;
use specgen_ir::error::{Error, Result, Span};
use specgen_ir::types::Type;
use specgen_sql::functions::CAST;
use specgen_sql::plan::{Binder, ExprId, Op, SortKey};

use super::data::order;
use super::halves::digest_half;
use super::json::{json_type, json_value};
use super::{Decoder, Term, function_name, items, number, text, unknown};

/// On numbers, text and BOOLEAN, these never give NULL for arguments that are not. Whether a field
/// is `Opt` follows from this list, so it is API: nothing may be added or removed.
const NEVER_NULL: [&str; 20] = [
    CAST,
    "+",
    "-",
    "*",
    "&",
    "|",
    "xor",
    "~",
    "<<",
    ">>",
    "abs",
    "upper",
    "lower",
    "trim",
    "ltrim",
    "rtrim",
    "substr",
    "substring",
    "concat",
    "||",
];

/// What a reference can point at: a lambda's parameters, last first, and then the columns.
#[derive(Clone, Copy)]
struct Scope<'s> {
    lambda: Option<(Binder, &'s RefCell<Vec<Option<Type>>>)>,
    columns: &'s [Term],
}

pub(super) fn comparison(name: &str) -> Option<Cmp> {
    Some(match name {
        "COMPARE_EQUAL" => Cmp::Eq,
        "COMPARE_NOTEQUAL" => Cmp::Ne,
        "COMPARE_LESSTHAN" => Cmp::Lt,
        "COMPARE_LESSTHANOREQUALTO" => Cmp::Le,
        "COMPARE_GREATERTHAN" => Cmp::Gt,
        "COMPARE_GREATERTHANOREQUALTO" => Cmp::Ge,
        _ => return None,
    })
}

impl Decoder<'_, '_> {
    pub(super) fn term(&mut self, node: &Json, columns: &[Term]) -> Result<Term> {
        self.scoped(node, Scope { lambda: None, columns })
    }

    pub(super) fn terms(&mut self, nodes: &[Json], columns: &[Term]) -> Result<Vec<Term>> {
        nodes.iter().map(|node| self.term(node, columns)).collect()
    }

    pub(super) fn ids(&mut self, nodes: &[Json], columns: &[Term]) -> Result<Vec<ExprId>> {
        nodes.iter().map(|node| Ok(self.term(node, columns)?.id)).collect()
    }

    pub(super) fn order(&mut self, nodes: &[Json], columns: &[Term]) -> Result<Vec<SortKey>> {
        let decode = |node: &Json| {
            let (is_descending, nulls_first) = order(text(node, "type"), text(node, "null_order"))
                .ok_or_else(|| unknown("an order"))?;
            let key = self.term(&node["expression"], columns)?.id;
            Ok(SortKey { key: self.planner.sortable(key)?, is_descending, nulls_first })
        };
        nodes.iter().map(decode).collect()
    }

    /// A comparison of any kind, by the name of its expression type.
    pub(super) fn compared(
        &mut self,
        kind: &str,
        a: ExprId,
        b: ExprId,
        span: Option<Span>,
    ) -> Result<ExprId> {
        if let Some(cmp) = comparison(kind) {
            return self.planner.compare(cmp, a, b, span);
        }
        let same = self.planner.make(Op::Same, vec![a, b], Type::Boolean, span);
        match kind {
            "COMPARE_NOT_DISTINCT_FROM" => Ok(same),
            "COMPARE_DISTINCT_FROM" => Ok(self.planner.test(Op::Not, &[same])),
            other => Err(unknown(other)),
        }
    }

    fn scoped(&mut self, node: &Json, scope: Scope<'_>) -> Result<Term> {
        let span = self.span(node);
        let term = match text(node, "expression_class") {
            "BOUND_REF" => self.reference(node, scope),
            "BOUND_CONSTANT" => json_value(&node["value"]).map(|(ty, value)| {
                let is_nullable = value.is_null();
                Term { id: self.planner.exprs.constant(&ty, value), is_nullable }
            }),
            "BOUND_CASE" => self.case(node, scope),
            "BOUND_CONJUNCTION" | "BOUND_OPERATOR" | "BOUND_FUNCTION" => {
                self.operation(node, scope)
            }
            other => Err(unknown(other)),
        };
        term.map_err(|error| error.at(span))
    }

    fn reference(&mut self, node: &Json, scope: Scope<'_>) -> Result<Term> {
        let (mut index, ty) = (number(node, "index")?, json_type(&node["return_type"]));
        if let Some((binder, params)) = scope.lambda {
            let arity = params.borrow().len();
            if let Some(at) = arity.checked_sub(index + 1) {
                if *params.borrow_mut()[at].get_or_insert_with(|| ty.clone()) != ty {
                    return Err(unknown("a lambda's parameter"));
                }
                return Ok(self.planner.exprs.column(binder, at, &ty).into());
            }
            index -= arity;
        }
        let term = *scope.columns.get(index).ok_or_else(|| unknown("a column reference"))?;
        match &self.planner.exprs[term.id].ty {
            actual if *actual == ty || actual.unsupported().is_some() => Ok(term),
            Type::Null => Ok(self.null(&ty)),
            _ if ty.unsupported().is_some() => {
                Err(Error::refused(format!("the type {ty} cannot be used on the request path")))
            }
            actual => Err(unknown(&format!("a reference to {actual} as {ty}"))),
        }
    }

    fn case(&mut self, node: &Json, scope: Scope<'_>) -> Result<Term> {
        let (mut args, mut is_nullable) = (Vec::new(), false);
        let checks = items(node, "case_checks").iter();
        let arms = checks.map(|check| (check.get("when_expr"), &check["then_expr"]));
        for (when, then) in arms.chain([(None, &node["else_expr"])]) {
            if let Some(when) = when {
                args.push(self.scoped(when, scope)?.id);
            }
            let then = self.scoped(then, scope)?;
            is_nullable |= then.is_nullable;
            args.push(then.id);
        }
        let (ty, span) = (json_type(&node["return_type"]), self.span(node));
        Ok(Term { id: self.planner.make(Op::Case, args, ty, span), is_nullable })
    }

    fn operation(&mut self, node: &Json, scope: Scope<'_>) -> Result<Term> {
        let half = digest_half(node);
        let node = half.as_ref().unwrap_or(node);
        let terms = self.arguments(node, scope)?;
        let args: Vec<ExprId> = terms.iter().map(|term| term.id).collect();
        let any_nullable = terms.iter().any(|term| term.is_nullable);
        let (kind, span) = (text(node, "type"), self.span(node));
        let ty = node.get("return_type").map_or(Type::Boolean, json_type);
        let (op, is_nullable) = match (kind, &args[..]) {
            ("CONJUNCTION_AND", [_, ..]) => (Op::And, any_nullable),
            ("CONJUNCTION_OR", [_, ..]) => (Op::Or, any_nullable),
            ("OPERATOR_NOT", [_]) => (Op::Not, any_nullable),
            ("OPERATOR_IS_NULL" | "OPERATOR_IS_NOT_NULL", [_]) => (Op::IsNull, false),
            ("COMPARE_IN" | "COMPARE_NOT_IN", [_, _, ..]) => (Op::In, any_nullable),
            ("OPERATOR_COALESCE", [_, ..]) => {
                (Op::Coalesce, terms.iter().all(|term| term.is_nullable))
            }
            ("OPERATOR_TRY", [_]) => (Op::Try, true),
            ("COMPARE_BETWEEN", &[value, low, high]) => {
                let is_closed = |end: &str| node["function_data"][end] == true;
                let above = if is_closed("lower_inclusive") { Cmp::Ge } else { Cmp::Gt };
                let below = if is_closed("upper_inclusive") { Cmp::Le } else { Cmp::Lt };
                let above = self.planner.compare(above, value, low, span.clone())?;
                let below = self.planner.compare(below, value, high, span)?;
                let id = self.planner.test(Op::And, &[above, below]);
                return Ok(Term { id, is_nullable: any_nullable });
            }
            (_, &[a, b]) if kind.starts_with("COMPARE_") => {
                let is_nullable = any_nullable && comparison(kind).is_some();
                return Ok(Term { id: self.compared(kind, a, b, span)?, is_nullable });
            }
            ("OPERATOR_CAST", &[value]) => {
                let is_try = node["function_data"]["try_cast"] == true;
                let is_literal = text(&node["children"][0], "expression_class") == "BOUND_CONSTANT";
                let is_total = is_literal || self.is_never_null(CAST, &args, &ty);
                let is_nullable = any_nullable || is_try || !is_total;
                if self.planner.exprs[value].ty == ty {
                    return Ok(Term { id: value, is_nullable });
                }
                (Op::Cast { is_try }, is_nullable)
            }
            ("BOUND_FUNCTION", _) => {
                let is_total = self.is_never_null(function_name(node), &args, &ty);
                let id = self.function(node, args, ty)?;
                return Ok(self.folded(id, any_nullable || !is_total));
            }
            _ => return Err(unknown(kind)),
        };
        let mut id = self.planner.make(op, args, ty, span);
        if matches!(kind, "OPERATOR_IS_NOT_NULL" | "COMPARE_NOT_IN") {
            id = self.planner.test(Op::Not, &[id]);
        }
        Ok(self.folded(id, is_nullable))
    }

    /// A term that is also nullable if it has been folded to NULL.
    fn folded(&self, id: ExprId, is_nullable: bool) -> Term {
        let is_null = self.planner.exprs.value_of(id).is_some_and(|value| value.is_null());
        Term { id, is_nullable: is_nullable || is_null }
    }

    fn is_never_null(&self, name: &str, args: &[ExprId], result: &Type) -> bool {
        use Type::{Boolean, Decimal, Double, Float, Int, Varchar};
        let mut types = args.iter().map(|&arg| &self.planner.exprs[arg].ty).chain([result]);
        NEVER_NULL.contains(&name)
            && types.all(|ty| {
                matches!(ty, Boolean | Int(_) | Float | Double | Decimal { .. } | Varchar)
            })
    }

    /// What a lambda captures follows the function's arguments among its children.
    fn arguments(&mut self, node: &Json, scope: Scope<'_>) -> Result<Vec<Term>> {
        let is_lambda = |child: &Json| child["expression_class"] == "BOUND_LAMBDA";
        let children = items(node, "children");
        let count = if children.iter().any(is_lambda) {
            items(node, "arguments").len()
        } else {
            children.len()
        };
        let (args, captures) =
            children.split_at_checked(count).ok_or_else(|| unknown("a lambda"))?;
        let columns = captures.iter().map(|capture| self.scoped(capture, scope));
        let columns = &columns.collect::<Result<Vec<_>>>()?;
        let decode = |arg: &Json| {
            if !is_lambda(arg) {
                return self.scoped(arg, scope);
            }
            let binder = self.planner.binder();
            let params = RefCell::new(vec![None; number(arg, "parameter_count")?]);
            let inner = Scope { lambda: Some((binder, &params)), columns };
            let body = self.scoped(&arg["lambda_expr"], inner)?.id;
            let ty = self.planner.exprs[body].ty.clone();
            Ok(self
                .planner
                .make(Op::Lambda { binder, params: params.take() }, vec![body], ty, None)
                .into())
        };
        args.iter().map(decode).collect()
    }
}
