//! Random programs of the IR, in shapes that no query is lowered to.

use specgen_duck::check::Sampler;
use specgen_ir::types::{Column, Int, Type};
use specgen_ir::value::Value;
use specgen_ir::{
    Access, Block, Cmp, Exit, Failure, Inst, Kernel, Loop, Op, Prim, Probe, Program, Series, Site,
    Table, TableId, Turns, Ty, Var, VarInfo,
};
use specgen_runtime::TrapKind;

const NUMBERS: [Type; 6] = [
    Type::INTEGER,
    Type::BIGINT,
    Type::Int(Int::U8),
    Type::Int(Int::I128),
    Type::Float,
    Type::Double,
];
const CMPS: [Cmp; 6] = [Cmp::Eq, Cmp::Ne, Cmp::Lt, Cmp::Le, Cmp::Gt, Cmp::Ge];
const NAMES: [&str; 5] = ["", "a", "type", "two words", "row"];
const DEPTH: usize = 3;

/// A program that obeys the verifier, with the columns, the key and the group of another.
pub fn random(seed: u64, like: &Program) -> Program {
    let body = Block { insts: Vec::new(), exit: Exit::Skip };
    let (tables, models, vars) = Default::default();
    let program = Program { tables, models, vars, body, ..like.clone() };
    let dice = Sampler::new(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15), 25);
    let mut maker = Maker { dice, program, scope: Vec::new(), insts: Vec::new(), depth: 0 };
    // The builder's programs start with these two, so the backends may count on them.
    for var in [Var(0), Var(1)] {
        maker.constant(&Type::Boolean, Value::Bool(var == Var::TRUE));
    }
    let body = maker.block(&[], |maker| {
        for (at, column) in maker.program.inputs.clone().iter().enumerate() {
            maker.push_column(Op::Input(at), column);
        }
        maker.ending()
    });
    Program { body, ..maker.program }
}

struct Maker {
    dice: Sampler,
    program: Program,
    scope: Vec<Var>,
    insts: Vec<Inst>,
    depth: usize,
}

impl Maker {
    fn fresh(&mut self, ty: Ty) -> Var {
        self.program.vars.push(VarInfo { ty, name: self.dice.pick(&NAMES).into(), constant: None });
        Var(self.program.vars.len() as u32 - 1)
    }

    fn constant(&mut self, ty: &Type, value: Value) -> Var {
        let var = self.fresh(Ty::of(ty));
        self.program.vars[var.0 as usize].constant = Some(value);
        var
    }

    fn ty(&mut self) -> Type {
        let other = self.dice.pick(&[Type::Boolean, Type::Varchar, Type::list(Type::BIGINT)]);
        if self.dice.chance(40) { other } else { self.dice.pick(&NUMBERS) }
    }

    fn var(&mut self, ty: &Type) -> Var {
        let fitting = self.scope.iter().filter(|&&var| self.program[var].ty == Ty::of(ty));
        let fitting: Vec<Var> = fitting.rev().take(4).copied().collect();
        if fitting.is_empty() || self.dice.chance(15) {
            let value = self.dice.value(ty);
            return self.constant(ty, value);
        }
        self.dice.pick(&fitting)
    }

    fn vars(&mut self, types: &[&Type]) -> Vec<Var> {
        types.iter().map(|ty| self.var(ty)).collect()
    }

    fn push(&mut self, op: Op, types: &[Ty]) -> Vec<Var> {
        let results: Vec<Var> = types.iter().map(|ty| self.fresh(ty.clone())).collect();
        self.scope.extend(&results);
        self.insts.push(Inst { results: results.clone(), op });
        results
    }

    fn push_column(&mut self, op: Op, column: &Column) {
        self.push(op, &[Ty::Bool, Ty::of(&column.ty)][usize::from(!column.nullable)..]);
    }

    fn prim(&mut self, prim: Prim, args: &[&Type], result: &Type) {
        let args = self.vars(args);
        self.push(Op::Prim(prim, args), &[Ty::of(result)]);
    }

    fn block(&mut self, given: &[Var], end: impl FnOnce(&mut Self) -> Exit) -> Block {
        let (outer, scope) = (std::mem::take(&mut self.insts), self.scope.len());
        self.scope.extend(given);
        self.depth += 1;
        let exit = end(self);
        self.depth -= 1;
        self.scope.truncate(scope);
        Block { insts: std::mem::replace(&mut self.insts, outer), exit }
    }

    fn work(&mut self) {
        (0..self.dice.below(16 / self.depth)).for_each(|_| self.inst());
    }

    fn yielding(&mut self, types: &[&Type]) -> Exit {
        self.work();
        Exit::Yield(self.vars(types))
    }

    fn branch(&mut self, results: &[Ty], mut arm: impl FnMut(&mut Self) -> Exit) {
        let condition = self.var(&Type::Boolean);
        let (then, otherwise) = (self.block(&[], &mut arm), self.block(&[], &mut arm));
        self.push(Op::If { condition, then, otherwise }, results);
    }

    fn ending(&mut self) -> Exit {
        self.work();
        match self.dice.below(6) {
            0 if self.depth > 1 => return Exit::Skip,
            1 if self.depth < DEPTH => self.branch(&[], Self::ending),
            2 if self.depth < DEPTH => self.repeat(&[], Self::ending),
            _ => {
                for (column, Column { ty, nullable, .. }) in
                    self.program.outputs.clone().iter().enumerate()
                {
                    let (valid, value) = (nullable.then(|| self.var(&Type::Boolean)), self.var(ty));
                    self.push(Op::Store { column, valid, value }, &[]);
                }
                return Exit::Emit;
            }
        }
        Exit::Skip
    }

    fn inst(&mut self) {
        if !self.program.group.is_empty() && self.dice.chance(15) {
            // The index may well be outside the request.
            let (column, index) =
                (self.dice.below(self.program.inputs.len()), self.var(&Type::BIGINT));
            return self
                .push_column(Op::Member { column, index }, &self.program.inputs[column].clone());
        }
        let (ty, number, flag) = (&self.ty(), &self.dice.pick(&NUMBERS), &Type::Boolean);
        let (list, cmp) = (&Type::list(Type::BIGINT), self.dice.pick(&CMPS));
        let arithmetic = self.dice.pick(&[Prim::Add, Prim::Sub, Prim::Mul]);
        let logic = self.dice.pick(&[Prim::And, Prim::Or, Prim::Xor]);
        match self.dice.below(if self.depth < DEPTH { 17 } else { 12 }) {
            0 | 1 => self.prim(arithmetic, &[number, number], number),
            2 => self.prim(Prim::Neg, &[number], number),
            3 => self.prim(logic, &[flag, flag], flag),
            4 => self.prim(Prim::Not, &[flag], flag),
            5 | 6 => self.prim(Prim::Compare(cmp), &[ty, ty], flag),
            7 => self.prim(Prim::Select, &[flag, ty, ty], ty),
            8 if *number != Type::INTEGER => self.prim(Prim::Convert, &[&Type::INTEGER], number),
            8 => self.prim(Prim::Pack, &[flag, &Type::BIGINT, flag, &Type::BIGINT], list),
            9 => {
                let args = self.vars(&[list, &Type::BIGINT]);
                self.push(Op::Prim(Prim::Element, args), &[Ty::Bool, Ty::I64]);
            }
            10 => {
                let kernel = Kernel::all()
                    .find(|kernel| kernel.path == ["text", "upper"])
                    .expect("a kernel");
                let args = self.vars(&[&Type::Varchar]);
                self.push(Op::Call { kernel, args, site: Site::default() }, &[Ty::Str]);
            }
            11 => {
                let probe = self.probe(false);
                let types = [Ty::Bool, Ty::Row(probe.table)];
                let row = self.push(Op::Find(probe), &types)[1];
                self.load(row);
            }
            12 | 13 => self.branch(&[Ty::of(ty)], |maker| match maker.dice.chance(6) {
                true => Exit::Trap(Failure {
                    kind: TrapKind::OutOfRange,
                    cause: "no".into(),
                    site: Site::default(),
                }),
                false => maker.yielding(&[ty]),
            }),
            14 => {
                let block = self.block(&[], |maker| maker.yielding(&[flag, ty]));
                self.push(Op::Try(block), &[Ty::Bool, Ty::of(ty)]);
            }
            15 => self.repeat(&[flag, ty], |maker| maker.yielding(&[flag, ty])),
            _ => self.fill(),
        }
    }

    fn fill(&mut self) {
        let guess = self.constant(&Type::BIGINT, Value::Int(1));
        let buffer =
            self.push(Op::Prim(Prim::Buffer, vec![guess]), &[Ty::Buffer(Type::BIGINT.into())]);
        self.repeat(&[], |maker| {
            maker.work();
            let args = [buffer.clone(), maker.vars(&[&Type::Boolean, &Type::BIGINT])].concat();
            maker.push(Op::Prim(Prim::Push, args), &[]);
            Exit::Yield(Vec::new())
        });
        self.push(Op::Prim(Prim::Finish, buffer), &[Ty::List(Type::BIGINT.into())]);
    }

    fn repeat(&mut self, state: &[&Type], end: impl FnOnce(&mut Self) -> Exit) {
        let (source, items) = if self.dice.chance(40) {
            let [start, mut end] = [0, self.dice.below(4) as i128]
                .map(|at| self.constant(&Type::BIGINT, Value::Int(at)));
            if !self.program.group.is_empty() && self.dice.chance(50) {
                end = self.push(Op::Members, &[Ty::I64])[0];
            }
            (Turns::Range { start, end }, vec![Ty::I64])
        } else {
            let probe = self.probe(true);
            let row = Ty::Row(probe.table);
            match self.dice.chance(50) {
                true => (Turns::Rows(probe), vec![row]),
                false => (Turns::RowsOrMiss(probe), vec![Ty::Bool, row]),
            }
        };
        let (init, types): (_, Vec<Ty>) =
            (self.vars(state), state.iter().map(|ty| Ty::of(ty)).collect());
        let [items, state] = [&items, &types]
            .map(|all| all.iter().map(|ty| self.fresh(ty.clone())).collect::<Vec<_>>());
        let body = self.block(&[&items[..], &state].concat(), |maker| {
            items.iter().for_each(|&item| maker.load(item));
            end(maker)
        });
        let stops = !state.is_empty() && self.dice.chance(50);
        self.push(Op::For(Box::new(Loop { source, items, state, init, stops, body })), &types);
    }

    /// Loads every column, if the variable is a row.
    fn load(&mut self, row: Var) {
        let Ty::Row(table) = self.program[row].ty else { return };
        for (column, series) in self.program[table].columns.clone().iter().enumerate() {
            self.push_column(Op::Load { table, column, row }, &series.column);
        }
    }

    fn series(&mut self, ty: &Type, nullable: bool, rows: usize) -> Series {
        let mut value =
            || if nullable && self.dice.chance(20) { Value::Null } else { self.dice.value(ty) };
        let (miss, values) = (value(), (0..rows).map(|_| value()).collect());
        Series {
            column: Column { name: self.dice.pick(&NAMES[1..]).into(), ty: ty.clone(), nullable },
            values,
            miss,
        }
    }

    /// A probe of a new table.
    fn probe(&mut self, is_many: bool) -> Probe {
        let (key, rows) = (
            self.dice.pick(&[Type::INTEGER, Type::BIGINT, Type::Varchar]),
            self.dice.pick(&[1, 4, 40]),
        );
        let mut keys = self.series(&key, false, rows);
        keys.miss = Value::Null;
        let mut args = self.vars(&[&key]);
        let access = if is_many {
            Access::Many
        } else if self.dice.chance(30) {
            let (ty, cmp) = (self.dice.pick(&NUMBERS), self.dice.pick(&CMPS[2..]));
            args.push(self.var(&ty));
            Access::Nearest { order: self.series(&ty, false, rows), cmp }
        } else {
            let mut seen = std::collections::HashSet::new();
            keys.values.retain(|key| seen.insert(key.clone()));
            Access::Unique
        };
        let rows = keys.values.len();
        let columns = [true, false].map(|nullable| {
            let ty = self.ty();
            self.series(&ty, nullable, rows)
        });
        let name = self.dice.pick(&NAMES[1..]).into();
        self.program.tables.push(Table {
            home: specgen_ir::Home::Code,
            name,
            rows,
            keys: vec![keys],
            access,
            columns: columns.into(),
        });
        let table = TableId(self.program.tables.len() as u32 - 1);
        Probe { table, enabled: self.var(&Type::Boolean), keys: args }
    }
}
