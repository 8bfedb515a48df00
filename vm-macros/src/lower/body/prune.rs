//! Cuts from a block all that has run when control gets to one of its expressions.
//!
//! No expression that stays is moved in memory, since rewrites find them by their addresses.

use std::collections::HashSet;
use std::mem;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr as Node, Stmt};

/// Every expression of a block, in an order that is the same for its clones.
pub fn expressions(block: &syn::Block) -> Vec<*const Node> {
    struct List(Vec<*const Node>);
    impl Visit<'_> for List {
        fn visit_expr(&mut self, node: &Node) {
            self.0.push(node);
            visit::visit_expr(self, node);
        }
    }
    let mut list = List(Vec::new());
    list.visit_block(block);
    list.0
}

/// Where each identifier of a block stands in its text, and each literal, which may be a format string.
pub fn name_offsets(block: &syn::Block) -> HashSet<usize> {
    let (mut offsets, mut open) = (HashSet::new(), vec![block.to_token_stream()]);
    while let Some(tokens) = open.pop() {
        for token in tokens {
            match token {
                TokenTree::Group(group) => open.push(group.stream()),
                TokenTree::Punct(_) => {}
                word => offsets.extend(word.span().byte_range().next()),
            }
        }
    }
    offsets
}

/// Why a block can't be cut.
pub enum Obstacle {
    /// This is evaluated before the target, and is needed after it.
    Operand(Span),
    /// The target is in a match guard, so the later arms may still be tried.
    Guard,
}

/// Puts `__awaited` in the place of `target`.
pub fn prune(block: &mut syn::Block, target: *const Node) -> Result<(), Obstacle> {
    let mut pruner = Pruner {
        target,
        is_found: false,
        earlier: None,
        is_in_guard: false,
    };
    pruner.visit_block_mut(block);
    match pruner.earlier {
        _ if pruner.is_in_guard => Err(Obstacle::Guard),
        Some(operand) => Err(Obstacle::Operand(operand)),
        None => Ok(()),
    }
}

struct Pruner {
    target: *const Node,
    is_found: bool,
    /// Before the target is found, the first operand of the expression at hand that can't simply be
    /// evaluated again.
    earlier: Option<Span>,
    is_in_guard: bool,
}

fn empty() -> Node {
    Node::Verbatim(TokenStream::new())
}

fn parenthesised(expr: Box<Node>) -> Node {
    Node::Paren(syn::ExprParen {
        attrs: Vec::new(),
        paren_token: Default::default(),
        expr,
    })
}

impl Pruner {
    /// Visits a part that either holds the target or is cut whole, and tells which.
    fn holds(&mut self, visit: impl FnOnce(&mut Self)) -> bool {
        let earlier = self.earlier;
        visit(self);
        if !self.is_found {
            self.earlier = earlier;
        }
        self.is_found
    }

    fn holds_expr(&mut self, node: &mut Node) -> bool {
        self.holds(|this| this.visit_expr_mut(node))
    }

    /// Visits an expression that may branch, and leaves only the branch that holds the target.
    fn choose(&mut self, node: &mut Node) {
        let arm = match node {
            Node::If(branch) => {
                if self.holds_expr(&mut branch.cond) {
                    return;
                } else if self.holds(|this| this.visit_block_mut(&mut branch.then_branch)) {
                    let block = syn::Block {
                        brace_token: Default::default(),
                        stmts: mem::take(&mut branch.then_branch.stmts),
                    };
                    return *node = Node::Block(syn::ExprBlock {
                        attrs: Vec::new(),
                        label: None,
                        block,
                    });
                }
                branch
                    .else_branch
                    .take_if(|(_, otherwise)| self.holds_expr(otherwise))
                    .map(|(_, otherwise)| otherwise)
            }
            Node::Match(selection) => {
                if self.holds_expr(&mut selection.expr) {
                    return;
                }
                let found = selection.arms.iter_mut().position(|arm| {
                    if let Some((_, guard)) = &mut arm.guard {
                        self.is_in_guard |= self.holds_expr(guard);
                    }
                    self.is_found || self.holds_expr(&mut arm.body)
                });
                found.map(|arm| selection.arms.swap_remove(arm).body)
            }
            Node::Binary(logic) if matches!(logic.op, BinOp::And(_) | BinOp::Or(_)) => {
                if self.holds_expr(&mut logic.left) || !self.holds_expr(&mut logic.right) {
                    return;
                }
                let Node::Binary(logic) = mem::replace(node, empty()) else {
                    return;
                };
                Some(logic.right)
            }
            _ => return visit_mut::visit_expr_mut(self, node),
        };
        if let Some(arm) = arm {
            *node = parenthesised(arm);
        }
    }
}

impl VisitMut for Pruner {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        if self.is_found {
            return;
        }
        let mut diverges = false;
        let found = block.stmts.iter_mut().position(|statement| {
            let Stmt::Local(syn::Local {
                init: Some(init), ..
            }) = statement
            else {
                return self.holds(|this| this.visit_stmt_mut(statement));
            };
            if self.holds_expr(&mut init.expr) {
                return true;
            }
            let otherwise = init
                .diverge
                .take_if(|(_, otherwise)| self.holds_expr(otherwise));
            if let Some((_, otherwise)) = otherwise {
                *statement = Stmt::Expr(parenthesised(otherwise), Some(Default::default()));
                diverges = true;
            }
            diverges
        });
        // What follows a `let .. else` needs the names that it would have bound.
        if let Some(found) = found.filter(|_| diverges) {
            let later = block.stmts.split_off(found + 1).into_iter();
            block
                .stmts
                .extend(later.filter(|it| matches!(it, Stmt::Item(_))));
        }
        for earlier in block.stmts[..found.unwrap_or(0)]
            .iter_mut()
            .filter(|it| !matches!(it, Stmt::Item(_)))
        {
            *earlier = Stmt::Expr(empty(), None);
        }
    }

    fn visit_expr_mut(&mut self, node: &mut Node) {
        if self.is_found {
            return;
        } else if std::ptr::eq(node, self.target) {
            self.is_found = true;
            return *node = Node::Verbatim(quote!(__awaited));
        }
        if !self.holds(|this| this.choose(node)) && !matches!(node, Node::Path(_) | Node::Lit(_)) {
            self.earlier.get_or_insert_with(|| node.span());
        }
    }
}
