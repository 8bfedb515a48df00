//! Questions about syntax alone.

use std::collections::HashSet;

use proc_macro2::{Ident, Span};
use syn::Expr as Node;
use syn::spanned::Spanned;

pub fn single_name(node: &Node) -> Option<&Ident> {
    match node {
        Node::Path(syn::ExprPath {
            qself: None, path, ..
        }) => path.get_ident(),
        _ => None,
    }
}

pub fn string_literal(node: &Node) -> Option<String> {
    match node {
        Node::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}

/// Whether Rust's conventions make `name` a constant or a variant, rather than a variable.
pub fn is_constant_name(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// The `T` of `name::<T>`.
pub fn type_argument(
    arguments: Option<&syn::AngleBracketedGenericArguments>,
) -> Option<&syn::Type> {
    match arguments?.args.iter().collect::<Vec<_>>()[..] {
        [syn::GenericArgument::Type(ty)] => Some(ty),
        _ => None,
    }
}

/// A called path, as its segments' names and its last type argument.
pub struct Callee<'n> {
    pub names: Vec<String>,
    pub argument: Option<&'n syn::Type>,
}

impl<'n> Callee<'n> {
    pub fn of(node: &'n Node) -> Option<Self> {
        let Node::Path(syn::ExprPath {
            qself: None, path, ..
        }) = node
        else {
            return None;
        };
        let argument = match &path.segments.last()?.arguments {
            syn::PathArguments::AngleBracketed(arguments) => type_argument(Some(arguments)),
            _ => None,
        };
        Some(Self {
            names: path
                .segments
                .iter()
                .map(|segment| segment.ident.to_string())
                .collect(),
            argument,
        })
    }
}

/// The statement that gives a block its value, or else the block.
pub fn tail(block: &syn::Block) -> Span {
    block
        .stmts
        .last()
        .map_or_else(|| block.brace_token.span.join(), Spanned::span)
}

/// The expressions after which nothing in `block` runs. If that `is_unit`, a `;` may follow them.
pub fn tails(block: &syn::Block, is_unit: bool) -> HashSet<*const Node> {
    fn last(block: &syn::Block, is_unit: bool) -> Option<&Node> {
        match block.stmts.last()? {
            syn::Stmt::Expr(node, semicolon) if is_unit || semicolon.is_none() => Some(node),
            _ => None,
        }
    }
    let (mut tails, mut open) = (HashSet::new(), Vec::from_iter(last(block, is_unit)));
    while let Some(node) = open.pop() {
        tails.insert(std::ptr::from_ref(node));
        match node {
            Node::Paren(syn::ExprParen { expr, .. }) | Node::Try(syn::ExprTry { expr, .. }) => {
                open.push(expr)
            }
            Node::Block(syn::ExprBlock {
                block, label: None, ..
            })
            | Node::Unsafe(syn::ExprUnsafe { block, .. }) => open.extend(last(block, is_unit)),
            Node::If(branch) => open.extend(
                last(&branch.then_branch, is_unit)
                    .into_iter()
                    .chain(branch.else_branch.as_ref().map(|it| &*it.1)),
            ),
            Node::Match(selection) => open.extend(selection.arms.iter().map(|arm| &*arm.body)),
            _ => {}
        }
    }
    tails
}

/// The first attribute of an expression that can stand in a list or as a statement.
pub fn attribute(node: &Node) -> Option<&syn::Attribute> {
    macro_rules! first_of {
        ($($kind:ident)*) => {
            match node {
                $(Node::$kind(node) => node.attrs.first(),)*
                _ => None,
            }
        };
    }
    first_of!(Assign Binary Block Call Cast Field If Index Lit Match MethodCall Paren Path RawAddr Return Try Tuple Unary Unsafe)
}
