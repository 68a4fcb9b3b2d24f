//! Every layout gives the interpreter's answer, for every type of key and of column.

use specgen::backend::{Unit, run_many};
use specgen_duck::check::{self, Sampler};
use specgen_emit::Job;
use specgen_ir::options::{Options, Shape};
use specgen_ir::types::{Column, Int, Type};
use specgen_ir::value::Value;
use specgen_ir::{
    Access, Builder, Cmp, Exit, Lane, Op, Prim, Probe, Series, Table, TableId, Turns, Ty, Var,
    Verified,
};
use specgen_pack::layout::{Arranged, Force, Kind};
use specgen_runtime::__v1::order::SqlOrd;

const ROWS: usize = 60;
const REQUESTS: usize = 300;

/// The values that a column is drawn from.
#[derive(Clone)]
enum Domain {
    Any(Type),
    Between(Int, i128, i128),
    /// Text of this many bytes, most of them alike, so that keys differ in one place.
    Text(usize, usize),
}

impl Domain {
    fn ty(&self) -> Type {
        match self {
            Self::Any(ty) => ty.clone(),
            Self::Between(int, ..) => Type::Int(*int),
            Self::Text(..) => Type::Varchar,
        }
    }

    /// A value that is inside the domain, or up to `slack` outside.
    fn draw(&self, sampler: &mut Sampler, slack: u8) -> Value {
        match *self {
            Self::Any(ref ty) => sampler.value(ty),
            Self::Between(int, least, most) => {
                let (low, high) = int.range().unwrap();
                let (least, most) =
                    (least.saturating_sub(slack.into()), most.saturating_add(slack.into()));
                Value::Int(sampler.rng.i128(least..=most).clamp(low, high))
            }
            Self::Text(shortest, longest) => {
                let shortest = shortest.saturating_sub(slack.into());
                let len = shortest + sampler.below(longest + usize::from(slack) - shortest + 1);
                let odd = sampler.below(len + 1);
                let byte = |at| if at == odd { sampler.pick(&['b', '\0', ' ']) } else { 'a' };
                (0..len).map(byte).collect::<String>().as_str().into()
            }
        }
    }
}

fn pair() -> Type {
    Type::Struct([("a".into(), Type::Date), ("b".into(), Type::list(Type::Varchar))].into())
}

fn keys() -> Vec<Vec<Domain>> {
    use Domain::{Any, Between, Text};
    let top = i128::from(u64::MAX);
    vec![
        vec![],
        vec![Between(Int::I8, -128, -100)],
        vec![Between(Int::U64, top - 90, top), Any(Type::Boolean)],
        vec![Between(Int::I128, i128::MIN, i128::MIN + 200)],
        vec![Any(Type::BIGINT), Any(Type::Uuid)],
        vec![Any(Type::Double), Any(Type::Float)],
        vec![Any(Type::Interval)],
        vec![Any(Type::Blob)],
        vec![Any(Type::Varchar)],
        vec![Text(1, 3), Between(Int::I32, 1, 12), Text(3, 3)],
        vec![Text(4, 15)],
        vec![Text(0, 20)],
        vec![Text(8, 31)],
        vec![Text(30, 70), Text(0, 2), Any(Type::Int(Int::I128))],
        vec![Any(pair())],
    ]
}

/// A table, and the domain of each operand of its probe.
struct Case {
    table: Table,
    domains: Vec<Domain>,
}

fn column(name: &str, ty: Type, nullable: bool) -> Column {
    Column { name: name.to_owned(), ty, nullable }
}

fn series(ty: Type, values: Vec<Value>) -> Series {
    let nullable = values.contains(&Value::Null);
    Series { column: column("key", ty, nullable), values, miss: Value::Null }
}

fn case(sampler: &mut Sampler, mut domains: Vec<Domain>, turn: usize, rows: usize) -> Case {
    let draw = |sampler: &mut Sampler| domains.iter().map(|key| key.draw(sampler, 0)).collect();
    let mut keys: Vec<Vec<Value>> = (0..rows).map(|_| draw(sampler)).collect();
    if turn.is_multiple_of(3) {
        keys.sort_by(|a, b| a.sql_cmp(b));
        keys.dedup_by(|a, b| a.sql_eq(b));
        sampler.rng.shuffle(&mut keys);
    } else {
        keys = (0..rows).map(|_| sampler.pick(&keys[..rows / 8])).collect();
    }
    let rows = keys.len();
    let key = |(at, key): (usize, &Domain)| {
        series(key.ty(), keys.iter().map(|row| row[at].clone()).collect())
    };
    let keys = domains.iter().enumerate().map(key).collect();
    let access = match turn % 3 {
        0 => Access::Unique,
        1 => Access::Many,
        _ => {
            let orders = [Type::BIGINT, Type::Double, Type::Varchar].map(Domain::Any);
            let near = Domain::Between(Int::I16, -300, 300);
            let order = if sampler.chance(50) { near } else { sampler.pick(&orders) };
            let values = (0..rows).map(|_| order.draw(sampler, 0)).collect();
            let cmp = sampler.pick(&[Cmp::Lt, Cmp::Le, Cmp::Gt, Cmp::Ge]);
            domains.push(order.clone());
            Access::Nearest { order: series(order.ty(), values), cmp }
        }
    };
    let ids = series(Type::BIGINT, (1..=rows as i128).map(Value::Int).collect());
    let columns = vec![Series { miss: Value::Int(-1), ..ids }];
    Case {
        table: Table {
            home: specgen_ir::Home::Code,
            name: "table".into(),
            rows,
            keys,
            access,
            columns,
        },
        domains,
    }
}

/// Gives a table a column of every type.
fn widen(sampler: &mut Sampler, table: &mut Table) {
    let lists = [Type::Float, Type::Int(Int::I16), Type::Varchar, pair()].map(Type::list);
    let others =
        [pair(), Type::Array(Type::Double.into(), 2), Type::Decimal { width: 30, scale: 2 }];
    for (at, ty) in Type::simple().skip(1).chain(lists).chain(others).enumerate() {
        let mut plain = Sampler::new(1, 0);
        let sampler = if ty.is_nested() && at % 2 == 0 { &mut plain } else { &mut *sampler };
        let mut draw =
            |_| if at % 2 == 1 && sampler.chance(20) { Value::Null } else { sampler.value(&ty) };
        let values = (0..table.rows).map(&mut draw).collect();
        table.columns.push(series(ty, values));
    }
}

/// The lanes that tell what a probe found.
fn probe(b: &mut Builder, table: &Table, probe: Probe) -> Vec<(Type, Lane)> {
    if table.access != Access::Many {
        let row = Ty::Row(probe.table);
        let found = b.push(Op::Find(probe), [Ty::Bool, row]);
        let loads = table.columns.iter().enumerate().map(|(at, Series { column, .. })| {
            (column.ty.clone(), b.load(found[1], at, &column.ty, column.nullable))
        });
        return loads.chain([(Type::Boolean, found[0].into())]).collect();
    }
    let (zero, radix) = (b.literal(0_i64), b.literal(101_i64));
    let source =
        if probe.table.0.is_multiple_of(2) { Turns::Rows(probe) } else { Turns::RowsOrMiss(probe) };
    let digits = b.repeat(source, &[zero], false, |b, items, state| {
        let id = b.load(items[items.len() - 1], 0, &Type::BIGINT, false).value;
        let shifted = b.arithmetic(Prim::Mul, &[state[0], radix]);
        Ok(Exit::Yield(vec![b.arithmetic(Prim::Add, &[shifted, id])]))
    });
    vec![(Type::BIGINT, digits.unwrap()[0].into())]
}

fn program(cases: &[Case]) -> Verified {
    let (mut b, mut inputs, mut results) = (Builder::default(), Vec::new(), Vec::new());
    for (Case { table, domains }, id) in cases.iter().zip(0..) {
        let lanes = domains.iter().map(|domain| {
            inputs.push(column("key", domain.ty(), id % 2 == 0));
            b.input(inputs.len() - 1, &domain.ty(), id % 2 == 0)
        });
        let (flags, keys): (Vec<Var>, _) = lanes.map(|lane| (lane.valid, lane.value)).unzip();
        let enabled = b.all(flags);
        results.extend(probe(&mut b, table, Probe { table: TableId(id), enabled, keys }));
    }
    for (column, (_, lane)) in results.iter().enumerate() {
        b.push(Op::Store { column, valid: Some(lane.valid), value: lane.value }, []);
    }
    let outputs = results.into_iter().map(|(ty, _)| column("found", ty, true)).collect();
    let tables = cases.iter().map(|case| case.table.clone()).collect();
    b.into_program(inputs, outputs, tables, Exit::Emit).verify().unwrap()
}

/// For each table a key that it has, or one that differs from such a key in some columns.
fn request(sampler: &mut Sampler, cases: &[Case]) -> Vec<Value> {
    let mut request = Vec::new();
    for (id, Case { table, domains }) in cases.iter().enumerate() {
        let row = sampler.below(table.rows.max(1));
        for (at, domain) in domains.iter().enumerate() {
            request.push(match table.keys.get(at).and_then(|keys| keys.values.get(row)) {
                _ if id % 2 == 0 && sampler.chance(5) => Value::Null,
                Some(key) if sampler.chance(60) => key.clone(),
                _ => domain.draw(sampler, 2),
            });
        }
    }
    request
}

fn cases(sampler: &mut Sampler, turn: usize, force: Force) -> Vec<Case> {
    let keys = keys().into_iter().zip(turn..);
    let mut cases: Vec<Case> = keys.map(|(key, turn)| case(sampler, key, turn, ROWS)).collect();
    if force.index.is_none() {
        let plain = cases
            .iter_mut()
            .find(|case| case.table.access == Access::Unique && case.table.rows > 9);
        widen(sampler, &mut plain.unwrap().table);
        cases.extend((0..3).map(|turn| case(sampler, vec![Domain::Text(1, 2)], turn, 0)));
        let (wide, narrow) = (1 << 40, 20_000);
        cases.push(case(sampler, vec![Domain::Between(Int::I64, -wide, wide)], 0, 15_000));
        cases.push(case(sampler, vec![Domain::Between(Int::I32, 0, narrow)], 0, 15_000));
        cases.truncate(cases.len() - if force.packed == Some(true) { 0 } else { 2 });
        cases.extend((0..6).map(|_| case(sampler, Vec::new(), 2, 300)));
    }
    cases
}

#[test]
fn every_layout_gives_the_interpreters_answers() {
    let forced = Kind::ALL.into_iter().zip([false, true].into_iter().cycle());
    let forced = forced.map(|(kind, packed)| (Some(kind), packed));
    let mut sampler = Sampler::new(7, 40);
    let mut layouts = std::collections::BTreeSet::new();
    let jobs = [(None, false), (None, true)].into_iter().chain(forced).enumerate();
    let jobs = jobs.map(|(turn, (index, packed))| {
        let options = Options {
            force: Force { index, packed: Some(packed), is_long: turn % 3 == 1 },
            ..Options::default()
        };
        let cases = cases(&mut sampler, turn, options.force);
        layouts.extend(cases.iter().map(|case| Arranged::new(&case.table, &options).describe()));
        let program = program(&cases);
        let unit = Unit::from(Job::bare(&program, Shape::Map, &options).emit().unwrap());
        let requests: Vec<_> = (0..REQUESTS).map(|_| request(&mut sampler, &cases)).collect();
        (options.force, program, unit, requests)
    });
    let jobs: Vec<_> = jobs.collect();
    let kinds =
        "constant,match,dense,one multiplication,filter,digest,binary,phf,direct index,bytes";
    for kind in kinds.split(',') {
        assert!(layouts.iter().any(|layout| layout.contains(kind)), "no table is {kind}");
    }

    let units: Vec<_> = jobs.iter().map(|(_, _, unit, requests)| (unit, &requests[..])).collect();
    for ((force, program, _, requests), compiled) in jobs.iter().zip(run_many(&units).unwrap()) {
        let answers = compiled.iter().zip(check::interpret(program, requests));
        for (request, (compiled, expected)) in requests.iter().zip(answers) {
            let (ours, theirs) = (("compiled", compiled), ("interpreter", &expected));
            let is_same = check::same_answer(compiled, &expected);
            assert!(is_same, "{force:?}: {}", check::describe(program, request, ours, theirs));
        }
    }
}
