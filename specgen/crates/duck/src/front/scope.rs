//! Binding-time analysis: what each table name means, and which parts depend on the request.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value as Json, json};

use super::catalog::Aggregates;
use super::fit;
use super::request::THIS;
use super::tree::{self, Edits, Id, called, class, id, kind, text};

/// What a relation's rows stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flow {
    #[default]
    Static,
    /// A summary of all the requests, such as an aggregate or their distinct values.
    Total,
    /// Groups of rows that came from requests, or such rows ranked against each other.
    Groups,
    Requests,
}

/// What is known of a query or a table.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// Whether the request table is named anywhere in it, or in a CTE that it uses.
    pub reads_request: bool,
    pub flow: Flow,
    /// Whether a request may have become several rows.
    pub may_expand: bool,
    /// Whether that happened by unnesting.
    pub is_unnested: bool,
    /// The outermost recursive CTE whose working table it reads.
    recursion: Option<usize>,
}

impl Facts {
    /// Whether it could be run by itself, if it has no correlated column.
    pub fn is_closed(&self) -> bool {
        self.recursion.is_none()
    }

    fn add_reads(&mut self, other: Self) {
        self.reads_request |= other.reads_request;
        self.recursion = self.recursion.into_iter().chain(other.recursion).min();
    }

    fn add_rows(&mut self, other: Self) {
        self.flow = self.flow.max(other.flow);
        self.may_expand |= other.may_expand;
        self.is_unnested |= other.is_unnested;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Request,
    Cte(usize),
    /// The working table of a recursive CTE.
    Recursion(usize),
    /// A static table or view.
    Catalog,
}

pub struct Cte<'a> {
    pub entry: &'a Json,
    /// The query whose WITH clause holds it.
    owner: Id,
}

impl<'a> Cte<'a> {
    pub fn name(&self) -> &'a str {
        text(&self.entry["key"])
    }

    pub fn body(&self) -> &'a Json {
        &self.entry["value"]["query_node"]
    }
}

pub struct Scopes<'a> {
    pub root: &'a Json,
    /// Each comes after those that it can see.
    pub ctes: Vec<Cte<'a>>,
    pub aggregates: &'a Aggregates,
    pub this: &'a str,
    /// The schema in which the query names the request table, if it names it in no other way.
    pub schema: Option<&'a str>,
    facts: FxHashMap<Id, Facts>,
    targets: FxHashMap<Id, Target>,
    /// The queries and windows that look only at a request's own rows.
    own: FxHashSet<Id>,
    /// While linking: the meanings of each name, the innermost last.
    visible: FxHashMap<String, Vec<Target>>,
}

const UNNESTING: [&str; 4] = ["generate_subscripts", "regexp_split_to_table", "unlist", "unnest"];

pub fn unnests(expression: &Json) -> bool {
    UNNESTING.iter().any(|name| text(&expression["function_name"]).eq_ignore_ascii_case(name))
}

/// Whether a join only tests its right side, and takes no rows from it.
pub fn only_tests(join: &Json) -> bool {
    matches!(text(&join["join_type"]), "SEMI" | "ANTI")
}

impl<'a> Scopes<'a> {
    pub fn new(root: &'a Json, this: &'a str, aggregates: &'a Aggregates) -> Self {
        Self::with_own(root, this, aggregates, FxHashSet::default())
    }

    pub fn with_own(
        root: &'a Json,
        this: &'a str,
        aggregates: &'a Aggregates,
        own: FxHashSet<Id>,
    ) -> Self {
        let (ctes, facts, targets, visible) = Default::default();
        let mut scopes =
            Self { root, ctes, aggregates, this, schema: None, facts, targets, own, visible };
        if !scopes.link(root).reads_request
            && let Some(schema) = scopes.only_schema()
        {
            (scopes.schema, scopes.ctes) = (Some(schema), Vec::new());
            scopes.link(root);
        }
        scopes
    }

    fn only_schema(&self) -> Option<&'a str> {
        let is_named = |node: &&Json| {
            self.this != THIS
                && self.target(node) == Some(Target::Catalog)
                && text(&node["table_name"]).eq_ignore_ascii_case(self.this)
        };
        let mut schemas = self.reachable().filter(is_named).map(|it| text(&it["schema_name"]));
        schemas.next().filter(|first| schemas.all(|other| other.eq_ignore_ascii_case(first)))
    }

    /// Whether a query, a window, a subquery or a join is known to stay within a request.
    pub fn is_own(&self, node: &Json) -> bool {
        self.own.contains(&id(node))
    }

    /// Expressions have no facts.
    pub fn facts(&self, node: &Json) -> Facts {
        self.facts.get(&id(node)).copied().unwrap_or_default()
    }

    /// What a node names, if it is a table's name.
    pub fn target(&self, node: &Json) -> Option<Target> {
        self.targets.get(&id(node)).copied()
    }

    /// The nodes just below `node`. A CTE's body is below the first of its uses that is asked about.
    pub fn below(&self, node: &'a Json, seen: &mut FxHashSet<usize>) -> Vec<&'a Json> {
        match self.target(node) {
            Some(Target::Cte(cte)) if seen.insert(cte) => vec![self.ctes[cte].body()],
            _ => tree::children(node),
        }
    }

    /// Every node that DuckDB binds, which leaves out the CTEs that nothing uses.
    pub fn reachable(&self) -> impl Iterator<Item = &'a Json> {
        let mut seen = FxHashSet::default();
        tree::walk(vec![self.root], move |node| self.below(node, &mut seen))
    }

    /// A call of an aggregate in one of a query's own clauses.
    pub fn aggregate_in<'q>(&self, query: &'q Json) -> Option<&'q Json> {
        tree::own_expressions(query)
            .find(|node| class(node) == "FUNCTION" && self.aggregates.has(&called(node)))
    }

    /// `query`, which was made from `part`, inside the WITH clauses that `part` needs.
    pub fn standalone(&self, mut query: Json, part: &'a Json, edits: &Edits) -> Json {
        let (mut needed, mut inside, mut roots) =
            (BTreeSet::new(), FxHashSet::default(), vec![part]);
        while let Some(root) = roots.pop() {
            for node in tree::walk(vec![root], tree::contents) {
                if tree::is_query(node) {
                    inside.insert(id(node));
                } else if let Some(Target::Cte(index)) = self.target(node)
                    && let cte = &self.ctes[index]
                    && !inside.contains(&cte.owner)
                    && needed.insert(index)
                    && !edits.contains_key(&id(cte.entry))
                {
                    roots.push(cte.body());
                }
            }
        }
        let needed: Vec<&Cte> = needed.into_iter().map(|index| &self.ctes[index]).collect();
        for clause in needed.chunk_by(|one, next| one.owner == next.owner).rev() {
            let entries: Json = clause.iter().map(|cte| tree::copy(cte.entry, edits)).collect();
            let clause = tree::with(json!({}), "map", entries);
            query = tree::with(tree::select_all(tree::derived(query)), "cte_map", clause);
        }
        query
    }

    fn link(&mut self, node: &'a Json) -> Facts {
        let mut facts = Facts::default();
        if !class(node).is_empty() {
            tree::children(node).into_iter().for_each(|child| facts.add_reads(self.link(child)));
            return facts;
        }
        tree::definitions(node).iter().for_each(|entry| self.define(entry, node));
        tree::children(node).into_iter().for_each(|child| facts.add_reads(self.link(child)));
        for entry in tree::definitions(node) {
            self.meanings(text(&entry["key"])).pop();
        }
        self.conclude(node, facts)
    }

    fn meanings(&mut self, name: &str) -> &mut Vec<Target> {
        self.visible.entry(name.to_ascii_lowercase()).or_default()
    }

    fn define(&mut self, entry: &'a Json, owner: &Json) {
        let (index, cte) = (self.ctes.len(), Cte { entry, owner: id(owner) });
        let (name, body) = (cte.name(), cte.body());
        self.ctes.push(cte);
        if kind(body) == "RECURSIVE_CTE_NODE" {
            self.meanings(name).push(Target::Recursion(index));
            let mut facts = self.link(body);
            self.meanings(name).pop();
            facts.recursion = facts.recursion.filter(|&outer| outer != index);
            self.facts.insert(id(body), facts);
        } else {
            self.link(body);
        }
        self.meanings(name).push(Target::Cte(index));
    }

    fn resolve(&mut self, table: &Json) -> Target {
        let name = text(&table["table_name"]);
        let is_request = [self.this, THIS].iter().any(|this| this.eq_ignore_ascii_case(name));
        let schema = text(&table["schema_name"]);
        if is_request && self.schema.is_some_and(|own| own.eq_ignore_ascii_case(schema)) {
            return Target::Request;
        }
        match (&*schema.to_ascii_lowercase(), self.meanings(name).last()) {
            ("", Some(&target)) | ("recurring", Some(&target @ Target::Recursion(_))) => target,
            ("" | "main" | "memory", _) if is_request => Target::Request,
            _ => Target::Catalog,
        }
    }

    /// Adds to what a node's children read the rows that the node itself gives.
    fn conclude(&mut self, node: &'a Json, mut facts: Facts) -> Facts {
        let mut most = Flow::Requests;
        match kind(node) {
            "BASE_TABLE" => {
                let target = self.resolve(node);
                self.targets.insert(id(node), target);
                match target {
                    Target::Request => (facts.reads_request, facts.flow) = (true, Flow::Requests),
                    Target::Cte(cte) => facts = self.facts(self.ctes[cte].body()),
                    Target::Recursion(cte) => facts.recursion = Some(cte),
                    Target::Catalog => {}
                }
            }
            "SELECT_NODE" => {
                let from = &node["from_table"];
                facts.add_rows(self.facts(from));
                if facts.flow > Flow::Static || kind(from) == "EMPTY" {
                    facts.is_unnested |= tree::own_expressions(node).any(unnests);
                }
                if tree::is_grouped(node) {
                    most = Flow::Groups;
                } else if facts.flow > Flow::Static && self.aggregate_in(node).is_some() {
                    most = Flow::Total;
                } else if facts.flow > Flow::Static && self.ranks(node) {
                    most = Flow::Groups;
                }
            }
            "JOIN" if only_tests(node) => facts.add_rows(self.facts(&node["left"])),
            "TABLE_FUNCTION" => {
                let mut arguments = tree::expressions(vec![&node["function"]]);
                facts.is_unnested = arguments.any(|node| class(node) == "COLUMN_REF");
            }
            other => {
                tree::children(node)
                    .into_iter()
                    .for_each(|child| facts.add_rows(self.facts(child)));
                facts.may_expand |= other != "SUBQUERY";
                if !tree::items(&node["aggregates"]).is_empty() {
                    most = Flow::Groups;
                } else if other == "SHOW_REF" || compares_rows(node) {
                    most = Flow::Total;
                }
            }
        }
        if tree::modifier(node, "DISTINCT").is_some() {
            most = Flow::Total;
        }
        if !self.is_own(node) {
            facts.flow = facts.flow.min(most);
        }
        facts.may_expand |= facts.is_unnested;
        self.facts.insert(id(node), facts);
        facts
    }

    /// Whether what a query does to a row depends on its place among the others.
    fn ranks(&self, query: &Json) -> bool {
        let mut windows = fit::windows(query).filter(|window| !self.is_own(window));
        tree::modifier(query, "LIMIT").is_some()
            || windows.any(|window| fit::obstacle(query, window).is_some())
    }
}

/// Whether it is a set operation other than UNION ALL.
pub fn compares_rows(node: &Json) -> bool {
    kind(node) == "SET_OPERATION_NODE"
        && !(node["setop_all"] == true && text(&node["setop_type"]).starts_with("UNION"))
}
