//! SQL as a tree that can be made smaller without knowing its grammar.

use std::fmt;

use specgen_ir::types::Type;

/// A piece of SQL.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// An expression's type. Any expression inside it may take its place.
    pub ty: Option<Type>,
    is_optional: bool,
    parts: Vec<Part>,
}

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Child(Node),
}

impl Node {
    pub fn text(text: impl Into<String>) -> Self {
        Self { parts: vec![Part::Text(text.into())], ..Self::default() }
    }

    /// Each `$` of the template stands for the next child.
    pub fn of(template: &str, children: &[&Self]) -> Self {
        let mut children = children.iter().map(|&child| Part::Child(child.clone()));
        let texts = template.split('$').map(|text| Part::Text(text.into()));
        let parts = texts.flat_map(|text| [Some(text), children.next()]).flatten().collect();
        Self { parts, ..Self::default() }
    }

    /// The nodes in a row, any of which may be left out.
    pub fn any_of(nodes: impl IntoIterator<Item = Self>) -> Self {
        let parts = nodes.into_iter().map(|node| Part::Child(Self { is_optional: true, ..node }));
        Self { parts: parts.collect(), ..Self::default() }
    }

    pub fn typed(self, ty: &Type) -> Self {
        Self { ty: Some(ty.clone()), ..self }
    }

    /// The type of an expression.
    pub fn ty(&self) -> &Type {
        self.ty.as_ref().expect("an expression")
    }

    pub fn size(&self) -> usize {
        1 + self.children().map(|(_, child)| child.size()).sum::<usize>()
    }

    fn children(&self) -> impl Iterator<Item = (usize, &Self)> {
        self.parts.iter().enumerate().filter_map(|(at, part)| match part {
            Part::Child(child) => Some((at, child)),
            Part::Text(_) => None,
        })
    }

    fn operands(&self) -> Vec<Self> {
        let nearest =
            |child: &Self| if child.ty.is_some() { vec![child.clone()] } else { child.operands() };
        self.children().flat_map(|(_, child)| nearest(child)).collect()
    }

    /// The trees that are one step smaller, boldest first. Many will not bind.
    pub fn smaller(&self) -> Vec<Self> {
        let with = |at: usize, part: Option<Part>| {
            let mut node = self.clone();
            node.parts.splice(at..=at, part);
            node
        };
        let mut all = if self.ty.is_some() { self.operands() } else { Vec::new() };
        all.extend(
            self.children().filter(|(_, child)| child.is_optional).map(|(at, _)| with(at, None)),
        );
        for (at, child) in self.children() {
            all.extend(child.smaller().into_iter().map(|child| with(at, Some(Part::Child(child)))));
        }
        all
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(text),
            Part::Child(child) => child.fmt(f),
        })
    }
}
