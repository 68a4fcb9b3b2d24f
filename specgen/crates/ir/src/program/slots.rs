//! Single values that come from the data, such as a fitted mean or a model's categories.

use super::builder::Key;
use super::{Access, Builder, Home, Lane, Op, Series, Table, TableId, Ty};
use crate::types::Column;
use crate::value::Value;

impl Builder {
    /// Makes this a program for a pack. The table that it gives must be the program's `table`.
    pub fn use_pack(&mut self, table: TableId) -> Table {
        self.slots = Some((table, Vec::new()));
        let (keys, columns) = Default::default();
        Table {
            name: "slots".into(),
            rows: 0,
            keys,
            access: Access::Unique,
            columns,
            home: Home::Pack,
        }
    }

    /// Whether the program must be the same for any data.
    pub fn is_for_pack(&self) -> bool {
        self.slots.is_some()
    }

    /// A value of the data: a constant, or else a slot of the pack. Equal values share no slot.
    pub fn datum(&mut self, column: Column, value: Value) -> Lane {
        let Some((table, slots)) = &mut self.slots else {
            return self.sql_constant(&column.ty, value);
        };
        let (table, at, ty, nullable) = (*table, slots.len(), column.ty.clone(), column.nullable);
        slots.push(Series { column, values: Vec::new(), miss: value });
        let row = self.shared(Key::Miss(table), Op::Miss(table), vec![Ty::Row(table)]);
        self.load(row[0], at, &ty, nullable)
    }
}
