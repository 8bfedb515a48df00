//! Where a row leaves machine code, and on which of its paths, in words for `explain`.

use std::ops::Range;

use syn::visit::{self, Visit};

use super::body::Facts;
use super::partial::reason;
use crate::ir::intrinsic::Native;
use crate::ir::{Expr, Kind};
use crate::snippet::{place, spelling};
use crate::text::Text;

/// A line for each. `body` is the row's, before any path is cut from it.
pub fn describe(text: &Text, block: &syn::Block, body: &Expr, facts: &Facts) -> Vec<String> {
    let mut finder = Finder {
        text,
        arms: Vec::new(),
        departures: Vec::new(),
    };
    finder.add_unlowered(body);
    for (intrinsic, call) in &facts.intrinsics {
        let how = match intrinsic.definition().native {
            Native::Never => "runs in Rust",
            Native::Partly => "runs in Rust in its rarer cases",
            _ => continue,
        };
        finder
            .departures
            .push((call.span().start, format!("`{call}` {how}")));
    }
    if finder.departures.is_empty() && !text.contains("host") {
        return Vec::new();
    }
    finder.visit_block(block);
    let Finder {
        arms,
        mut departures,
        ..
    } = finder;
    departures.sort();
    departures.dedup();
    let line = |(offset, what): (usize, String)| {
        let around = arms.iter().filter(|(span, _)| span.contains(&offset));
        match around.map(|(_, when)| &**when).collect::<Vec<_>>()[..] {
            [] => what,
            ref conditions => format!("{what}, {}", conditions.join(", and ")),
        }
    };
    departures.into_iter().map(line).collect()
}

struct Finder<'a> {
    text: &'a Text,
    /// Each part of the text that runs only sometimes, outermost first, and when.
    arms: Vec<(Range<usize>, String)>,
    /// Each with its offset in the table.
    departures: Vec<(usize, String)>,
}

impl Finder<'_> {
    fn add_unlowered(&mut self, expr: &Expr) {
        match matches!(expr.kind, Kind::Unlowered(_))
            .then(|| reason(expr))
            .flatten()
        {
            Some(code) => {
                let what =
                    format!("`{code}` is outside the lowered subset, so the row runs in Rust");
                self.departures.push((code.span().start, what));
            }
            _ => expr.args.iter().for_each(|arg| self.add_unlowered(arg)),
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr_if(&mut self, node: &syn::ExprIf) {
        let test = spelling(self.text, &node.cond);
        self.arms
            .push((place(self.text, &node.then_branch), format!("if `{test}`")));
        if let Some((_, otherwise)) = &node.else_branch {
            self.arms
                .push((place(self.text, otherwise), format!("unless `{test}`")));
        }
        visit::visit_expr_if(self, node);
    }

    fn visit_arm(&mut self, node: &syn::Arm) {
        let pattern = spelling(self.text, &node.pat);
        self.arms.push((
            place(self.text, &node.body),
            format!("in the arm `{pattern}`"),
        ));
        visit::visit_arm(self, node);
    }

    fn visit_local(&mut self, node: &syn::Local) {
        if let Some((_, otherwise)) = node.init.as_ref().and_then(|init| init.diverge.as_ref()) {
            let pattern = spelling(self.text, &node.pat);
            self.arms.push((
                place(self.text, otherwise),
                format!("unless `{pattern}` matches"),
            ));
        }
        visit::visit_local(self, node);
    }

    fn visit_expr_method_call(&mut self, node: &syn::ExprMethodCall) {
        if matches!(&*node.receiver, syn::Expr::Path(name) if name.path.is_ident("host")) {
            let what = format!("it calls `host.{}`", node.method);
            self.departures
                .push((place(self.text, &node.method).start, what));
        }
        visit::visit_expr_method_call(self, node);
    }
}
