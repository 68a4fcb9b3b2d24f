//! Windows over a stream: which it can serve, and how far back each one reaches.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;

use super::step::binders;
use super::{
    Binder, Bound, ExprId, Exprs, Function, Gathered, Matches, Op, Planner, Rows, Setting, Step,
    Unit, Window, repeater,
};

const DAY: i128 = 86_400_000_000_000;

/// The options `stream` and `lateness`.
#[derive(Clone, Debug)]
pub struct Clock {
    /// The input that is an event's time.
    pub column: usize,
    pub lateness: Length,
}

/// A length of time, in the units that the stream's column is stored in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Ticks(i64),
    Float(f64),
}

impl std::fmt::Display for Length {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Ticks(ticks) => write!(f, "{ticks}"),
            Self::Float(length) => write!(f, "{length:?}"),
        }
    }
}

/// How a type counts time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// The nanoseconds of a tick.
    Time(i128),
    /// The digits after the point.
    Number(u8),
    Float,
}

impl Scale {
    pub fn of(ty: &Type) -> Option<Self> {
        Some(match ty {
            Type::Date => Self::Time(DAY),
            Type::Timestamp(unit) => Self::Time(10_i128.pow(9 - u32::from(unit.digits()))),
            Type::TimestampTz => Self::Time(1000),
            Type::Int(int) if *int != Int::U128 => Self::Number(0),
            Type::Decimal { scale, .. } => Self::Number(*scale),
            Type::Double => Self::Float,
            _ => return None,
        })
    }

    /// How many ticks of `finer` one of these is, if that is a whole number.
    pub fn ratio(self, finer: Self) -> Option<i128> {
        match (self, finer) {
            (Self::Time(own), Self::Time(other)) => (own >= other).then(|| own / other),
            (Self::Number(own), Self::Number(other)) => {
                Some(10_i128.pow(other.checked_sub(own)?.into()))
            }
            (Self::Float, Self::Float) => Some(1),
            _ => None,
        }
    }
}

/// Where a frame starts or ends, counted back from its row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edge {
    Unbounded,
    Rows(i64),
    /// With 0, the row's own peers.
    Groups(i64),
    /// The time that this expression gives, which is at most so far back.
    Range(ExprId, Length),
    /// Just before the row's own time, whatever the rest of the order.
    Earlier,
}

/// The refusal of a window that needs events after its own.
fn looks_ahead(window: &Window, how: &str) -> Error {
    let name = window.call.name.replace("count_star", "count");
    Error::refused(format!("the window function {name}() OVER looks ahead: {how}"))
        .help("an event is answered before the later ones have come, so no option can serve it")
        .help("in training it leaks the future; use one that looks back, in training too")
}

fn not_constant(what: &str) -> Error {
    Error::refused(format!("over a stream, {what} must be a constant that is not negative"))
        .help("it tells how long events are kept")
}

impl Exprs {
    pub(super) fn without_casts(&self, id: ExprId) -> ExprId {
        match self[id].op {
            Op::Cast { .. } => self.without_casts(self[id].args[0]),
            _ => id,
        }
    }

    fn count(&self, id: ExprId) -> Option<i64> {
        i64::try_from(self.value_of(id)?.as_int()?).ok()
    }
}

impl Window {
    /// The frame that a window over a stream reads, or why there can be none. For `lag` it is the
    /// one row, and for a rank all up to the row.
    pub fn edges(&self, exprs: &Exprs, setting: &Setting) -> Result<[Edge; 2]> {
        let edges = || match self.function {
            Function::PercentRank | Function::CumeDist | Function::Ntile => {
                Err(looks_ahead(self, "it depends on how many events there will be"))
            }
            Function::Fill | Function::Order => Err(looks_ahead(self, "it needs the next value")),
            Function::Aggregate | Function::First | Function::Last | Function::Nth => {
                if self.frame.end == Bound::Unbounded {
                    return Err(looks_ahead(self, "its frame ends at UNBOUNDED FOLLOWING"));
                }
                let [start, end] = [self.frame.start, self.frame.end];
                Ok([self.edge(start, exprs, setting)?, self.edge(end, exprs, setting)?])
            }
            _ if self.reads_frame() => Err(Error::refused(format!(
                "over a stream, `{}` cannot have an ORDER BY in its brackets",
                self.call.name
            ))
            .help(
                "to rank a value among recent ones, count those of `list(x) OVER` that are less",
            )),
            Function::Lag | Function::Lead => {
                let offset = self.call.args.get(1).and_then(|&offset| exprs.count(offset));
                let offset = offset.ok_or_else(|| not_constant("the offset of `lag`"))?;
                match if self.function == Function::Lag { offset } else { offset.saturating_neg() }
                {
                    ..0 => Err(looks_ahead(self, "it takes its value from a later event")),
                    back => Ok([Edge::Rows(back); 2]),
                }
            }
            Function::RowNumber | Function::Rank | Function::DenseRank => {
                Ok([Edge::Unbounded, Edge::Groups(0)])
            }
        };
        edges().map_err(|error| error.at(self.call.span.clone()))
    }

    fn edge(&self, bound: Bound, exprs: &Exprs, setting: &Setting) -> Result<Edge> {
        let Bound::Offset { unit, offset, is_following } = bound else {
            return Ok(if bound == Bound::Peers { Edge::Groups(0) } else { Edge::Unbounded });
        };
        let count = exprs.count(offset).filter(|&count| count >= 0 && unit != Unit::Range);
        let edge = match unit {
            _ if is_following && count != Some(0) => {
                return Err(looks_ahead(self, "its frame has FOLLOWING"));
            }
            Unit::Rows => count.map(Edge::Rows),
            Unit::Groups => count.map(Edge::Groups),
            Unit::Range => reach(offset, exprs, setting).map(|it| Edge::Range(offset, it)),
        };
        edge.ok_or_else(|| not_constant("a frame's length"))
    }

    /// Whether its value in training can depend on the row's later peers.
    pub fn counts_later_ties(&self, exprs: &Exprs) -> bool {
        let is_zero = |id: ExprId| {
            let length = amount(id, exprs).unwrap_or(id);
            exprs.value_of(length).is_some_and(|value| match value {
                Value::Interval(interval) => *interval == Default::default(),
                Value::Double(length) => *length == 0.0,
                _ => value.as_int() == Some(0),
            })
        };
        let ends_at_peers = match self.frame.end {
            Bound::Offset { unit, offset, .. } => unit != Unit::Rows && is_zero(offset),
            _ => true,
        };
        let takes_first = self.function == Function::First
            && !self.ignores_nulls
            && self.call.order.is_empty()
            && !self.frame.drops_row;
        self.reads_frame() && ends_at_peers && !self.frame.drops_ties && !takes_first
    }
}

/// What a RANGE frame's limit takes away from the time.
fn amount(limit: ExprId, exprs: &Exprs) -> Option<ExprId> {
    let difference = &exprs[exprs.without_casts(limit)];
    match (&difference.op, &difference.args[..]) {
        (Op::Call { name, .. }, &[_, amount]) if **name == *"-" => Some(amount),
        _ => None,
    }
}

/// The furthest that a RANGE frame's limit can be before its event.
fn reach(limit: ExprId, exprs: &Exprs, setting: &Setting) -> Option<Length> {
    let (amount, time) = (amount(limit, exprs)?, &setting.inputs[setting.stream.as_ref()?.column]);
    let (length, tick) = match (exprs.value_of(amount)?, Scale::of(&time.ty)?) {
        (&Value::Double(length), Scale::Float) => {
            return (length >= 0.0 && length.is_finite()).then_some(Length::Float(length));
        }
        (Value::Interval(interval), Scale::Time(tick)) => {
            let parts = [interval.months.into(), interval.days.into(), interval.micros];
            let [months, days, micros] = parts.map(i128::from);
            parts.iter().all(|&part| part >= 0).then_some(())?;
            // A zone's day can be longer, and DuckDB rounds nanoseconds before it subtracts.
            let is_local = time.ty == Type::TimestampTz && setting.zone.is_some();
            let days = 31 * months + days + i128::from(is_local && months + days > 0);
            (days * DAY + (micros + i128::from(tick == 1)) * 1000, tick)
        }
        (&Value::Int(days), Scale::Time(DAY)) => (days, 1),
        (&Value::Int(length), own) => (length, own.ratio(Scale::of(&exprs[amount].ty)?)?),
        _ => return None,
    };
    let ticks = u128::try_from(length).ok()?.div_ceil(tick as u128);
    Some(Length::Ticks(i64::try_from(ticks).unwrap_or(i64::MAX)))
}

impl Planner<'_> {
    /// `rows`, of which there is at most one, with a column for each window over the stream.
    pub fn stream(&mut self, mut rows: Rows, windows: Vec<Window>) -> Result<Gathered> {
        for window in &windows {
            self.check_order(window).map_err(|error| error.at(window.call.span.clone()))?;
            window.edges(&self.exprs, self.setting)?;
        }
        let (binder, inner) = (self.binder(), binders(&rows.steps));
        let columns = std::mem::take(&mut rows.columns);
        let mut columns = self.carry(&columns, &inner, &mut |planner, id| {
            rows.columns.push(id);
            let ty = planner.exprs[id].ty.clone();
            planner.exprs.column(binder, windows.len() + rows.columns.len() - 1, &ty)
        });
        let values = windows.iter().enumerate();
        columns.extend(values.map(|(at, window)| self.exprs.column(binder, at, &window.call.ty)));
        let may_drop = !rows.steps.iter().all(Step::never_drops);
        let steps = Vec::from_iter(may_drop.then(|| Step::filter(self.exprs.found(binder))));
        let once = vec![Step::Stream { binder, rows, windows }];
        Ok(Gathered { once, rows: Rows { steps, columns } })
    }

    /// The first key must be the time, in a type that keeps its order and its ties.
    fn check_order(&self, window: &Window) -> Result<()> {
        let column = self.setting.stream.as_ref().map_or(0, |clock| clock.column);
        let (time, key) = (&self.setting.inputs[column], &self.exprs[window.order[0].key]);
        let inner = if matches!(key.op, Op::Cast { .. }) { &self.exprs[key.args[0]] } else { key };
        let ratio = Scale::of(&time.ty).zip(Scale::of(&key.ty)).and_then(|(a, b)| a.ratio(b));
        let is_zoned = [&time.ty, &key.ty].map(|ty| *ty == Type::TimestampTz);
        if inner.op == Op::Column(Binder::REQUEST, column)
            && ratio.is_some()
            && is_zoned[0] == is_zoned[1]
        {
            return Ok(());
        }
        Err(Error::refused(format!(
            "this window is ordered by `{}` as {}, and the stream is in its order as {}",
            time.name, key.ty, time.ty
        ))
        .help("order it by the column itself, and give a RANGE's length in the column's own type"))
    }
}

/// Refuses the rows of a [`Step::Stream`] if a join turns out to give an event several.
pub(super) fn check_single(rows: &Rows) -> Result<()> {
    let Some(step) = repeater(&rows.steps) else { return Ok(()) };
    let mut error = several_rows();
    if let Step::Scan(scan) = step
        && let Some(Matches::Many { example }) = scan.index.as_ref().map(|index| &index.matches)
    {
        let cause = format!("it can match two rows of `{}`: {example}", scan.source.name);
        error = error.at(scan.span.clone()).help(cause);
    }
    Err(error)
}

pub fn several_rows() -> Error {
    Error::refused(
        "an event can give a window over the stream only one row, and here may give several",
    )
    .help("compute the window first, in a subquery, and unnest or join its result")
}
