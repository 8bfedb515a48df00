//! Walks code outside the lowered subset, to find the intrinsics and the mistakes in it.

use proc_macro2::{Delimiter, Literal, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr as Node, Pat};

use super::lowerer::{Binding, Loop, Lowerer};
use crate::ir::{Expr, Kind, Ty};
use crate::model::Properties;

/// Writes each `matches!` out as the `match` that it stands for.
pub struct ExpandMatches;

impl VisitMut for ExpandMatches {
    fn visit_stmt_mut(&mut self, statement: &mut syn::Stmt) {
        if let syn::Stmt::Macro(call) = statement
            && let Some(expanded) = expand(&call.mac)
        {
            *statement = syn::Stmt::Expr(expanded, call.semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, node: &mut Node) {
        if let Node::Macro(call) = node
            && let Some(expanded) = expand(&call.mac)
        {
            *node = expanded;
        }
        visit_mut::visit_expr_mut(self, node);
    }
}

fn expand(call: &syn::Macro) -> Option<Node> {
    let span = call
        .path
        .get_ident()
        .filter(|name| *name == "matches")?
        .span();
    let parser = |input: syn::parse::ParseStream| {
        let value: Node = input.parse()?;
        input.parse::<syn::Token![,]>()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let guard = input
            .parse::<Option<syn::Token![if]>>()?
            .map(|_| input.parse::<Node>())
            .transpose()?
            .into_iter();
        input.parse::<Option<syn::Token![,]>>()?;
        syn::parse2(
            quote::quote_spanned!(span=> match (#value) { #pattern #(if #guard)* => true, _ => false }),
        )
    };
    call.parse_body_with(parser).ok()
}

impl Lowerer<'_, '_, '_> {
    pub(super) fn opaque(&mut self, node: &Node) -> Expr {
        let stub = self.unsupported(node);
        let outer = self.in_closure;
        self.in_closure |= matches!(node, Node::Closure(_) | Node::Async(_) | Node::Const(_));
        let loops = self.loops.len();
        if let Node::Loop(syn::ExprLoop { label, .. })
        | Node::While(syn::ExprWhile { label, .. })
        | Node::ForLoop(syn::ExprForLoop { label, .. })
        | Node::Block(syn::ExprBlock { label, .. }) = node
        {
            self.loops.push(Loop {
                label: label.as_ref().map(|label| label.name.clone()),
                ty: None,
                repeats: !matches!(node, Node::Block(_)),
            });
        }
        self.scoped(|this| match node {
            Node::ForLoop(each) => {
                this.expr(&each.expr);
                this.opaque_pattern(&each.pat);
                this.block(&each.body);
            }
            _ => visit::visit_expr(&mut OpaqueVisitor(this), node),
        });
        self.loops.truncate(loops);
        self.in_closure = outer;
        stub
    }

    pub(super) fn opaque_pattern(&mut self, pattern: &Pat) {
        self.unsupported(pattern);
        self.bind_opaquely(pattern);
    }

    /// Binds a pattern's names to values that only rustc knows.
    pub(super) fn bind_opaquely(&mut self, pattern: &Pat) {
        OpaqueVisitor(self).visit_pat(pattern);
    }

    pub(super) fn refuse_attribute(&mut self, attribute: &syn::Attribute) -> Expr {
        self.error(
            attribute,
            "semantics can't hold attributes",
            "what depends on `cfg` belongs in a function or a constant of your own",
        )
    }

    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Expr {
        self.scan(call.tokens.clone());
        self.unsupported(call)
    }

    /// Notes the variables that a format string names, as in `{value:width$}`.
    fn note_formatted(&mut self, literal: &Literal) {
        let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) else {
            return;
        };
        let text = text.value().replace("{{", "");
        let fields = text
            .split('{')
            .skip(1)
            .filter_map(|rest| Some(rest.split_once('}')?.0));
        let words = fields.flat_map(|field| {
            let (argument, format) = field.split_once(':').unwrap_or((field, ""));
            let counts = format.split_inclusive('$').filter_map(|part| {
                let mut words = part
                    .strip_suffix('$')?
                    .rsplit(|it: char| !it.is_alphanumeric() && it != '_');
                Some(words.next()?.trim_start_matches('0'))
            });
            counts.chain([argument.trim()])
        });
        for word in words {
            if let Some((name, _)) = self.scope.iter().find(|(name, _)| name.unraw() == word) {
                let mut name = name.clone();
                name.set_span(literal.span());
                self.note_use(&name, None);
            }
        }
    }

    /// Reports what would have to be rewritten among a macro's tokens.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let is = |index: usize, sign| matches!(tokens.get(index), Some(TokenTree::Punct(punct)) if punct.as_char() == sign);
        for (index, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.scan(group.stream()),
                TokenTree::Literal(literal) => self.note_formatted(literal),
                TokenTree::Ident(name) if name == "unsafe" => {
                    self.facts.properties |= Properties::UNSAFE
                }
                TokenTree::Ident(name)
                    if self.shape.is_some()
                        && !is(index.wrapping_sub(1), '.')
                        && !is(index.wrapping_sub(1), ':') =>
                {
                    let is_called = matches!(tokens.get(index + 1), Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis);
                    let hidden = match self.scope.iter().rev().find(|(bound, _)| bound == name) {
                        Some((_, Binding::Immediate(_) | Binding::Window)) => true,
                        Some((_, Binding::Value(_))) => false,
                        None => name == "return" || (name == "host" && is(index + 1, '.')),
                    };
                    self.note_use(name, None);
                    if hidden
                        || (is_called && self.declarations.is_intrinsic(&name.to_string(), false))
                    {
                        self.error(
                            name,
                            format!("`{name}` can't be used inside a macro"),
                            "use it outside, and pass the macro a variable",
                        );
                    }
                }
                _ => {}
            }
        }
    }
}

struct OpaqueVisitor<'w, 'a, 'g, 'd>(&'w mut Lowerer<'a, 'g, 'd>);

impl Visit<'_> for OpaqueVisitor<'_, '_, '_, '_> {
    fn visit_expr(&mut self, node: &Node) {
        self.0.expr(node);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.0.block(block);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.0.macro_call(call);
    }

    fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
        self.0.facts.has_opaque = true;
        self.0.scope.push((
            name.ident.clone(),
            Binding::Value(Expr::leaf(Kind::Opaque, Ty::Opaque)),
        ));
        visit::visit_pat_ident(self, name);
    }

    fn visit_type(&mut self, _: &syn::Type) {}
}
