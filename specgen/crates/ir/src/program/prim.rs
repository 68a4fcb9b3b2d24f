//! The operations that Rust has itself, and those that take nested values apart and together.

use std::cmp::Ordering;

use specgen_runtime::__v1::order::SqlOrd;

use super::Ty;
use crate::types::Int;
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cmp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Cmp {
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
        }
    }

    /// The same test with its operands swapped.
    pub fn flipped(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            same => same,
        }
    }

    /// The test that holds wherever this one does not.
    pub fn negated(self) -> Self {
        [Self::Ne, Self::Eq, Self::Ge, Self::Gt, Self::Le, Self::Lt][self as usize]
    }

    pub fn sql(self) -> &'static str {
        ["=", "<>", "<", "<=", ">", ">="][self as usize]
    }
}

/// None of these raises a SQL error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    /// Logical on `bool` and bitwise on integers, as are the next three.
    Not,
    And,
    Or,
    Xor,
    /// `(condition, then, otherwise)`.
    Select,
    /// Two values of one type, in DuckDB's order.
    Compare(Cmp),
    /// Wrapping on integers and IEEE on floats, as are the next three.
    Neg,
    Add,
    Sub,
    Mul,
    /// IEEE on floats. On integers it truncates, and the divisor must be a positive constant.
    Div,
    /// On integers alone, with `Div`'s rule.
    Rem,
    /// Rust's `as`: from `bool` to an integer, between integers, from an integer to a float, or
    /// between floats.
    Convert,
    /// `(list)` gives an `i64`.
    Length,
    /// `(list, i64 from 0)` gives a flag and a value. Outside the list it is NULL.
    Element,
    /// `(struct)` gives a flag and a value.
    Field(usize),
    /// `(flag, value, flag, value, ..)` gives a list or a struct.
    Pack,
    /// `(i64)` gives an empty buffer. The operand is a guess at its final length.
    Buffer,
    /// `(buffer, flag, value)` gives nothing.
    Push,
    /// `(buffer, i64 from 0)` gives a value that was pushed, to a buffer that gets no NULL.
    Peek,
    /// `(buffer)` gives its list. It is the buffer's last use, in the block that made the buffer.
    Finish,
}

impl Prim {
    /// The results for `args`, where the last result has type `ty`; `None` for a buffer's
    /// operations and for operands of the wrong type.
    pub fn eval(self, args: &[&Value], ty: &Ty) -> Option<Vec<Value>> {
        let lanes = |item: Option<&Value>| match item {
            None | Some(Value::Null) => vec![Value::Bool(false), ty.placeholder()],
            Some(value) => vec![Value::Bool(true), value.clone()],
        };
        let value = match (self, args) {
            (Self::Select, [Value::Bool(test), a, b]) => (*if *test { a } else { b }).clone(),
            (Self::Compare(cmp), [a, b]) => Value::Bool(cmp.holds(a.sql_cmp(b))),
            (Self::Convert, [value]) => convert(value, ty)?,
            (Self::Length, [Value::List(items)]) => Value::Int(items.len() as i128),
            (Self::Element, [Value::List(items), Value::Int(index)]) => {
                return Some(lanes(usize::try_from(*index).ok().and_then(|at| items.get(at))));
            }
            (Self::Field(index), [Value::Struct(items)]) => return Some(lanes(items.get(index))),
            (Self::Pack, _) => {
                let items = args.chunks_exact(2).map(|lane| match lane[0] {
                    Value::Bool(true) => lane[1].clone(),
                    _ => Value::Null,
                });
                match ty {
                    Ty::List(_) => Value::List(items.collect()),
                    _ => Value::Struct(items.collect()),
                }
            }
            (_, [a]) => self.arithmetic(a, a, ty)?,
            (_, [a, b]) => self.arithmetic(a, b, ty)?,
            _ => return None,
        };
        Some(vec![value])
    }

    fn arithmetic(self, a: &Value, b: &Value, ty: &Ty) -> Option<Value> {
        macro_rules! float {
            ($a:ident, $b:ident) => {
                match self {
                    Self::Neg => -$a,
                    Self::Add => $a + $b,
                    Self::Sub => $a - $b,
                    Self::Mul => $a * $b,
                    Self::Div => $a / $b,
                    _ => return None,
                }
            };
        }
        macro_rules! integer {
            ($a:ident, $b:ident) => {
                match self {
                    Self::Not => !$a,
                    Self::And => $a & $b,
                    Self::Or => $a | $b,
                    Self::Xor => $a ^ $b,
                    Self::Neg => $a.wrapping_neg(),
                    Self::Add => $a.wrapping_add(*$b),
                    Self::Sub => $a.wrapping_sub(*$b),
                    Self::Mul => $a.wrapping_mul(*$b),
                    Self::Div => $a.checked_div(*$b)?,
                    Self::Rem => $a.checked_rem(*$b)?,
                    _ => return None,
                }
            };
        }
        Some(match (a, b) {
            (Value::Bool(a), Value::Bool(b)) => Value::Bool(match self {
                Self::Not => !a,
                Self::And => a & b,
                Self::Or => a | b,
                Self::Xor => a ^ b,
                _ => return None,
            }),
            (Value::Int(a), Value::Int(b)) => convert(&Value::Int(integer!(a, b)), ty)?,
            (Value::Huge(a), Value::Huge(b)) => Value::Huge(integer!(a, b)),
            (Value::Float(a), Value::Float(b)) => Value::Float(float!(a, b)),
            (Value::Double(a), Value::Double(b)) => Value::Double(float!(a, b)),
            _ => return None,
        })
    }
}

fn convert(value: &Value, ty: &Ty) -> Option<Value> {
    Some(match (value, ty) {
        (Value::Bool(value), Ty::Int(int)) => wrap(i128::from(*value), *int),
        (Value::Int(value), Ty::Int(int)) => wrap(*value, *int),
        (Value::Huge(value), Ty::Int(int)) => wrap(*value as i128, *int),
        (Value::Int(value), Ty::F32) => Value::Float(*value as f32),
        (Value::Int(value), Ty::F64) => Value::Double(*value as f64),
        (Value::Huge(value), Ty::F32) => Value::Float(*value as f32),
        (Value::Huge(value), Ty::F64) => Value::Double(*value as f64),
        (Value::Float(value), Ty::F64) => Value::Double(f64::from(*value)),
        (Value::Double(value), Ty::F32) => Value::Float(*value as f32),
        _ => return None,
    })
}

fn wrap(value: i128, int: Int) -> Value {
    let spare = 128 - int.bits();
    match int {
        Int::U128 => Value::Huge(value as u128),
        _ if int.is_signed() => Value::Int(value << spare >> spare),
        _ => Value::Int(((value as u128) << spare >> spare) as i128),
    }
}

impl Cmp {
    /// For a name that says what is tested.
    pub fn words(self) -> &'static str {
        ["is", "is_not", "below", "at_most", "above", "at_least"][self as usize]
    }
}
