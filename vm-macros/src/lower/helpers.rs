//! Lowers `[helpers]`, and follows the calls between them.

use super::body::{self, Facts, Globals};
use crate::diagnostic::Diagnostics;
use crate::ir::{self, Helper, Kind};
use crate::model::Properties;
use crate::snippet;
use crate::text::Text;

/// The longest chain of helpers that call each other.
const MAX_CALL_DEPTH: usize = 16;
/// The most expressions in an opcode or a helper, once helpers are inlined.
const MAX_INLINED: usize = 10_000;

/// What a body comes to, with the helpers that it calls.
#[derive(Clone, Default)]
pub struct InlineSummary {
    pub size: usize,
    depth: usize,
    pub is_unsafe: bool,
    pub unsupported: Option<Text>,
}

impl InlineSummary {
    /// `helpers` has an entry for each helper that the body calls.
    pub fn of(
        name: &Text,
        function: &ir::Function,
        facts: &Facts,
        helpers: &[Self],
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut inlined = Self {
            size: size(&function.body),
            depth: 0,
            is_unsafe: facts.properties.contains(Properties::UNSAFE),
            unsupported: facts.unsupported.clone(),
        };
        for (index, _) in &facts.helpers {
            let helper = &helpers[*index];
            inlined.size += helper.size;
            inlined.depth = inlined.depth.max(helper.depth + 1);
            inlined.is_unsafe |= helper.is_unsafe;
            inlined.unsupported = inlined.unsupported.or_else(|| helper.unsupported.clone());
        }
        let message = if inlined.size > MAX_INLINED {
            format!("with its helpers inlined, `{name}` has more than {MAX_INLINED} expressions")
        } else if inlined.depth > MAX_CALL_DEPTH {
            format!("`{name}` calls helpers more than {MAX_CALL_DEPTH} deep")
        } else {
            return inlined;
        };
        diagnostics
            .error(name.span(), message)
            .help("move the work into a host function");
        Self::refused(name)
    }

    /// What stands for a body with a mistake, so that its callers are not blamed too.
    fn refused(name: &Text) -> Self {
        Self {
            unsupported: Some(name.clone()),
            ..Self::default()
        }
    }
}

fn size(expr: &ir::Expr) -> usize {
    usize::from(!matches!(expr.kind, Kind::Sequence | Kind::Unlowered(_)))
        + expr.args.iter().map(size).sum::<usize>()
}

pub fn lower(
    globals: &mut Globals,
    diagnostics: &mut Diagnostics,
) -> (Vec<Helper>, Vec<InlineSummary>) {
    let helpers = globals.helpers;
    let mut items: Vec<_> = helpers
        .iter()
        .map(|helper| helper.function.clone())
        .collect();
    let lower = |(helper, item)| body::helper(helper, item, globals, diagnostics);
    let bodies: Vec<_> = helpers.iter().zip(&mut items).map(lower).collect();
    for (helper, (_, facts)) in helpers.iter().zip(&bodies) {
        facts.warn(helper.text, diagnostics);
    }
    let names: Vec<_> = helpers
        .iter()
        .map(|helper| snippet::name(helper.text, &helper.function.sig.ident))
        .collect();

    let mut inlined: Vec<_> = names.iter().map(InlineSummary::refused).collect();
    let mut states = vec![State::Unseen; items.len()];
    for root in 0..items.len() {
        let mut path = vec![(root, 0)];
        while let Some((index, next_call)) = path.pop().filter(|_| states[root] != State::Done) {
            let (function, facts) = &bodies[index];
            states[index] = State::Open;
            let Some((callee, call)) = facts.helpers.get(next_call) else {
                inlined[index] =
                    InlineSummary::of(&names[index], function, facts, &inlined, diagnostics);
                states[index] = State::Done;
                continue;
            };
            path.push((index, next_call + 1));
            match states[*callee] {
                State::Unseen => path.push((*callee, 0)),
                State::Open => {
                    let error = diagnostics.error(
                        call.span(),
                        format!("the helper `{}` is recursive", names[*callee]),
                    );
                    error.help("helpers are inlined; write this one as an ordinary function outside the table");
                }
                State::Done => {}
            }
        }
    }

    let helper =
        |((rust, (function, _)), (name, inlined)): ((syn::ItemFn, _), (&Text, &InlineSummary))| {
            Helper {
                name: rust.sig.ident.clone(),
                line: diagnostics.line(name.span().start),
                rust,
                lowered: inlined.unsupported.is_none().then_some(function),
            }
        };
    (
        items
            .into_iter()
            .zip(bodies)
            .zip(names.iter().zip(&inlined))
            .map(helper)
            .collect(),
        inlined,
    )
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Open,
    Done,
}
