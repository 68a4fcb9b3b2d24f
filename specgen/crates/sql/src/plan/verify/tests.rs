use specgen_ir::error::ErrorKind;
use specgen_ir::value::Value;

use super::*;
use crate::plan::{Index, Key, SortKey, StaticRows};

const TABLE: Binder = Binder(1);
const OTHER: Binder = Binder(2);

/// A sound plan that looks a request's `x` up in a table of a key and a text, to be damaged.
struct Sample {
    exprs: Exprs,
    rows: Rows,
    x: ExprId,
    key: ExprId,
    text: ExprId,
}

impl Sample {
    fn new() -> Self {
        let mut exprs = Exprs::default();
        let [x, key] = [Binder::REQUEST, TABLE].map(|of| exprs.column(of, 0, &Type::INTEGER));
        let text = exprs.column(TABLE, 1, &Type::Varchar);
        let columns = vec!["k".into(), "s".into()];
        let source = StaticRows { name: "t".into(), columns, sql: String::new() };
        let keys = vec![Key { probe: x, stored: key, matches_null: false }];
        let index = Index::new(String::new(), keys, Matches::One);
        let scan = Scan { index: Some(index), ..Scan::new(TABLE, source, None) };
        let rows = Rows { steps: vec![Step::Scan(Box::new(scan))], columns: vec![text] };
        Self { exprs, rows, x, key, text }
    }

    fn check(&self, live: Option<&HashSet<(Binder, usize)>>) -> Result<()> {
        let inputs = [Column { name: "x".into(), ty: Type::INTEGER, nullable: true }];
        verify(&self.exprs, &self.rows, &inputs, live)
    }

    /// Adds an output.
    fn give(&mut self, op: Op, args: &[ExprId], ty: Type) -> ExprId {
        *self.rows.columns.push_mut(self.exprs.intern(op, args.to_vec(), ty, None))
    }

    fn scan(&mut self) -> &mut Scan {
        let Step::Scan(scan) = &mut self.rows.steps[0] else { unreachable!() };
        scan
    }

    fn index(&mut self) -> &mut Index {
        self.scan().index.as_mut().unwrap()
    }

    /// Puts the plan so far inside a sort, and gives the sort's column.
    fn sort(&mut self, offset: i64) {
        let (binder, rows, order) = (OTHER, std::mem::take(&mut self.rows), Vec::new());
        self.rows.steps.push(Step::Sort { binder, rows, order, offset, limit: None });
        self.give(Op::Column(OTHER, 0), &[], Type::Varchar);
    }

    fn then(&mut self, step: Step) {
        self.rows.steps.push(step);
    }
}

fn only(column: ExprId) -> Rows {
    Rows { steps: Vec::new(), columns: vec![column] }
}

fn lambda(binder: Binder) -> Op {
    Op::Lambda { binder, params: vec![Some(Type::INTEGER)] }
}

type Fault = (&'static str, fn(&mut Sample));

const FAULTS: &[Fault] = &[
    ("out of scope", |s| s.rows.steps.clear()),
    ("out of scope", |s| s.rows.steps.insert(0, Step::Compute(vec![("s".into(), s.text)]))),
    ("out of scope", |s| {
        s.sort(0);
        s.rows.columns.push(s.text);
    }),
    ("out of scope", |s| s.index().keys[0].probe = s.key),
    ("is read as", |s| _ = s.give(Op::Column(Binder::REQUEST, 0), &[], Type::Double)),
    ("is read as", |s| _ = s.give(Op::Column(Binder::REQUEST, FOUND), &[], Type::Boolean)),
    ("is read as", |s| _ = s.give(Op::Column(TABLE, 1), &[], Type::Blob)),
    ("is read as", |s| _ = s.give(Op::Column(TABLE, 2), &[], Type::Varchar)),
    ("bound twice", |s| s.then(s.rows.steps[0].clone())),
    ("other columns", |s| {
        s.sort(0);
        s.then(Step::Union { binder: TABLE, branches: vec![only(s.x)] });
    }),
    ("a condition", |s| s.then(Step::filter(s.x))),
    ("given as", |s| _ = s.give(Op::Same, &[s.x, s.text], Type::Boolean)),
    ("given as", |s| _ = s.give(Op::Compare(Cmp::Lt), &[s.x], Type::Boolean)),
    ("given as", |s| _ = s.give(Op::In, &[s.x, s.key, s.text], Type::Boolean)),
    ("given as", |s| _ = s.give(Op::Not, &[s.x], Type::Boolean)),
    ("given as", |s| _ = s.give(Op::IsNull, &[s.x], Type::INTEGER)),
    ("given as", |s| _ = s.give(Op::Case, &[s.x, s.x, s.x], Type::INTEGER)),
    ("given as", |s| _ = s.give(Op::Coalesce, &[s.x, s.text], Type::INTEGER)),
    ("given as", |s| _ = s.give(Op::Constant(Value::Null), &[s.x], Type::INTEGER)),
    ("used as a value", |s| _ = s.give(lambda(OTHER), &[s.x], Type::INTEGER)),
    ("is read as", |s| {
        let second = s.exprs.column(OTHER, 1, &Type::INTEGER);
        let body = s.exprs.intern(lambda(OTHER), vec![second], Type::INTEGER, None);
        s.give(Op::Call { name: "f".into(), data: Default::default() }, &[body], Type::INTEGER);
    }),
    ("alone", |s| s.index().keys[0].stored = s.x),
    ("alone", |s| s.scan().order = vec![SortKey::ascending(s.x)]),
    ("is sought with", |s| s.index().keys[0].stored = s.text),
    ("inequality", |s| {
        s.index().matches = Matches::Nearest { key: s.index().keys[0], cmp: Cmp::Eq }
    }),
    ("different types", |s| {
        s.then(Step::Union { binder: OTHER, branches: vec![only(s.x), only(s.text)] })
    }),
    ("`unnest` of", |s| s.then(Step::Unnest { binder: OTHER, lists: vec![s.x] })),
    ("a range", |s| s.then(Step::Range { binder: OTHER, first: s.x, last: s.x })),
    ("negative", |s| s.sort(-1)),
    ("no row", |s| s.then(Step::Optional { binder: OTHER, rows: only(s.x), take: Take::Each })),
];

#[test]
fn each_planted_fault_is_an_internal_error() {
    Sample::new().check(None).unwrap();
    for (at, (words, plant)) in FAULTS.iter().enumerate() {
        let mut sample = Sample::new();
        plant(&mut sample);
        let error = sample.check(None).expect_err(words);
        assert!(
            error.kind() == ErrorKind::Internal && error.message().contains(words),
            "{at}: {error}"
        );
    }
}

#[test]
fn only_an_unread_column_may_lose_its_step() {
    let mut sample = Sample::new();
    sample.sort(0);
    sample.check(None).unwrap();
    sample.rows.steps[0].nested()[0].steps.clear();
    assert!(sample.check(Some(&HashSet::from([(OTHER, 0)]))).is_err());
    sample.rows.columns.clear();
    assert!(sample.check(Some(&HashSet::new())).is_ok());
}

#[test]
fn a_shared_node_is_checked_once() {
    let mut sample = Sample::new();
    (0..200).fold(sample.x, |id, _| sample.give(Op::Coalesce, &[id, id], Type::INTEGER));
    assert!(sample.check(None).is_ok());
}
