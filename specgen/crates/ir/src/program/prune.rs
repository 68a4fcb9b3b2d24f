//! Drops instructions whose results nothing reads. One that can raise a SQL error stays.

use super::{Block, Exit, Home, Op, Prim, Program, Table, TableId, Turns, Ty};

pub(super) fn prune(program: &mut Program) {
    prune_block(&mut program.body, &mut vec![false; program.vars.len()], false);
    prune_tables(program);
}

/// For a copy of a finished program's body, which must count the steps that the original does.
pub(super) fn prune_body(body: &mut Block, vars: usize) {
    prune_block(body, &mut vec![false; vars], true);
}

/// Drops the tables and the columns that no instruction is left to read.
fn prune_tables(program: &mut Program) {
    let mut used = vec![false; program.tables.len()];
    let pinned = |table: &Table| vec![matches!(table.home, Home::Bound(_)); table.columns.len()];
    let mut loaded: Vec<_> = program.tables.iter().map(pinned).collect();
    each_table(&mut program.body, &mut |table, column| {
        used[table.0 as usize] = true;
        column.into_iter().for_each(|column| loaded[table.0 as usize][*column] = true);
    });
    let ranks = |kept: &[bool]| -> Vec<usize> {
        kept.iter()
            .scan(0, |next, &kept| Some(std::mem::replace(next, *next + usize::from(kept))))
            .collect()
    };
    let (tables, columns): (_, Vec<_>) =
        (ranks(&used), loaded.iter().map(|kept| ranks(kept)).collect());
    each_table(&mut program.body, &mut |table, column| {
        column.into_iter().for_each(|column| *column = columns[table.0 as usize][*column]);
        table.0 = tables[table.0 as usize] as u32;
    });
    for var in &mut program.vars {
        if let Ty::Row(TableId(table)) = var.ty {
            let moved = Ty::Row(TableId(tables[table as usize] as u32));
            var.ty = if used[table as usize] { moved } else { Ty::Bool };
        }
    }
    program.tables.iter_mut().zip(&loaded).for_each(|(table, kept)| keep(&mut table.columns, kept));
    keep(&mut program.tables, &used);
}

/// Visits each mention of a table, with the column if it is a load.
fn each_table(block: &mut Block, visit: &mut dyn FnMut(&mut TableId, Option<&mut usize>)) {
    for inst in &mut block.insts {
        match &mut inst.op {
            Op::Find(probe) => visit(&mut probe.table, None),
            Op::Miss(table) => visit(table, None),
            Op::Load { table, column, .. } => visit(table, Some(column)),
            Op::If { then, otherwise, .. } => {
                each_table(then, visit);
                each_table(otherwise, visit);
            }
            Op::For(repeat) => {
                if let Turns::Rows(probe) | Turns::RowsOrMiss(probe) = &mut repeat.source {
                    visit(&mut probe.table, None);
                }
                each_table(&mut repeat.body, visit);
            }
            Op::Try(body) => each_table(body, visit),
            _ => {}
        }
    }
}

/// Gives whether the block has an effect.
fn prune_block(block: &mut Block, live: &mut [bool], keeps_steps: bool) -> bool {
    let mut has_effect = match &block.exit {
        Exit::Yield(vars) => {
            vars.iter().for_each(|var| live[var.0 as usize] = true);
            false
        }
        Exit::Emit | Exit::Skip | Exit::Trap(_) => true,
    };
    block.insts.reverse();
    block.insts.retain_mut(|inst| {
        let read: Vec<bool> = inst.results.iter().map(|var| live[var.0 as usize]).collect();
        let is_read = read.contains(&true);
        let counts = |block: &Block| keeps_steps && block.has(Op::counts_steps);
        let effect = match &mut inst.op {
            op if keeps_steps && op.counts_steps() || op.takes_state() => true,
            Op::Call { kernel, .. } => kernel.signature().can_fail,
            Op::Store { .. } | Op::Put { .. } | Op::Prim(Prim::Push, _) => true,
            Op::If { then, otherwise, .. } => {
                keep(&mut inst.results, &read);
                [then, otherwise].into_iter().fold(false, |effect, arm| {
                    if let Exit::Yield(vars) = &mut arm.exit {
                        keep(vars, &read);
                    }
                    prune_block(arm, live, keeps_steps) | effect
                })
            }
            Op::For(repeat) => {
                (is_read || shows(&repeat.body) || counts(&repeat.body))
                    && prune_block(&mut repeat.body, live, keeps_steps)
            }
            Op::Try(body) => {
                let counts = counts(body);
                if is_read || counts {
                    prune_block(body, live, keeps_steps);
                }
                counts
            }
            _ => false,
        };
        has_effect |= effect;
        if effect || is_read {
            inst.op.operands().iter().for_each(|var| live[var.0 as usize] = true);
        }
        effect || is_read
    });
    block.insts.reverse();
    has_effect
}

/// Whether a loop's body does anything besides computing its state.
fn shows(body: &Block) -> bool {
    let mut shows = body.can_fail();
    body.walk(&mut |block| {
        shows |= block.exit == Exit::Emit
            || block.insts.iter().any(|inst| matches!(inst.op, Op::Prim(Prim::Push, _)));
    });
    shows
}

fn keep<T>(items: &mut Vec<T>, wanted: &[bool]) {
    let mut wanted = wanted.iter();
    items.retain(|_| wanted.next() == Some(&true));
}
