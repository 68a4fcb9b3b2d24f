//! The text form, read.

use std::str::FromStr;
use std::sync::Arc;

use specgen_runtime::{Interval, TrapKind};

use super::print::{self, is_word_char};
use super::{
    Access, Block, Cmp, Exit, Failure, Home, Inst, Kernel, Loop, Model, Op, Prim, Probe, Program,
    Series, Site, Table, TableId, Turns, Ty, Var, VarInfo,
};
use crate::error::{Error, Result};
use crate::types::{Column, Int, Type};
use crate::value::Value;

const CMPS: [Cmp; 6] = [Cmp::Eq, Cmp::Ne, Cmp::Lt, Cmp::Le, Cmp::Gt, Cmp::Ge];

const PRIMS: [Prim; 19] = {
    use Prim::*;
    [
        Not, And, Or, Xor, Select, Neg, Add, Sub, Mul, Div, Rem, Convert, Length, Element, Pack,
        Buffer, Push, Peek, Finish,
    ]
};

const TRAP_KINDS: [TrapKind; 6] = {
    use TrapKind::*;
    [OutOfRange, Conversion, InvalidInput, NullOutput, ArenaFull, WorkLimit]
};

impl Program {
    /// Reads what `Display` wrote. The text names its models, which are found among `models`.
    pub fn parse(text: &str, models: &[Arc<Model>]) -> Result<Self> {
        let mut p = Parser { text, rest: text, vars: Vec::new() };
        let inputs = p.each("input", Parser::column)?;
        let key = p.each("key", Parser::number)?;
        let group = p.each("group", Parser::number)?;
        let stream =
            |p: &mut Parser| Ok(super::Stream { column: p.number()?, description: p.string()? });
        let stream = p.each("stream", stream)?.pop();
        let outputs = p.each("output", Parser::column)?;
        let models = p.each("model", |p| {
            p.after("#")?.number::<usize>()?;
            let name = p.string()?;
            let model = models.iter().find(|model| model.name == name);
            model.cloned().ok_or_else(|| p.expected("a known model"))
        })?;
        let tables = p.each("table", Parser::table)?;
        while !p.eat("body") {
            if p.eat("const") {
                let var = p.def()?;
                p.vars[var.0 as usize].constant = Some(p.after("=")?.value()?);
            } else {
                p.after("unused")?.def()?;
            }
        }
        let body = p.block()?;
        if !p.rest.trim().is_empty() {
            return Err(p.expected("the end"));
        }
        Ok(Self { inputs, key, group, stream, outputs, tables, models, vars: p.vars, body })
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    vars: Vec<VarInfo>,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> Error {
        let line = self.text[..self.text.len() - self.rest.len()].matches('\n').count() + 1;
        Error::usage(format!("line {line} of the IR: expected {what}"))
    }

    fn peek(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let goes_on = |rest: &str| token.ends_with(is_word_char) && rest.starts_with(is_word_char);
        self.rest.strip_prefix(token).is_some_and(|rest| !goes_on(rest))
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_there = self.peek(token);
        if is_there {
            self.rest = &self.rest[token.len()..];
        }
        is_there
    }

    fn after(&mut self, token: &str) -> Result<&mut Self> {
        if self.eat(token) { Ok(self) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn take(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest.trim_start();
        let taken;
        (taken, self.rest) = rest.split_at(rest.find(|c| !belongs(c)).unwrap_or(rest.len()));
        taken
    }

    /// The one of `variants` whose word comes next.
    fn variant<T: std::fmt::Debug>(&mut self, variants: impl IntoIterator<Item = T>) -> Option<T> {
        variants.into_iter().find(|variant| self.eat(&print::word(variant)))
    }

    fn each<T>(&mut self, word: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        std::iter::from_fn(|| self.eat(word).then(|| item(self))).collect()
    }

    /// Items between commas, and then `close`.
    fn list<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(if items.is_empty() { self } else { self.after(",")? })?);
        }
        Ok(items)
    }

    fn closed<T>(&mut self, close: &str, item: T) -> Result<T> {
        self.after(close).map(|_| item)
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        self.take(|c| c == '-' || c.is_ascii_digit()).parse().map_err(|_| self.expected("a number"))
    }

    fn string(&mut self) -> Result<String> {
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
        let string =
            strings.next().and_then(Result::ok).ok_or_else(|| self.expected("a string"))?;
        self.rest = &self.rest[strings.byte_offset()..];
        Ok(string)
    }

    fn value(&mut self) -> Result<Value> {
        Ok(if self.peek("\"") {
            Value::Text(self.string()?.into())
        } else if self.eat("[") {
            Value::List(self.list("]", Self::value)?.into())
        } else if self.eat("{") {
            Value::Struct(self.list("}", Self::value)?.into())
        } else if self.eat("bytes(") {
            Value::Blob(self.list(")", Self::number)?.into())
        } else if self.eat("interval(") {
            let (months, days) = (self.number()?, self.after(",")?.number()?);
            let micros = self.after(",")?.number()?;
            self.closed(")", Value::Interval(Interval { months, days, micros }))?
        } else {
            let word = self.take(|c| is_word_char(c) || "-+.".contains(c));
            scalar(word).ok_or_else(|| self.expected("a value"))?
        })
    }

    fn field(&mut self) -> Result<(String, Type)> {
        Ok((self.string()?, self.after(":")?.sql_type()?))
    }

    fn sql_type(&mut self) -> Result<Type> {
        let ty = if self.eat("DECIMAL(") {
            let (width, scale) = (self.number()?, self.after(",")?.number()?);
            return self.closed(")", Type::Decimal { width, scale });
        } else if self.eat("enum<") {
            return Ok(Type::Enum(self.list(">", Self::string)?.into()));
        } else if self.eat("struct<") {
            return Ok(Type::Struct(self.list(">", Self::field)?.into()));
        } else if self.eat("list<") {
            Type::list(self.sql_type()?)
        } else if self.eat("map<") {
            Some(Type::Map(self.sql_type()?.into()))
                .filter(|map| map.entry().is_some())
                .ok_or_else(|| self.expected("a struct"))?
        } else if self.eat("array<") {
            Type::Array(self.sql_type()?.into(), self.after(",")?.number()?)
        } else if self.eat("other<") {
            Type::Other(self.string()?.into())
        } else {
            let simple = Type::simple().find(|ty| self.eat(&print::sql_type(ty)));
            return simple.ok_or_else(|| self.expected("a SQL type"));
        };
        self.closed(">", ty)
    }

    fn ty(&mut self) -> Result<Ty> {
        let ty = if self.eat("list<") {
            Ty::List(self.sql_type()?.into())
        } else if self.eat("buffer<") {
            Ty::Buffer(self.sql_type()?.into())
        } else if self.eat("row<") {
            Ty::Row(self.table_id()?)
        } else if self.eat("struct<") {
            return Ok(Ty::Struct(self.list(">", Self::field)?.into()));
        } else {
            let others = [Ty::Bool, Ty::F32, Ty::F64, Ty::Str, Ty::Bytes, Ty::Interval];
            let mut simple = others.into_iter().chain(Int::ALL.map(Ty::Int));
            let ty = simple.find(|ty| self.eat(&ty.to_string()));
            return ty.ok_or_else(|| self.expected("a type"));
        };
        self.closed(">", ty)
    }

    fn column(&mut self) -> Result<Column> {
        let (name, ty) = self.field()?;
        Ok(Column { name, ty, nullable: self.eat("?") })
    }

    fn table_id(&mut self) -> Result<TableId> {
        self.after("@")?.number().map(TableId)
    }

    fn series(&mut self) -> Result<Series> {
        let column = self.column()?;
        let values = self.after("=")?.after("[")?.list("]", Self::value)?;
        Ok(Series { column, values, miss: self.after("miss")?.value()? })
    }

    fn table(&mut self) -> Result<Table> {
        self.table_id()?;
        let (name, rows) = (self.string()?, self.after("rows")?.number()?);
        let plain = self.variant([Access::Unique, Access::Many]);
        let cmp = if self.eat("nearest") { self.variant(CMPS) } else { None };
        let home = match self.eat("bound") {
            true => Home::Bound(self.number()?),
            false => self.variant([Home::Pack]).unwrap_or(Home::Code),
        };
        let keys = self.after("{")?.each("key", Self::series)?;
        let access = match cmp {
            Some(cmp) => Access::Nearest { cmp, order: self.after("order")?.series()? },
            None => plain.ok_or_else(|| self.expected("an access"))?,
        };
        let columns = self.each("column", Self::series)?;
        self.closed("}", Table { name, rows, keys, access, columns, home })
    }

    fn named_var(&mut self) -> Result<(String, Var)> {
        let is_quoted = self.after("%")?.peek("\"");
        let word = if is_quoted { self.string()? } else { self.take(is_word_char).into() };
        let (name, number) =
            if self.eat(".") { (word, self.number().ok()) } else { ("".into(), word.parse().ok()) };
        // Each variable is printed, so no number exceeds the length of the text.
        let number = number.filter(|&number| number as usize <= self.text.len());
        Ok((name, Var(number.ok_or_else(|| self.expected("a variable"))?)))
    }

    fn var(&mut self) -> Result<Var> {
        Ok(self.named_var()?.1)
    }

    fn args(&mut self) -> Result<Vec<Var>> {
        self.after("(")?.list(")", Self::var)
    }

    fn exactly<const N: usize>(&mut self) -> Result<[Var; N]> {
        self.args()?.try_into().map_err(|_| self.expected(&format!("{N} operands")))
    }

    fn def(&mut self) -> Result<Var> {
        let (name, var) = self.named_var()?;
        let (ty, at) = (self.after(":")?.ty()?, var.0 as usize);
        let info = VarInfo { ty, name: name.into(), constant: None };
        self.vars.resize(self.vars.len().max(at + 1), info.clone());
        self.vars[at] = VarInfo { constant: self.vars[at].constant.take(), ..info };
        Ok(var)
    }

    fn probe(&mut self) -> Result<Probe> {
        Ok(Probe { table: self.table_id()?, keys: self.args()?, enabled: self.after("if")?.var()? })
    }

    fn site(&mut self) -> Result<Site> {
        Ok(Site { column: self.after("at")?.string()?.into(), operation: self.string()?.into() })
    }

    fn block(&mut self) -> Result<Block> {
        self.after("{")?;
        let mut insts = Vec::new();
        let exit = loop {
            if let Some(exit) = self.variant([Exit::Emit, Exit::Skip]) {
                break exit;
            } else if self.eat("yield") {
                break Exit::Yield(self.args()?);
            } else if self.eat("trap") {
                let kind =
                    self.variant(TRAP_KINDS).ok_or_else(|| self.expected("a kind of trap"))?;
                break Exit::Trap(Failure { kind, cause: self.string()?, site: self.site()? });
            }
            let results = if self.peek("%") { self.list("=", Self::def)? } else { Vec::new() };
            insts.push(Inst { results, op: self.op()? });
        };
        self.closed("}", Block { insts, exit })
    }

    fn op(&mut self) -> Result<Op> {
        Ok(match self.take(is_word_char) {
            "input" => Op::Input(self.number()?),
            "members" => Op::Members,
            "member" => Op::Member { column: self.number()?, index: self.exactly::<1>()?[0] },
            "field" => Op::Prim(Prim::Field(self.number()?), self.args()?),
            "call" => self.call()?,
            "model" => Op::Model { model: self.after("#")?.number()?, args: self.args()? },
            "find" => Op::Find(self.probe()?),
            "prefetch" => Op::Prefetch(self.probe()?),
            "put" => Op::Put { batch: self.number()?, args: self.args()? },
            "scores" => Op::Scores(self.number()?),
            "miss" => Op::Miss(self.table_id()?),
            "load" => {
                let (table, column) = (self.table_id()?, self.after(".")?.number()?);
                Op::Load { table, column, row: self.exactly::<1>()?[0] }
            }
            "store" => match (self.number()?, &self.args()?[..]) {
                (column, &[value]) => Op::Store { column, valid: None, value },
                (column, &[valid, value]) => Op::Store { column, valid: Some(valid), value },
                _ => return Err(self.expected("a value, after its flag if it has one")),
            },
            "if" => {
                let (condition, then) = (self.var()?, self.block()?);
                Op::If { condition, then, otherwise: self.after("else")?.block()? }
            }
            "try" => Op::Try(self.block()?),
            "for" => Op::For(Box::new(self.repeat()?)),
            word => {
                let plain = PRIMS.into_iter().find(|prim| print::word(prim) == word);
                let cmp = || CMPS.into_iter().find(|cmp| print::word(cmp) == word);
                let prim = plain.or_else(|| cmp().map(Prim::Compare));
                Op::Prim(prim.ok_or_else(|| self.expected("an operation"))?, self.args()?)
            }
        })
    }

    fn call(&mut self) -> Result<Op> {
        let (name, args) = (self.take(|c| c != '('), self.args()?);
        let infos = args.iter().filter_map(|arg| self.vars.get(arg.0 as usize));
        let types: Vec<Ty> = infos.map(|info| info.ty.clone()).collect();
        let named = Kernel::all().filter(|kernel| name.starts_with(kernel.path[0]));
        let named = named.filter(|kernel| print::name(kernel) == name);
        // Wrong types are for the verifier to report.
        let kernel = named.max_by_key(|kernel| kernel.signature().result_for(&types).is_some());
        let kernel = kernel.ok_or_else(|| self.expected("a kernel"))?;
        Ok(Op::Call { kernel, args, site: self.site()? })
    }

    fn repeat(&mut self) -> Result<Loop> {
        let items = self.list("in", Self::def)?;
        let source = match self.take(is_word_char) {
            "range" => self.exactly().map(|[start, end]| Turns::Range { start, end })?,
            "rows" => Turns::Rows(self.probe()?),
            "rows_or_miss" => Turns::RowsOrMiss(self.probe()?),
            _ => return Err(self.expected("a source")),
        };
        let (state, init) = match self.eat("state") {
            true => (self.list("=", Self::def)?, self.args()?),
            false => Default::default(),
        };
        Ok(Loop { source, items, state, init, stops: self.eat("stops"), body: self.block()? })
    }
}

fn scalar(word: &str) -> Option<Value> {
    let nan = |digits: &str| u64::from_str_radix(digits.strip_prefix("nan")?, 16).ok();
    Some(if let Some(digits) = word.strip_suffix("f32") {
        Value::Float(nan(digits).map(|bits| f32::from_bits(bits as u32)).or(digits.parse().ok())?)
    } else if let Some(digits) = word.strip_suffix("f64") {
        Value::Double(nan(digits).map(f64::from_bits).or(digits.parse().ok())?)
    } else if let Some(digits) = word.strip_suffix("u128") {
        Value::Huge(digits.parse().ok()?)
    } else if word == "null" {
        Value::Null
    } else {
        word.parse().map(Value::Bool).or(word.parse().map(Value::Int)).ok()?
    })
}
