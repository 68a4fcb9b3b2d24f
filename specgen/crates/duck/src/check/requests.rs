//! Made-up requests for a program: they hit and miss each table, and cross each constant.

use std::collections::BTreeSet;

use specgen_ir::requests::Key;
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_ir::{Access, Block, Exit, Op, Prim, Probe, Program, Series, Turns, Var};

use super::Sampler;

/// A value that mixes more inputs than this says little about any of them.
const MOST_SOURCES: usize = 3;

/// How many rows a request has, with `group`.
const SIZES: [usize; 7] = [3, 2, 5, 1, 4, 8, 3];
/// How often a key that is taken is drawn again, before one is numbered.
const DRAWS: usize = 4;

/// No two share a key or a group, so there are fewer than `count` if its type has too few values.
///
/// The same requests each time, among them some with extreme values and odd text.
pub fn requests(program: &Program, count: usize) -> Vec<Vec<Value>> {
    Hints::of(program).requests(count, &[0, 0, 10, 40])
}

pub(super) fn ordinary_requests(program: &Program, count: usize) -> Vec<Vec<Value>> {
    Hints::of(program).requests(count, &[0])
}

struct Hints<'a> {
    program: &'a Program,
    /// For each variable, the first few inputs that it is computed from.
    sources: Vec<BTreeSet<usize>>,
    /// For each input, the constants that it meets and their neighbours.
    edges: Vec<Vec<Value>>,
    /// For each probe, the keys that an input could supply.
    probes: Vec<Vec<(usize, &'a Series)>>,
}

impl<'a> Hints<'a> {
    fn of(program: &'a Program) -> Self {
        let mut hints = Self {
            program,
            sources: vec![BTreeSet::new(); program.vars.len()],
            edges: vec![Vec::new(); program.inputs.len()],
            probes: Vec::new(),
        };
        hints.block(&program.body);
        for edges in &mut hints.edges {
            *edges = edges.drain(..).collect::<indexmap::IndexSet<_>>().into_iter().collect();
        }
        hints
    }

    fn sources(&self, vars: &[Var]) -> BTreeSet<usize> {
        let all = vars.iter().flat_map(|var| &self.sources[var.0 as usize]);
        all.copied().collect::<BTreeSet<_>>().into_iter().take(MOST_SOURCES + 1).collect()
    }

    /// Gives the variables that the block yields.
    fn block(&mut self, block: &'a Block) -> &'a [Var] {
        for inst in &block.insts {
            let mut read = inst.op.operands();
            match &inst.op {
                Op::Prim(Prim::Compare(_), _) | Op::Call { .. } => self.meet(&read),
                Op::Find(probe) => self.probe(probe),
                Op::For(repeat) => {
                    if let Turns::Rows(probe) | Turns::RowsOrMiss(probe) = &repeat.source {
                        self.probe(probe);
                    }
                }
                // A condition chooses a value, and a row is another table's.
                Op::If { .. } | Op::Load { .. } => read.clear(),
                Op::Prim(Prim::Select, _) => drop(read.remove(0)),
                _ => {}
            }
            read.extend(inst.op.blocks().into_iter().flat_map(|block| self.block(block)));
            let sources = match inst.op.input() {
                Some(column) => BTreeSet::from([column]),
                None => self.sources(&read),
            };
            inst.results.iter().for_each(|var| self.sources[var.0 as usize].clone_from(&sources));
        }
        if let Exit::Yield(vars) = &block.exit { vars } else { &[] }
    }

    fn meet(&mut self, operands: &[Var]) {
        let inputs = self.sources(operands);
        let constants = operands.iter().filter_map(|&var| self.program[var].constant.as_ref());
        for near in constants.filter(|_| inputs.len() <= MOST_SOURCES).flat_map(neighbours) {
            for &input in &inputs {
                self.edges[input].extend(convert(&near, &self.program.inputs[input].ty));
            }
        }
    }

    fn probe(&mut self, probe: &Probe) {
        let table = &self.program[probe.table];
        let order =
            if let Access::Nearest { order, .. } = &table.access { Some(order) } else { None };
        let keys = probe.keys.iter().zip(table.keys.iter().chain(order));
        let pairs = keys.flat_map(|(&key, series)| {
            self.sources(&[key]).into_iter().map(move |input| (input, series))
        });
        let pairs: Vec<_> = pairs.collect();
        if table.rows > 0 && !pairs.is_empty() {
            self.probes.push(pairs);
        }
    }

    fn requests(&self, count: usize, odd_percents: &[u8]) -> Vec<Vec<Value>> {
        let mut sampler = Sampler::new(0, 0);
        let [mut keys, mut groups] = Default::default();
        let Program { inputs, key, group, .. } = self.program;
        let own_key: Vec<usize> = key.iter().copied().filter(|at| !group.contains(at)).collect();
        let request = |at: usize| {
            let sampler = &mut sampler;
            sampler.odd_percent = odd_percents[at % odd_percents.len()];
            let mut request = self.row(sampler, at);
            self.claim(sampler, &mut request, (group, group), &mut groups)?;
            self.claim(sampler, &mut request, (key, &own_key), &mut keys)?;
            for more in (1..SIZES[at % SIZES.len()]).filter(|_| !group.is_empty()) {
                // A request with no mishap has none in any row. Copied values make ties.
                let mut row = self.row(sampler, 3 * more + at);
                let earlier =
                    &request[sampler.below(request.len() / inputs.len()) * inputs.len()..];
                for (column, value) in row.iter_mut().enumerate() {
                    if group.contains(&column) || sampler.chance(25) {
                        *value = earlier[column].clone();
                    }
                }
                if own_key.is_empty()
                    || self.claim(sampler, &mut row, (key, &own_key), &mut keys).is_some()
                {
                    request.extend(row);
                }
            }
            Some(request)
        };
        let mut requests: Vec<_> = (0..count).filter_map(request).collect();
        if let Some(stream) = &self.program.stream {
            self.make_events(&mut sampler, &mut requests, stream.column);
        }
        requests
    }

    /// Has the time rise by steps of every size, with no tie, and other values come again.
    fn make_events(&self, sampler: &mut Sampler, events: &mut Vec<Vec<Value>>, time: usize) {
        let ty = &self.program.inputs[time].ty;
        let (mut now, second) = match ty {
            Type::Timestamp(unit) => (1_700_000_000, 10_i128.pow(unit.digits().into())),
            Type::TimestampTz => (1_700_000_000, 1_000_000),
            _ => (0, 1),
        };
        let steps: &[i128] = if now == 0 { &[1, 1, 2, 9] } else { &[1, 7, 60, 600, 3600, 40_000] };
        for at in 0..events.len() {
            now += sampler.pick(steps);
            let Some(value) = convert(&Value::Int(now * second), ty) else {
                return events.truncate(at);
            };
            let (earlier, key) =
                (events[at.saturating_sub(1 + sampler.below(3))].clone(), &self.program.key);
            for (column, old) in earlier.into_iter().enumerate() {
                if !key.contains(&column) && sampler.chance(70) {
                    events[at][column] = old;
                }
            }
            events[at][time] = value;
        }
    }

    /// Changes the `free` ones of some `columns` until no earlier row has had their values.
    fn claim(
        &self,
        sampler: &mut Sampler,
        row: &mut [Value],
        (columns, free): (&[usize], &[usize]),
        taken: &mut BTreeSet<Key>,
    ) -> Option<()> {
        for draw in 0..=2 * DRAWS {
            if columns.is_empty() || taken.insert(Key::of(row, columns)) {
                return Some(());
            }
            let (other, number) =
                (self.row(sampler, 0), (100 + 2 * DRAWS * taken.len() + draw) as i128);
            let numbered = [Value::Int(number), format!("k{number}").as_str().into()];
            for &at in free {
                let numbered =
                    numbered.iter().find_map(|it| convert(it, &self.program.inputs[at].ty));
                row[at] = numbered.filter(|_| draw >= DRAWS).unwrap_or_else(|| other[at].clone());
            }
        }
        None
    }

    /// Every third row is all that a query hopes for: no NULL, and a hit in every table.
    fn row(&self, sampler: &mut Sampler, at: usize) -> Vec<Value> {
        let mishap = if at.is_multiple_of(3) { 0 } else { 20 };
        let columns = self.program.inputs.iter().zip(&self.edges);
        let mut request: Vec<Value> = columns
            .map(|(column, edges)| match !edges.is_empty() && sampler.chance(50) {
                true => sampler.pick(edges),
                false => sampler.value(&column.ty),
            })
            .collect();
        for keys in &self.probes {
            let (row, hits) = (sampler.below(keys[0].1.values.len()), !sampler.chance(2 * mishap));
            for &(input, series) in keys.iter().filter(|_| hits) {
                if let Some(key) = convert(&series.values[row], &self.program.inputs[input].ty) {
                    request[input] = key;
                }
            }
        }
        for (column, value) in self.program.inputs.iter().zip(&mut request) {
            if column.nullable && (at == 1 || sampler.chance(mishap)) {
                *value = Value::Null;
            }
        }
        request
    }
}

/// A constant, and what lies just to each side of it.
fn neighbours(value: &Value) -> Vec<Value> {
    match value {
        Value::Int(int) => [-1, 0, 1].map(|step| Value::Int(int.saturating_add(step))).into(),
        Value::Huge(int) => {
            [-1, 0, 1].map(|step| Value::Huge(int.saturating_add_signed(step))).into()
        }
        Value::Float(x) => {
            [x.next_down(), *x, x.next_up(), x - 1.0, x + 1.0].map(Value::Float).into()
        }
        Value::Double(x) => {
            [x.next_down(), *x, x.next_up(), x - 1.0, x + 1.0].map(Value::Double).into()
        }
        Value::Text(text) => vec![value.clone(), format!("{text}a").as_str().into()],
        Value::List(items) => items.iter().take(8).cloned().collect(),
        _ => vec![value.clone()],
    }
}

/// A value of the type that is like `value`, if there is one.
fn convert(value: &Value, ty: &Type) -> Option<Value> {
    let int = match *value {
        Value::Int(int) => Some(int),
        Value::Float(x) => Some(x as i128),
        Value::Double(x) => Some(x as i128),
        _ => None,
    };
    let float = match *value {
        Value::Float(x) => Some(x.into()),
        Value::Double(x) => Some(x),
        _ => int.map(|int| int as f64),
    };
    let within = |least, most| int.filter(|int| (least..=most).contains(int)).map(Value::Int);
    match (ty, value) {
        (Type::Float, _) => float.map(|x| Value::Float(x as f32)),
        (Type::Double, _) => float.map(Value::Double),
        (Type::Int(int), Value::Int(_) | Value::Float(_) | Value::Double(_)) => {
            int.range().and_then(|(least, most)| within(least, most))
        }
        (Type::Decimal { width, .. }, _) => {
            within(1 - 10_i128.pow((*width).into()), 10_i128.pow((*width).into()) - 1)
        }
        (Type::Date, _) => within(-700_000, 2_900_000),
        (Type::Time, _) => within(0, 86_400_000_000),
        (Type::Timestamp(unit), _) => {
            let most = 9_000_000_000 * 10_i128.pow(unit.digits().into());
            within(-most, most)
        }
        (Type::TimestampTz, _) => convert(value, &Type::TIMESTAMP),
        (Type::Enum(labels), Value::Text(text)) => {
            labels.iter().any(|label| **label == **text).then(|| value.clone())
        }
        (Type::Int(Int::U128) | Type::Uuid, Value::Huge(_))
        | (Type::Varchar, Value::Text(_))
        | (Type::Blob, Value::Blob(_))
        | (Type::Interval, Value::Interval(_)) => Some(value.clone()),
        _ => None,
    }
}
