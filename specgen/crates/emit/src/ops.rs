//! Expressions, with no more parentheses than a reader needs.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use specgen_ir::types::Type;
use specgen_ir::{Cmp, Prim, Site, Ty};

use super::literal;
use super::types::wrapper;
use super::writer::tokens;

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Loose,
    /// `&`, `|` or `^`.
    Bits(u8),
    Sum,
    Product,
    Cast,
    Prefix,
    Atom,
}

#[derive(Clone)]
pub struct Expr {
    tokens: TokenStream,
    binding: Binding,
    /// The operations in it.
    pub weight: usize,
    /// For a constant number: its spelling with no suffix.
    plain: Option<TokenStream>,
}

impl ToTokens for Expr {
    fn to_tokens(&self, out: &mut TokenStream) {
        self.tokens.to_tokens(out);
    }
}

impl Expr {
    /// A name, a call, or anything else that a method can be called on.
    pub fn atom(tokens: TokenStream) -> Self {
        Self::new(Binding::Atom, tokens)
    }

    /// Something that needs parentheses wherever it is an operand.
    pub fn loose(tokens: TokenStream) -> Self {
        Self::new(Binding::Loose, tokens)
    }

    fn new(binding: Binding, tokens: TokenStream) -> Self {
        Self { tokens, binding, weight: 0, plain: None }
    }

    /// `typed` has its type by itself, and `plain`, for a number that is not NaN, does not.
    pub fn constant(typed: &str, plain: Option<&str>) -> Self {
        let binding = match typed {
            _ if typed.starts_with('-') => Binding::Prefix,
            _ if typed.starts_with("const") => Binding::Loose,
            _ => Binding::Atom,
        };
        Self { plain: plain.map(tokens), ..Self::new(binding, tokens(typed)) }
    }

    /// The same for a place whose type is known.
    pub fn plain(self) -> Self {
        Self { tokens: self.plain.clone().unwrap_or(self.tokens), ..self }
    }

    fn at_least(&self, binding: Binding) -> TokenStream {
        let tokens = &self.tokens;
        if self.binding >= binding { tokens.clone() } else { quote!((#tokens)) }
    }

    /// As an operand of `&` or `|`.
    pub fn operand(&self) -> TokenStream {
        self.at_least(Binding::Prefix)
    }

    /// As what a method is called on.
    pub fn receiver(&self) -> TokenStream {
        self.at_least(Binding::Atom)
    }

    pub fn cast(&self, ty: &TokenStream) -> Self {
        let value = self.at_least(Binding::Cast);
        Self::new(Binding::Cast, quote!(#value as #ty))
    }

    /// From a variable's type to the one that a row or a list holds.
    pub fn wrapped(self, ty: &Type) -> Self {
        let Some((wrap, _)) = wrapper(ty) else { return self };
        let value = if is_narrow_decimal(ty) { self.cast(&quote!(i128)) } else { self.plain() };
        let wrap = tokens(wrap);
        Self::atom(quote!(#wrap(#value)))
    }

    /// The way back.
    pub fn unwrapped(self, ty: &Type) -> Self {
        let Some((_, unwrap)) = wrapper(ty) else { return self };
        let (value, unwrap) = (self.receiver(), tokens(unwrap));
        let value = Self::atom(quote!(#value.#unwrap()));
        if is_narrow_decimal(ty) { value.cast(&quote!(i64)) } else { value }
    }
}

fn is_narrow_decimal(ty: &Type) -> bool {
    matches!(ty, Type::Decimal { .. }) && Ty::of(ty) == Ty::I64
}

/// The parts as a tuple, or the only one as it is.
pub fn tuple(parts: &[impl ToTokens]) -> TokenStream {
    if let [only] = parts { quote!(#only) } else { quote!((#(#parts),*)) }
}

pub fn without_parentheses(expr: TokenStream) -> TokenStream {
    match &expr.clone().into_iter().collect::<Vec<_>>()[..] {
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::Parenthesis => group.stream(),
        _ => expr,
    }
}

/// Two operands of one type, of which only one needs to spell it.
fn pair(a: Expr, b: Expr) -> (Expr, Expr) {
    if b.plain.is_some() { (a, b.plain()) } else { (a.plain(), b) }
}

pub fn compare(cmp: Cmp, ty: &Ty, a: Expr, b: Expr) -> Expr {
    // Rust's order differs from SQL's only where a NaN should be equal, or the greater.
    let is_native = match ty {
        Ty::Bool | Ty::Int(_) | Ty::Str | Ty::Bytes => true,
        Ty::F32 | Ty::F64 => match cmp {
            Cmp::Eq | Cmp::Ne => a.plain.is_some() || b.plain.is_some(),
            Cmp::Lt | Cmp::Le => b.plain.is_some(),
            Cmp::Gt | Cmp::Ge => a.plain.is_some(),
        },
        _ => false,
    };
    let (a, b) = pair(a, b);
    let (operator, function) =
        [("==", "eq"), ("!=", "ne"), ("<", "lt"), ("<=", "le"), (">", "gt"), (">=", "ge")]
            [cmp as usize];
    if !is_native {
        let function = tokens(function);
        return Expr::atom(quote!(order::#function(#a, #b)));
    }
    // After a cast, `<` would open a list of type arguments.
    let a = if cmp == Cmp::Lt { a.operand() } else { a.at_least(Binding::Sum) };
    let (operator, b) = (tokens(operator), b.at_least(Binding::Sum));
    Expr::loose(quote!(#a #operator #b))
}

pub fn select(condition: Expr, a: Expr, b: Expr) -> Expr {
    let (a, b) = pair(a, b);
    Expr::atom(quote!(select(#condition, #a, #b)))
}

/// `Not` or `Neg`.
pub fn unary(prim: Prim, ty: &Ty, value: &Expr) -> Expr {
    let (operand, receiver) = (value.operand(), value.receiver());
    match (prim, ty) {
        (Prim::Not, _) => Expr::new(Binding::Prefix, quote!(!#operand)),
        (_, Ty::Int(_)) => Expr::atom(quote!(#receiver.wrapping_neg())),
        _ => Expr::new(Binding::Prefix, quote!(-#receiver)),
    }
}

/// An arithmetic or bitwise primitive.
pub fn binary(prim: Prim, ty: &Ty, a: Expr, b: Expr) -> Expr {
    let (operator, binding, method) = match prim {
        Prim::And => ("&", Binding::Bits(0), None),
        Prim::Or => ("|", Binding::Bits(1), None),
        Prim::Xor => ("^", Binding::Bits(2), None),
        Prim::Add => ("+", Binding::Sum, Some(quote!(wrapping_add))),
        Prim::Sub => ("-", Binding::Sum, Some(quote!(wrapping_sub))),
        Prim::Mul => ("*", Binding::Product, Some(quote!(wrapping_mul))),
        Prim::Div => ("/", Binding::Product, None),
        Prim::Rem => ("%", Binding::Product, None),
        other => unreachable!("{other:?} is not an operator"),
    };
    if let (Ty::Int(_), Some(method)) = (ty, method) {
        let (a, b) = (a.receiver(), b.plain());
        return Expr::atom(quote!(#a.#method(#b)));
    }
    let tighter = match binding {
        Binding::Sum => Binding::Product,
        Binding::Product => Binding::Cast,
        _ => Binding::Prefix,
    };
    // With the number on the left, Rust would not know the result's type in time for a method.
    let b = b.plain();
    let a = a.at_least(if a.binding == binding { binding } else { tighter });
    let (operator, b) = (tokens(operator), b.at_least(tighter));
    Expr::new(binding, quote!(#a #operator #b))
}

/// The argument of `at`.
pub fn site(Site { column, operation }: &Site) -> TokenStream {
    let [column, operation] = [column, operation].map(|text| tokens(&literal::text(text)));
    quote!(&[#column, #operation])
}
