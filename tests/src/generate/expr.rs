//! Expressions: calls drawn from the function table, and the forms that SQL has syntax for.

use std::collections::HashMap;

use specgen_duck::db::Db;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_sql::functions::{CAST, Pattern, Rule};

use super::data::Data;
use super::tree::Node;

/// An expression of more nodes is not used as an operand.
const LARGEST_OPERAND: usize = 24;

pub const COMPARISONS: [&str; 8] =
    ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"];

/// Asks DuckDB about expressions, once for each.
pub struct Binder {
    db: Db,
    types: HashMap<String, Option<Type>>,
    values: HashMap<String, Option<Value>>,
}

impl Binder {
    pub fn new(db: Db) -> Self {
        Self { db, types: HashMap::new(), values: HashMap::new() }
    }

    /// The type of a template over some operands, if it binds. A constant is one without a type.
    fn bind(&mut self, template: &str, operands: &[&Node]) -> Option<Type> {
        let mut columns = String::new();
        let stand_in = |(at, operand): (usize, &&Node)| match &operand.ty {
            Some(ty) => {
                columns += &format!(", NULL::{ty} AS p{at}");
                Node::text(format!("p{at}"))
            }
            None => (*operand).clone(),
        };
        let operands: Vec<Node> = operands.iter().enumerate().map(stand_in).collect();
        let call = Node::of(template, &operands.iter().collect::<Vec<_>>());
        let ask = |sql: &String| Some(self.db.describe(sql).ok()?.remove(0).ty);
        let ty = self
            .types
            .entry(format!("SELECT {call} FROM (SELECT 1{columns})"))
            .or_insert_with_key(ask);
        ty.clone().filter(|ty| ty.unsupported().is_none())
    }

    fn binds(&mut self, template: &str, operands: &[&Node]) -> bool {
        self.bind(template, operands).is_some()
    }

    fn value(&mut self, sql: &str, ty: &Type) -> Option<Value> {
        let ask = |sql: &String| Some(self.db.query(sql).ok()?.row(0).remove(0));
        let value = self.values.entry(format!("SELECT ({sql})::{ty}")).or_insert_with_key(ask);
        value.clone().filter(|value| !value.is_null())
    }
}

/// Builds expressions from the bottom up, out of those that are in scope.
pub struct Generator<'a> {
    pub binder: &'a mut Binder,
    /// The rows of the function table to draw on, each under one of its names.
    pub functions: &'a [(&'static str, &'static Rule)],
    pub data: Data,
    pub scope: Vec<Node>,
    /// Whether a new input column would be in scope.
    pub sees_inputs: bool,
}

impl Generator<'_> {
    pub fn chance(&mut self, percent: u8) -> bool {
        self.data.dice.chance(percent)
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.data.dice.pick(items)
    }

    pub fn bound(&mut self, template: &str, operands: &[&Node]) -> Option<Node> {
        let ty = self.binder.bind(template, operands)?;
        Some(Node::of(template, operands).typed(&ty))
    }

    /// An expression in scope, the later the likelier.
    pub fn recent(&mut self, accepts: impl Fn(&Type) -> bool) -> Option<Node> {
        let fits = |node: &&Node| accepts(node.ty()) && node.size() <= LARGEST_OPERAND;
        let fitting: Vec<&Node> = self.scope.iter().filter(fits).collect();
        let count = Some(fitting.len()).filter(|&count| count > 0)?;
        Some(fitting[self.data.dice.below(count).max(self.data.dice.below(count))].clone())
    }

    /// An expression of a type, which depends on the request if it can.
    pub fn variable(&mut self, ty: &Type) -> Node {
        match self.recent(|other| other == ty) {
            Some(node) if !self.sees_inputs || self.chance(60) => node,
            _ if self.sees_inputs => self.scope.push_mut(self.data.input(ty, &[])).clone(),
            _ => self.data.constant(ty),
        }
    }

    pub fn operand(&mut self, ty: &Type) -> Node {
        if self.chance(35) { self.data.constant(ty) } else { self.variable(ty) }
    }

    pub fn anything(&mut self) -> Node {
        let ty = self.data.any_type();
        self.recent(|_| true).filter(|_| self.chance(85)).unwrap_or_else(|| self.variable(&ty))
    }

    fn argument(&mut self, pattern: &Pattern, earlier: &[Node]) -> Option<Node> {
        let accepts = pattern.accepts;
        let related = earlier.iter().flat_map(|node| &node.ty).flat_map(|ty| {
            [ty.element().cloned(), Some(ty.clone()).filter(|ty| !ty.is_nested() || accepts(ty))]
        });
        let related: Vec<Type> = related.flatten().filter(accepts).collect();
        let ty = match self.recent(accepts) {
            _ if !related.is_empty() && self.chance(80) => {
                related[self.pick(&[0, 0, related.len() - 1])].clone()
            }
            Some(node) if self.chance(75) => node.ty().clone(),
            _ => self.data.type_such_that(accepts)?,
        };
        let has_examples = !pattern.examples.is_empty();
        Some(if has_examples && (pattern.is_constant || self.chance(40)) {
            Node::text(format!("({})", self.pick(pattern.examples)))
        } else if pattern.is_constant {
            Node::text(self.data.constant(&ty).to_string())
        } else if has_examples && self.sees_inputs && self.chance(80) {
            let values = pattern.examples.iter().filter_map(|sql| self.binder.value(sql, &ty));
            self.data.input(&ty, &values.collect::<Vec<_>>())
        } else if earlier.is_empty() && self.chance(90) {
            self.variable(&ty)
        } else {
            self.operand(&ty)
        })
    }

    /// A call of a row of the function table.
    pub fn call(&mut self) -> Option<Node> {
        let (name, rule) = self.pick(self.functions);
        let extra = if rule.rest.is_some() { self.data.dice.below(4) } else { 0 };
        let mut args = Vec::new();
        for at in 0..rule.params.len() + extra {
            args.push(self.argument(rule.param(at)?, &args)?);
        }
        let args: Vec<&Node> = args.iter().collect();
        if name == CAST {
            let to = self.data.type_such_that(rule.result?.accepts)?;
            return Some(self.cast(args[0], &to));
        }
        let list = vec!["$"; args.len()].join(", ");
        let mut templates = [format!("{name}({list})"), format!("\"{name}\"({list})")];
        match args.len() {
            _ if name.starts_with(char::is_alphabetic) => {}
            1 => templates[0] = format!("({name} $)"),
            _ => templates[0] = format!("({})", list.replace(',', &format!(" {name}"))),
        }
        let plain = templates.iter().find_map(|template| self.bound(template, &args));
        plain.or_else(|| self.lambda(name, &args))
    }

    fn cast(&mut self, value: &Node, to: &Type) -> Node {
        Node::of(&format!("{}($ AS {to})", self.pick(&["CAST", "TRY_CAST"])), &[value]).typed(to)
    }

    /// The call with a lambda after its list, if the function takes one.
    fn lambda(&mut self, name: &str, args: &[&Node]) -> Option<Node> {
        let element = args.first()?.ty.as_ref()?.element()?.clone();
        let rest = ", $".repeat(args.len() - 1);
        let takes = |params: &str| format!("{name}($, lambda {params}: NULL{rest})");
        let shapes = [(1, "x"), (2, "x, y")]
            .map(|(count, params)| (count, self.binder.binds(&takes(params), args)));
        let (count, _) = shapes.into_iter().find(|(_, binds)| *binds)?;
        let names: Vec<String> =
            (0..count).map(|at| format!("x{}_{at}", self.scope.len())).collect();
        let outer = self.scope.len();
        self.scope.extend(names.iter().map(|name| Node::text(name).typed(&element)));
        let body = match (count, name.contains("filter")) {
            (_, true) => self.predicate(),
            (1, _) => self.step(),
            _ => {
                let template =
                    self.pick(&["($ + $)", "($ || $)", "greatest($, $)", "coalesce($, $)"]);
                Node::of(template, &[&self.scope[outer], &self.scope[outer + 1]]).typed(&element)
            }
        };
        self.scope.truncate(outer);
        let template = format!("{name}($, lambda {}: ${rest})", names.join(", "));
        let operands = [&args[..1], &[&body], &args[1..]].concat();
        self.bound(&template, &operands)
    }

    pub fn predicate(&mut self) -> Node {
        let left = self.anything();
        let (a, b) = (self.operand(left.ty()), self.data.constant(left.ty()));
        let not = self.pick(&["", "", "NOT "]);
        let node = match self.data.dice.below(12) {
            _ if *left.ty() == Type::Boolean && self.chance(50) => {
                Node::of(self.pick(&["(NOT $)", "($ IS TRUE)", "($ IS NOT FALSE)", "$"]), &[&left])
            }
            0 => Node::of(&format!("($ IS {not}NULL)"), &[&left]),
            1 => Node::of(&format!("($ {not}BETWEEN $ AND $)"), &[&left, &a, &b]),
            2 | 3 => {
                let more = (0..self.pick(&[0, 1, 2, 9]))
                    .map(|_| Node::of(", $", &[&self.data.constant(left.ty())]));
                let more = Node::any_of(more.collect::<Vec<_>>());
                Node::of(&format!("($ {not}IN ($, $$))"), &[&left, &a, &b, &more])
            }
            4..=6 => {
                let (first, second) = (self.simple_predicate(), self.simple_predicate());
                Node::of(self.pick(&["($ AND $)", "($ OR $)"]), &[&first, &second])
            }
            _ => Node::of(&format!("($ {} $)", self.pick(&COMPARISONS)), &[&left, &a]),
        };
        node.typed(&Type::Boolean)
    }

    fn simple_predicate(&mut self) -> Node {
        self.recent(|ty| *ty == Type::Boolean).filter(|_| self.chance(40)).unwrap_or_else(|| {
            let left = self.anything();
            let right = self.operand(left.ty());
            Node::of(&format!("($ {} $)", self.pick(&COMPARISONS)), &[&left, &right])
                .typed(&Type::Boolean)
        })
    }

    /// An arm that fails for the requests that do not take it.
    fn guarded(&mut self) -> Node {
        let (template, from, to) = self.pick(&[
            ("CASE WHEN $ <> 0 THEN 100 // $ END", Type::INTEGER, Type::INTEGER),
            ("CASE WHEN $ < 3 THEN 2147483645 + $ ELSE 0 END", Type::INTEGER, Type::INTEGER),
            ("CASE WHEN $ <= 0 THEN NULL ELSE ln($) END", Type::Double, Type::Double),
            ("CASE WHEN $ IN ('1', '42') THEN $::INTEGER END", Type::Varchar, Type::INTEGER),
            ("coalesce(nullif($, 1) // 2, $ * 2147483647)", Type::INTEGER, Type::INTEGER),
        ]);
        let value = self.variable(&from);
        Node::of(template, &[&value, &value]).typed(&to)
    }

    fn form(&mut self) -> Option<Node> {
        let value = self.anything();
        let ty = value.ty().clone();
        let other = self.operand(&ty);
        let node = match self.data.dice.below(14) {
            0..=2 => return Some(self.predicate()),
            3 => return Some(self.guarded()),
            4 | 5 => {
                let to = if self.chance(30) { Type::Varchar } else { self.data.any_type() };
                let is_number = |ty: &Type| {
                    matches!(ty, Type::Int(_) | Type::Float | Type::Double | Type::Decimal { .. })
                };
                let to = if is_number(&ty) && self.chance(70) {
                    self.data.type_such_that(is_number)?
                } else {
                    to
                };
                let has_cast =
                    ty == Type::Varchar || to == Type::Varchar || is_number(&ty) && is_number(&to);
                return has_cast.then(|| self.cast(&value, &to));
            }
            6 => {
                let operator = self.pick(&["+", "+", "-", "*", "/", "//", "%"]);
                return self.bound(&format!("($ {operator} $)"), &[&value, &other]);
            }
            7 => {
                let template =
                    self.pick(&["[$, $]", "{'a': $, 'b': $}", "{'a': $, 'b': $}.b", "[$, $][2]"]);
                return self.bound(template, &[&value, &other]);
            }
            8 => match self.pick(&["coalesce($, $)", "coalesce($, $)", "nullif($, $)", "TRY($)"]) {
                template @ "TRY($)" => Node::of(template, &[&value]),
                template => Node::of(template, &[&value, &other]),
            },
            9 => {
                let subject = self.anything();
                let labels = [self.data.constant(subject.ty()), self.data.constant(subject.ty())];
                Node::of(
                    "CASE $ WHEN $ THEN $ WHEN $ THEN $ END",
                    &[&subject, &labels[0], &value, &labels[1], &other],
                )
            }
            _ => {
                let (first, second, third) =
                    (self.predicate(), self.predicate(), self.operand(&ty));
                let rest = [
                    Node::of(" WHEN $ THEN $", &[&second, &third]),
                    Node::of(" ELSE $", &[&other]),
                ];
                let rest =
                    Node::any_of(rest.into_iter().filter(|_| self.chance(65)).collect::<Vec<_>>());
                Node::of("CASE WHEN $ THEN $$ END", &[&first, &value, &rest])
            }
        };
        Some(node.typed(&ty))
    }

    /// One more expression, most often over those before it.
    pub fn step(&mut self) -> Node {
        let node = (0..4).find_map(|_| if self.chance(55) { self.call() } else { self.form() });
        node.unwrap_or_else(|| self.anything())
    }
}
