//! JSON as SQL's values: `from_json`, and the casts.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Cmp, Lane, Ty, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::__v1::json::{Kind, Style, Tape};
use specgen_runtime::TrapKind;

use super::make::OTHER;
use super::{DOCUMENT, Node};
use crate::functions::nested::cast::is_tuple;
use crate::functions::nested::maps::if_sound;
use crate::functions::operand::Operand;
use crate::functions::pattern::{JSON, VARCHAR};
use crate::functions::{Arg, Pattern, Rules, apply, cast, kernel};

const STRUCTURE: Pattern = VARCHAR.constant(&[
    r#"'{"a": "TINYINT", "b": ["VARCHAR"], "c": {"a": "DOUBLE"}}'"#,
    r#"'["DECIMAL(4,1)"]'"#,
    r#"'{"a": "BOOLEAN", "b": "DATE"}'"#,
    r#"'"MAP(VARCHAR, JSON)"'"#,
]);

/// How values that do not fit are met. Each is NULL, unless it is an error.
#[derive(Clone, Copy)]
struct Reader {
    /// Whether a number in a string must be written plainly.
    is_strict: bool,
    error: Option<TrapKind>,
    /// Whether each number is read as the text that it was written as.
    keeps_digits: bool,
}

/// One DECIMAL in a type has DuckDB read all the document's numbers so.
fn keeps_digits(ty: &Type) -> bool {
    ty.find(&|ty| matches!(ty, Type::Decimal { .. })).is_some()
}

pub(super) fn register(rules: &mut Rules) {
    for (names, error) in [
        ("json_transform from_json", None),
        ("json_transform_strict from_json_strict", Some(TrapKind::InvalidInput)),
    ] {
        rules
            .rule(names, &[DOCUMENT, STRUCTURE], move |b, call| {
                let root = Node::root(b, &call.args[0]);
                Reader {
                    is_strict: error.is_some(),
                    error,
                    keeps_digits: keeps_digits(call.result),
                }
                .read(b, root, call.result)
            })
            .handles_nulls();
    }
    rules.cast(JSON, OTHER, |b, call| {
        let root = Node::behind(b, &call.args[0])
            .filter(|_| !keeps_digits(call.result))
            .unwrap_or_else(|| Node::root(b, &call.args[0]));
        let error = (!call.is_try_cast()).then_some(TrapKind::Conversion);
        Reader { is_strict: true, error, keeps_digits: keeps_digits(call.result) }.read(
            b,
            root,
            call.result,
        )
    });
}

impl Reader {
    fn fail_if(self, b: &mut Builder, condition: Var, cause: &str) {
        self.error.into_iter().for_each(|kind| b.trap_if(condition, kind, cause));
    }

    fn fail_unless(self, b: &mut Builder, condition: Var, cause: &str) {
        let fails = b.not(condition);
        self.fail_if(b, fails, cause);
    }

    fn read(self, b: &mut Builder, node: Node, ty: &Type) -> Result<Lane> {
        let is_there = node.kind(b).is(b, Cmp::Ne, Kind::Null as u8);
        b.when(is_there, ty, |b| {
            let value = match ty {
                Type::Null => return Ok(b.null(ty)),
                Type::Json if self.keeps_digits => return Ok(node.styled(b, Style::Verbatim)),
                Type::Json => return Ok(node.json(b)),
                Type::Varchar => return self.text(b, node),
                Type::Blob => {
                    let text = Arg::new(&Type::Varchar, self.text(b, node)?);
                    return apply(b, "encode", &[text], ty);
                }
                Type::Boolean
                | Type::Int(_)
                | Type::Float
                | Type::Double
                | Type::Decimal { .. } => self.number(b, node, ty)?,
                Type::Struct(fields) if !is_tuple(ty) => return self.record(b, node, ty, fields),
                _ if ty.is_nested() => self.nested(b, node, ty)?,
                _ => from_string(b, node, ty)?,
            };
            self.fail_unless(b, value.valid, &format!("the JSON value is no {ty}"));
            Ok(value)
        })
    }

    /// Unlike `->>`, this writes a number with a point as SQL does.
    fn text(self, b: &mut Builder, node: Node) -> Result<Lane> {
        if self.keeps_digits {
            let is_string = is_string(b, node);
            return b.choose(
                is_string,
                |b| Ok(node.string(b)),
                |b| Ok(node.styled(b, Style::Verbatim)),
            );
        }
        let is_real = node.is(b, Kind::Real);
        let real = |b: &mut Builder| {
            bare_as(b, node, &Type::Double).and_then(|it| cast(b, &it, &Type::Varchar, false))
        };
        b.choose(is_real, real, |b| Ok(node.string(b)))
    }

    fn number(self, b: &mut Builder, node: Node, ty: &Type) -> Result<Lane> {
        let own = [
            (Kind::Unsigned, Type::Int(Int::U64)),
            (Kind::Real, Type::Double),
            (Kind::Signed, Type::BIGINT),
            (Kind::Boolean, Type::Boolean),
        ];
        self.first_of(b, node, ty, if self.keeps_digits { &own[3..] } else { &own })
    }

    /// The value by way of the type of its kind, or if it is of none of them, of its text.
    fn first_of(
        self,
        b: &mut Builder,
        node: Node,
        ty: &Type,
        kinds: &[(Kind, Type)],
    ) -> Result<Lane> {
        if let [(kind, own), rest @ ..] = kinds {
            let is_so = node.is(b, *kind);
            return b.choose(
                is_so,
                |b| bare_as(b, node, own).and_then(|it| cast(b, &it, ty, true)),
                |b| self.first_of(b, node, ty, rest),
            );
        }
        let is_flat = node.kind(b).is(b, Cmp::Lt, Kind::Array as u8);
        b.when(is_flat, ty, |b| {
            let text = if self.keeps_digits { self.text(b, node)? } else { node.string(b) };
            let mut text = Arg::new(&Type::Varchar, text);
            let kind = match ty {
                Type::Boolean => Some(Kind::Boolean),
                Type::Int(_) => Some(Kind::Signed),
                Type::Decimal { .. } => None,
                _ => Some(Kind::Real),
            };
            if let Some(kind) = kind.filter(|_| self.is_strict) {
                let args = [text.value, b.literal(kind as u8)];
                text.valid = b.call(kernel!(json::is_strict(&str, u8) -> bool), &args).value;
            }
            cast(b, &text, ty, true)
        })
    }

    /// A value that is no object still gives a struct, of NULLs.
    fn record(
        self,
        b: &mut Builder,
        node: Node,
        ty: &Type,
        fields: &[(String, Type)],
    ) -> Result<Lane> {
        let is_object = node.is(b, Kind::Object);
        self.fail_unless(b, is_object, "the JSON value is no object");
        let members = Vec::from_iter(fields.iter().map(|(name, _)| node.member(b, name)));
        if self.error.is_some() {
            let are_there = Vec::from_iter(members.iter().map(|it| it.at.is(b, Cmp::Ge, 0_i64)));
            let are_there = b.all(are_there);
            self.fail_unless(b, are_there, "the JSON object lacks a key");
            // Only a cast minds a key that it does not know.
            let (children, zero) = (node.children(b), b.literal(0_i64));
            let count = match self.error {
                Some(TrapKind::Conversion) => b.length(children),
                _ => b.fold(children, &[zero], |b, _, child, count| {
                    let key = node.moved(child.value.minus(b, 1_i64)).string(b).value;
                    let is_known = fields.iter().fold(Var::FALSE, |any, (name, _)| {
                        let is_it = key.is(b, Cmp::Eq, name.as_str());
                        b.or(any, is_it)
                    });
                    Ok(vec![b.convert(is_known, Ty::I64).plus(b, count[0])])
                })?[0],
            };
            let is_more = count.is(b, Cmp::Gt, fields.len() as i64);
            self.fail_if(b, is_more, "the JSON object has a key too many");
        }
        let values = fields.iter().zip(members).map(|((_, ty), member)| self.read(b, member, ty));
        let values = values.collect::<Result<Vec<_>>>()?;
        Ok(b.pack(ty, &values).into())
    }

    fn nested(self, b: &mut Builder, node: Node, ty: &Type) -> Result<Lane> {
        let mut fits = node.is(b, if ty.entry().is_some() { Kind::Object } else { Kind::Array });
        if let Type::Array(_, size) = ty {
            let (count, size) = (node.count(b).value, b.literal(*size as u64));
            let is_as_long = count.is(b, Cmp::Eq, size);
            fits = b.and(fits, is_as_long);
        }
        b.when(fits, ty, |b| {
            if let Type::Struct(fields) = ty {
                let values = fields.iter().zip(0_i64..).map(|((_, ty), at)| {
                    let element = node.element(b, at);
                    self.read(b, element, ty)
                });
                let values = values.collect::<Result<Vec<_>>>()?;
                return Ok(b.pack(ty, &values).into());
            }
            let (children, element) = (node.children(b), ty.element().unwrap_or(ty));
            let items = b.map(children, element, |b, _, child| {
                let Some((key_type, value_type)) = ty.entry() else {
                    return self.read(b, node.moved(child.value), element);
                };
                let key = node.moved(child.value.minus(b, 1_i64));
                let key = Self { error: self.is_strict.then_some(TrapKind::Conversion), ..self }
                    .read(b, key, key_type)?;
                let pair = [key, self.read(b, node.moved(child.value), value_type)?];
                Ok(b.pack(element, &pair).into())
            })?;
            if ty.entry().is_some() { if_sound(b, ty, items) } else { Ok(items.into()) }
        })
    }
}

/// A number or a word, as the type of its kind.
fn bare_as(b: &mut Builder, node: Node, ty: &Type) -> Result<Arg> {
    let text = b.call(kernel!(json::bare(&str, Tape, i64) -> &str), &node.args());
    Ok(Arg::new(ty, cast(b, &Arg::new(&Type::Varchar, text), ty, true)?))
}

fn is_string(b: &mut Builder, node: Node) -> Var {
    let [is_plain, is_escaped] = [Kind::Plain, Kind::Escaped].map(|kind| node.is(b, kind));
    b.or(is_plain, is_escaped)
}

fn from_string(b: &mut Builder, node: Node, ty: &Type) -> Result<Lane> {
    let is_string = is_string(b, node);
    b.when(is_string, ty, |b| {
        let text = Arg::new(&Type::Varchar, node.string(b));
        if *ty != Type::TimestampTz {
            return cast(b, &text, ty, true);
        }
        // Here DuckDB knows no zone but UTC, whatever its setting.
        b.attempt(|b| {
            Ok(b.call(
                kernel!(time::named::parse_at_utc(&str) -> Result<i64, Cause>),
                &[text.value],
            ))
        })
    })
}
