//! Calls of window functions, with their partitions, orders and frames.

use specgen_ir::types::Type;

use super::aggregates::Call;
use super::{Field, Maker, Relation, Role, listed};

/// A partition and an order, which several calls may share.
#[derive(Clone)]
pub struct Over {
    partitions: Vec<String>,
    order: Vec<String>,
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Int(_) | Type::Decimal { .. } | Type::Float | Type::Double)
}

fn is_time(ty: &Type) -> bool {
    matches!(ty, Type::Date | Type::Time | Type::Timestamp(_) | Type::TimestampTz | Type::Interval)
}

impl Over {
    fn is_total(&self) -> bool {
        self.order.last().is_some_and(|key| key.split(' ').next() == Some("n"))
    }

    fn total(mut self) -> Self {
        self.order.extend((!self.is_total()).then(|| "n".into()));
        self
    }

    fn sql(&self, frame: &str) -> String {
        let (by, order) = (listed("PARTITION BY ", &self.partitions), &self.order);
        format!(" OVER ({by}{}{frame})", listed(" ORDER BY ", order))
    }
}

impl Maker<'_> {
    pub(super) fn over(&mut self, rows: &Relation) -> Over {
        let mut partitions = self.by(&rows.keys);
        if self.chance(30) {
            let further = match self.field(rows, |field| field.sql == "efew") {
                Some(few) if self.chance(60) => few.sql,
                _ if self.chance(50) => "n % 2".into(),
                _ => self.value(rows).sql,
            };
            partitions.insert(self.below(partitions.len() + 1), further);
        }
        let is_total = self.chance(40);
        let order = if self.chance(15) { Vec::new() } else { self.order(rows, is_total) };
        Over { partitions, order }
    }

    pub(super) fn rank(&mut self, over: &Over) -> Field {
        let name = self.pick(&["row_number", "row_number", "rank", "rank", "dense_rank"]);
        let over = if name == "row_number" { over.clone().total() } else { over.clone() };
        Field { sql: format!("{name}(){}", over.sql("")), ty: Type::BIGINT, role: Role::Tame }
    }

    pub(super) fn window(&mut self, rows: &Relation, over: &Over) -> Field {
        let Call { mut field, needs_order } = match self.below(20) {
            0 => return self.rank(over),
            1 => return self.fill(rows, over),
            2..=4 => self.place(rows, over),
            5..=8 => self.other_row(rows, over),
            _ => self.aggregate(rows, true),
        };
        let mut over = if needs_order { over.clone().total() } else { over.clone() };
        let frame = self.frame(rows, &mut over, needs_order);
        field.sql += &over.sql(&frame);
        field
    }

    /// The ORDER BY in a call's brackets, which most have not.
    fn own_order(&mut self, rows: &Relation, over: &Over, is_total: bool) -> String {
        let order = match self.below(16) {
            0..=2 => self.order(rows, is_total),
            // DuckDB's optimizer has a short cut for this.
            3 if over.is_total() || !is_total => over.order.clone(),
            _ => Vec::new(),
        };
        listed(" ORDER BY ", &order)
    }

    fn place(&mut self, rows: &Relation, over: &Over) -> Call {
        let name = self.pick(&["row_number", "rank", "percent_rank", "cume_dist", "ntile"]);
        let sees_ties = matches!(name, "row_number" | "ntile");
        let tiles = match name {
            "ntile" => {
                self.pick(&["1", "2", "3", "4", "7", "100", "n % 3 + 1", "nullif(n % 4, 0)"])
            }
            _ => "",
        };
        let order = self.own_order(rows, over, sees_ties);
        let (ty, role) = match name {
            "percent_rank" | "cume_dist" => (Type::Double, Role::Any),
            _ => (Type::BIGINT, Role::Tame),
        };
        let field = Field { sql: format!("{name}({tiles}{order})"), ty, role };
        Call { field, needs_order: sees_ties && order.is_empty() }
    }

    fn other_row(&mut self, rows: &Relation, over: &Over) -> Call {
        let name = self.pick(&["lag", "lag", "lead", "first_value", "last_value", "nth_value"]);
        let (value, column) = (self.value(rows), self.integer(rows));
        let mut args = vec![value.sql.clone()];
        if name == "nth_value" || name.len() <= 4 && self.chance(60) {
            let usual = ["0", "1", "2", "2", "3", "-1", "20", "NULL", "n % 4", &column];
            args.push(self.pick(&usual).into());
        }
        let mut role = value.role;
        if name.len() <= 4 && args.len() == 2 && self.chance(50) {
            let other = self.field(rows, |field| field.ty == value.ty).filter(|_| self.chance(50));
            let constant = self.dice.data.constant(&value.ty).to_string();
            args.push(other.map_or(constant, |field| field.sql));
            role = Role::Any;
        }
        let order = self.own_order(rows, over, true);
        let nulls = self.pick(&["", "", " IGNORE NULLS", " IGNORE NULLS", " RESPECT NULLS"]);
        let sql = format!("{name}({}{order}{nulls})", args.join(", "));
        Call { field: Field { sql, role, ..value }, needs_order: order.is_empty() }
    }

    fn fill(&mut self, rows: &Relation, over: &Over) -> Field {
        let is_fit = |field: &Field| field.role == Role::Tame || is_time(&field.ty);
        let value = self.field_or_number(rows, is_fit);
        let axis = self.pick(&[
            "n",
            "n % 400 * (n % 400) + n",
            "n / 4",
            "nullif(n, 2)",
            "TIMESTAMP '2024-01-01' + to_microseconds(n)",
        ]);
        let axis = self.directed(if rows.span > 10_000 { "n" } else { axis });
        let (own, order) = match self.chance(25) {
            true => (format!(" ORDER BY {axis}"), over.order.clone()),
            false => (String::new(), vec![axis]),
        };
        let sql = format!("fill({}{own}){}", value.sql, Over { order, ..over.clone() }.sql(""));
        Field { sql, role: if value.ty.has_float() { Role::Rounded } else { Role::Any }, ..value }
    }

    /// A small integer, which may be negative or NULL.
    fn integer(&mut self, rows: &Relation) -> String {
        let fits = |field: &Field| field.role == Role::Tame && matches!(field.ty, Type::Int(_));
        self.field_or_number(rows, fits).sql
    }

    /// The frame may need another order than `over` has.
    fn frame(&mut self, rows: &Relation, over: &mut Over, needs_order: bool) -> String {
        let column = self.integer(rows);
        let steps = ["0", "1", "1", "2", "3", "5", "15", "16", "17", "40", "n % 4", "n * 7 % 37"];
        let mut offsets: Vec<String> = steps.map(String::from).into();
        offsets.push(format!("coalesce(abs({column}), 1)"));
        offsets.extend(self.chance(15).then_some(column));
        let unit = match self.below(10) {
            0..=2 => return String::new(),
            3..=5 => {
                *over = over.clone().total();
                "ROWS"
            }
            6 if !over.order.is_empty() => "GROUPS",
            6 | 7 => {
                offsets.clear();
                "RANGE"
            }
            _ => {
                let key = self.field(rows, |it| is_number(&it.ty) || is_time(&it.ty));
                let key = key.filter(|_| !needs_order);
                over.order = vec![self.directed(key.as_ref().map_or("n", |key| &key.sql))];
                if key.is_some_and(|key| is_time(&key.ty)) {
                    let lengths =
                        ["1 HOUR", "36 HOURS", "1 DAY", "7 DAYS", "1 MONTH", "(n % 4) DAY"];
                    offsets = lengths.map(|length| format!("INTERVAL {length}")).into();
                } else {
                    offsets.extend(["0.5", "1.25::DOUBLE"].map(String::from));
                }
                "RANGE"
            }
        };
        // DuckDB takes the kinds of bound only in this order, but offsets may reverse a frame.
        let kinds = match offsets.len() {
            0 => self.pick(&[[0, 2], [0, 4], [0, 4], [2, 2], [2, 4]]),
            _ => {
                let start = self.pick(&[0, 1, 1, 1, 1, 2, 3]);
                [start, self.pick(&[1, 2, 2, 3, 3, 4]).max(start)]
            }
        };
        let [start, end] = kinds.map(|kind| match kind {
            0 => "UNBOUNDED PRECEDING".into(),
            1 => format!("{} PRECEDING", self.pick(&offsets)),
            2 => "CURRENT ROW".into(),
            3 => format!("{} FOLLOWING", self.pick(&offsets)),
            _ => "UNBOUNDED FOLLOWING".into(),
        });
        let excluded = self.chance(25).then(|| self.pick(&["CURRENT ROW", "GROUP", "TIES"]));
        let excluded = excluded.map(|what| format!(" EXCLUDE {what}")).unwrap_or_default();
        format!(" {unit} BETWEEN {start} AND {end}{excluded}")
    }
}
