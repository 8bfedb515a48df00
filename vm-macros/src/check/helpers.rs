//! Checks `[helpers]`: small functions that are inlined into their callers.

use syn::{FnArg, Item, ItemFn, ReturnType};

use super::Types;
use crate::diagnostic::Diagnostics;
use crate::ir::{self, Kind, Ty};
use crate::lower::{self, Facts, Globals, Signature};
use crate::model::{Helper, Properties};
use crate::snippet;
use crate::table::Text;

const MOST_HELPERS: usize = 1024;
/// The longest chain of helpers that call each other.
const MOST_CALL_DEPTH: usize = 16;
/// The most expressions in an opcode or a helper, once helpers are inlined.
const MOST_INLINED: usize = 10_000;

/// What a body comes to, with the helpers that it calls.
#[derive(Clone, Default)]
pub struct Inlined {
    pub size: usize,
    depth: usize,
    pub is_unsafe: bool,
    pub unsupported: Option<Text>,
}

impl Inlined {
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
        let message = if inlined.size > MOST_INLINED {
            format!("with its helpers inlined, `{name}` has more than {MOST_INLINED} expressions")
        } else if inlined.depth > MOST_CALL_DEPTH {
            format!("`{name}` calls helpers more than {MOST_CALL_DEPTH} deep")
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
    usize::from(!matches!(expr.kind, Kind::Sequence)) + expr.args.iter().map(size).sum::<usize>()
}

pub fn check(
    text: Option<&Text>,
    globals: &mut Globals,
    diagnostics: &mut Diagnostics,
) -> (Vec<Helper>, Vec<Inlined>) {
    let Some(text) = text else {
        return Default::default();
    };
    let mut items = declare(text, globals, diagnostics);
    let lower = |(index, item)| lower::helper(text, item, index, globals, diagnostics);
    let bodies: Vec<_> = items.iter_mut().enumerate().map(lower).collect();
    let names: Vec<_> = items
        .iter()
        .map(|item| snippet::name(text, &item.sig.ident))
        .collect();

    let mut inlined: Vec<_> = names.iter().map(Inlined::refused).collect();
    let mut states = vec![State::Unseen; items.len()];
    for root in 0..items.len() {
        let mut path = vec![(root, 0)];
        while let Some((index, next_call)) = path.pop().filter(|_| states[root] != State::Done) {
            let (function, facts) = &bodies[index];
            states[index] = State::Open;
            let Some((callee, call)) = facts.helpers.get(next_call) else {
                inlined[index] = Inlined::of(&names[index], function, facts, &inlined, diagnostics);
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
        |((rust, (function, _)), (name, inlined)): ((ItemFn, _), (&Text, &Inlined))| Helper {
            name: rust.sig.ident.clone(),
            line: diagnostics.line(name.span().start),
            rust,
            lowered: inlined.unsupported.is_none().then_some(function),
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

/// Parses the helpers, and tells `globals` of each.
fn declare(text: &Text, globals: &mut Globals, diagnostics: &mut Diagnostics) -> Vec<ItemFn> {
    let mut functions = Vec::new();
    for item in snippet::parse_items(text, diagnostics) {
        let Item::Fn(function) = item else {
            let error = diagnostics.error(
                snippet::place(text, &item),
                "`[helpers]` holds only functions",
            );
            error.help("constants go in `[const]`, and all else beside the call to `machine!`");
            continue;
        };
        let name = snippet::name(text, &function.sig.ident);
        if functions.len() == MOST_HELPERS {
            diagnostics.error(
                name.span(),
                format!("a table has at most {MOST_HELPERS} helpers"),
            );
            break;
        } else if lower::is_intrinsic(&name) {
            diagnostics.error(
                name.span(),
                format!("`{name}` is an intrinsic, so a helper can't have that name"),
            );
        } else if globals.helpers.iter().any(|helper| helper.name == *name) {
            diagnostics.error(name.span(), format!("there are two helpers named `{name}`"));
        } else if let Some(attribute) = function
            .attrs
            .iter()
            .find(|attribute| !attribute.path().is_ident("doc"))
        {
            diagnostics
                .error(
                    snippet::place(text, attribute),
                    "a helper can't have attributes",
                )
                .help("it is always inlined");
        } else {
            let types = signature(&function.sig, Types::new(&globals.declarations.value_types));
            globals.helpers.push(Signature {
                name: function.sig.ident.clone(),
                types,
            });
            functions.push(function);
        }
    }
    functions
}

fn signature(signature: &syn::Signature, types: Types) -> Option<(Vec<Ty>, Ty)> {
    let param = |input: &FnArg| {
        if let FnArg::Typed(typed) = input {
            Some(types.read(&typed.ty))
        } else {
            None
        }
    };
    let result = match &signature.output {
        ReturnType::Type(_, ty) => types.read(ty),
        ReturnType::Default => Ty::UNIT,
    };
    let is_plain = signature.generics.params.is_empty() && signature.asyncness.is_none();
    Some((
        signature.inputs.iter().map(param).collect::<Option<_>>()?,
        result,
    ))
    .filter(|_| is_plain)
}
