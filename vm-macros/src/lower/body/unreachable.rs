//! Finds code that stands after the end of its path, such as after a `call`.

use syn::spanned::Spanned;
use syn::{BinOp, Expr as Node};

/// Code that never runs, and the code before it that ends the path.
pub struct Unreachable {
    pub code: proc_macro2::Span,
    pub cause: proc_macro2::Span,
}

/// The expressions directly within one expression, as far as they have been walked.
#[derive(Default)]
pub struct Operands {
    count: usize,
    /// The first that diverges, with its position among them.
    diverging: Option<(usize, proc_macro2::Span)>,
}

impl Operands {
    pub fn add(&mut self, child: &Node, diverges: bool) {
        if diverges && self.diverging.is_none() {
            self.diverging = Some((self.count, child.span()));
        }
        self.count += 1;
    }

    /// `parent`, if it waits for the value of a child that never gives one.
    pub fn unreachable(&self, parent: &Node) -> Option<Unreachable> {
        let (position, cause) = self.diverging?;
        let is_awaited = match parent {
            Node::Paren(_) | Node::Block(_) | Node::Unsafe(_) | Node::Loop(_) => false,
            Node::Closure(_) | Node::Async(_) | Node::Const(_) => false,
            Node::If(_) | Node::Match(_) | Node::While(_) | Node::ForLoop(_) => position == 0,
            Node::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                position == 0
            }
            _ => true,
        };
        is_awaited.then(|| Unreachable {
            code: parent.span(),
            cause,
        })
    }
}

/// The first statement of `block` after the one at `index`, which diverges.
pub fn after(block: &syn::Block, index: usize) -> Option<Unreachable> {
    let does_something = |statement: &&syn::Stmt| match statement {
        syn::Stmt::Item(_) => false,
        // A `;` alone.
        syn::Stmt::Expr(Node::Verbatim(tokens), _) => !tokens.is_empty(),
        _ => true,
    };
    let code = block.stmts[index + 1..].iter().find(does_something)?.span();
    Some(Unreachable {
        code,
        cause: block.stmts[index].span(),
    })
}
