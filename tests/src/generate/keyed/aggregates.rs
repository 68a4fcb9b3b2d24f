//! Calls of aggregates, for a window or a GROUP BY.

use specgen_ir::types::Type;

use super::{Field, Maker, Relation, Role, listed};
use crate::generate::tree::Node;

/// What an argument is.
#[derive(Clone, Copy)]
enum Argument {
    Any,
    Tame,
    /// With an infinity among several terms, their order decides between that and NaN.
    Finite,
    /// Any number whose sums are exact.
    Summed,
    Integer,
    Test,
    Text,
    /// No two rows have the same.
    Unique,
    OneOf(&'static [&'static str]),
}

/// What a call needs to have one answer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    Nothing,
    Order,
    /// It has one only up to rounding.
    Slack,
}

use self::Argument::{Any, Finite, Integer, OneOf, Summed, Tame, Test, Text, Unique};

const SHARES: Argument = OneOf(&["0", "0.3", "0.5", "0.9", "1", "-0.25", "[0.75, 0.1, 0.5]"]);
const FEW: Argument = OneOf(&["1", "2", "5"]);

#[rustfmt::skip]
const AGGREGATES: &[(&str, &[Argument], Needs)] = &[
    ("count count_star", &[], Needs::Nothing),
    ("count", &[Any], Needs::Nothing),
    ("min max", &[Any], Needs::Nothing),
    ("min max", &[Any], Needs::Nothing),
    ("min max", &[Any, FEW], Needs::Nothing),
    ("sum", &[Summed], Needs::Nothing),
    ("sum avg mean fsum favg kahan_sum sumkahan", &[Summed], Needs::Slack),
    ("avg", &[Tame], Needs::Slack),
    ("bit_and bit_or bit_xor", &[Integer], Needs::Nothing),
    ("bool_and bool_or count_if countif", &[Test], Needs::Nothing),
    ("median", &[Any], Needs::Nothing),
    ("median mad", &[Tame], Needs::Slack),
    ("quantile quantile_disc", &[Any, SHARES], Needs::Nothing),
    ("quantile_cont", &[Summed, SHARES], Needs::Slack),
    ("entropy", &[Any], Needs::Slack),
    ("product stddev stddev_pop stddev_samp var_pop var_samp variance sem skewness kurtosis \
      kurtosis_pop", &[Tame], Needs::Slack),
    ("corr covar_pop covar_samp regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope \
      regr_sxx regr_sxy regr_syy", &[Finite, Finite], Needs::Slack),
    ("arg_max arg_min argmax argmin max_by min_by arg_max_null arg_min_null arg_max_nulls_last \
      arg_min_nulls_last", &[Any, Unique], Needs::Nothing),
    ("arg_max arg_min max_by min_by", &[Any, Unique, FEW], Needs::Nothing),
    ("first last any_value arbitrary", &[Any], Needs::Order),
    ("list array_agg", &[Any], Needs::Order),
    ("mode", &[Any], Needs::Order),
    ("string_agg group_concat listagg", &[Text], Needs::Order),
    ("string_agg", &[Text, OneOf(&["''", "' | '"])], Needs::Order),
];

pub struct Call {
    pub field: Field,
    /// Whether its answer depends on the order in which its rows come.
    pub needs_order: bool,
}

impl Maker<'_> {
    /// Unless it `may_need_order`, it has an ORDER BY of its own where that matters.
    pub(super) fn aggregate(&mut self, rows: &Relation, may_need_order: bool) -> Call {
        loop {
            if let Some(call) = self.try_aggregate(rows, may_need_order) {
                return call;
            }
        }
    }

    fn try_aggregate(&mut self, rows: &Relation, may_need_order: bool) -> Option<Call> {
        let (names, kinds, needs) = self.pick(AGGREGATES);
        let name = self.pick(&names.split_whitespace().collect::<Vec<_>>());
        let args: Vec<Node> = kinds.iter().map(|&kind| self.argument(rows, kind)).collect();
        let template = format!("{name}({})", vec!["$"; args.len()].join(", "));
        let ty = self.dice.bound(&template, &args.iter().collect::<Vec<_>>())?.ty?;
        let args: Vec<String> = args.iter().map(Node::to_string).collect();
        let is_distinct = !args.is_empty() && self.chance(if name == "count" { 50 } else { 15 });
        let order = match needs {
            Needs::Order if is_distinct => vec![self.directed(&args[0])],
            Needs::Order if !may_need_order || self.chance(40) => self.order(rows, true),
            _ if !is_distinct && !args.is_empty() && self.chance(8) => self.order(rows, true),
            _ => Vec::new(),
        };
        let filter = self.chance(20).then(|| format!(" FILTER ({})", self.test(rows)));
        let sql = format!(
            "{name}({}{}{}){}",
            if is_distinct { "DISTINCT " } else { "" },
            args.join(", "),
            listed(" ORDER BY ", &order),
            filter.unwrap_or_default()
        );
        let role = match needs {
            Needs::Slack if ty.has_float() => Role::Rounded,
            _ if name.starts_with("count") => Role::Tame,
            _ => Role::Any,
        };
        let needs_order = needs == Needs::Order && order.is_empty();
        Some(Call { field: Field { sql, ty, role }, needs_order })
    }

    fn argument(&mut self, rows: &Relation, kind: Argument) -> Node {
        let typed = |sql: String, ty: Type| Node::text(sql).typed(&ty);
        let accepts = |field: &Field| match (kind, &field.ty) {
            (Tame | Finite, _) | (Summed, Type::Double | Type::Float) => field.role == Role::Tame,
            (Summed, ty) => matches!(ty, Type::Int(_) | Type::Decimal { .. } | Type::Boolean),
            (Integer, ty) => matches!(ty, Type::Int(_)),
            (Text, ty) => *ty == Type::Varchar,
            _ => true,
        };
        match kind {
            Test => typed(self.test(rows), Type::Boolean),
            Unique => {
                let (sql, ty) = self.pick(&[
                    ("n", Type::BIGINT),
                    ("n * (1 - n % 2 * 2)", Type::BIGINT),
                    ("reverse(n::VARCHAR)", Type::Varchar),
                ]);
                typed(sql.into(), ty)
            }
            OneOf(constants) => Node::text(self.pick(constants)),
            _ => {
                let Field { sql, ty, .. } = self.field_or_number(rows, accepts);
                let finite = format!("CASE WHEN isfinite({sql}) THEN {sql} END");
                typed(if matches!(kind, Finite) && ty.has_float() { finite } else { sql }, ty)
            }
        }
    }
}
