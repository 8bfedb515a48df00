//! Checks a row's `imm` and `stack`.

use proc_macro2::Ident;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{LitInt, Token, Type, token};

use super::names;
use super::types::{NO_SLOT, Types, generic};
use crate::diagnostic::Diagnostics;
use crate::ir::{Int, Ty};
use crate::model::{Declarations, Immediate, ImmediateKind, Input, Operand, Shape};
use crate::snippet::{self, syntax_error};
use crate::text::Text;

/// The most immediates, inputs and outputs of one opcode, each; and its most type variables.
pub const MAX_OPERANDS: usize = 16;

pub const IMMEDIATE_KINDS: &[&str] = &[
    "i32",
    "i64",
    "u32",
    "u64",
    "i8",
    "u8",
    "i16",
    "u16",
    "f32",
    "f64",
    "local",
    "label",
    "labels",
    "function",
    "signature",
    "cell",
];

/// One entry of a list, as written.
struct Item {
    name: Option<Ident>,
    syntax: Syntax,
    span: proc_macro2::Span,
}

enum Syntax {
    One(Type),
    Repeat { ty: Type, count: Ident, extra: u8 },
    Params(Ident),
    Results(Ident),
    OwnResults,
}

pub fn check(
    imm: Option<&Text>,
    stack: &Text,
    declarations: &Declarations,
    diagnostics: &mut Diagnostics,
) -> Option<Shape> {
    let before = diagnostics.count();
    let mut checker = Checker {
        declarations,
        diagnostics,
        shape: Shape::default(),
        variables: Vec::new(),
    };
    if let Some(imm) = imm {
        for entry in snippet::parse(imm, entries, checker.diagnostics).unwrap_or_default() {
            checker.immediate(imm, entry);
        }
    }
    let immediates_are_sound = checker.diagnostics.count() == before;
    let (inputs, outputs) =
        snippet::parse(stack, effect, checker.diagnostics).filter(|_| immediates_are_sound)?;
    for entry in &inputs {
        checker.input(stack, entry);
    }
    if checker.diagnostics.count() == before {
        for entry in &outputs {
            checker.output(stack, entry, outputs.len());
        }
    }
    (checker.diagnostics.count() == before).then_some(checker.shape)
}

fn at_dashes(input: ParseStream) -> bool {
    input.peek(Token![-]) && input.peek2(Token![-])
}

fn effect(input: ParseStream) -> syn::Result<(Vec<Item>, Vec<Item>)> {
    if input.peek(syn::token::Paren) {
        let help = "write it as in `a: i32, b: i32 -- i32`";
        return Err(syntax_error(
            &input.span(),
            "a stack effect has no parentheses",
            help,
        ));
    }
    let inputs = entries(input)?;
    if !at_dashes(input) {
        let help = "inputs stand left of it and outputs right, as in `a: i32, b: i32 -- i32`";
        return Err(syntax_error(&input.span(), "expected `--`", help));
    }
    input
        .parse::<Token![-]>()
        .and_then(|_| input.parse::<Token![-]>())?;
    Ok((inputs, entries(input)?))
}

fn entries(input: ParseStream) -> syn::Result<Vec<Item>> {
    let mut entries = Vec::new();
    while !input.is_empty() && !input.peek(Token![-]) {
        if entries.len() == MAX_OPERANDS {
            return Err(input.error(format!("this list holds at most {MAX_OPERANDS} entries")));
        }
        entries.push(entry(input)?);
        let is_last = input.is_empty() || input.peek(Token![-]);
        if !is_last && input.parse::<Option<Token![,]>>()?.is_none() {
            let help = "write a list as in `a: i32, b: i32`";
            return Err(syntax_error(&input.span(), "expected `,`", help));
        }
    }
    Ok(entries)
}

fn entry(input: ParseStream) -> syn::Result<Item> {
    let name = names::parse_label(input)?;
    let span = input.span();
    let word = input
        .cursor()
        .ident()
        .map(|(ident, _)| ident.to_string())
        .unwrap_or_default();
    let inner;
    let syntax = if input.peek(token::Bracket) {
        syn::bracketed!(inner in input);
        let ty = inner.parse()?;
        inner.parse::<Token![;]>()?;
        let help = "a window's size is an immediate, plus a number if need be: `[i32; count + 1]`";
        let count = inner
            .parse()
            .map_err(|error| syntax_error(&error.span(), "expected an immediate", help))?;
        let extra = inner
            .parse::<Option<Token![+]>>()?
            .map(|_| inner.parse::<LitInt>()?.base10_parse());
        Syntax::Repeat {
            ty,
            count,
            extra: extra.transpose()?.unwrap_or(0),
        }
    } else if word == "params" || word == "results" {
        input.parse::<Ident>()?;
        if word == "results" && !input.peek(token::Paren) {
            Syntax::OwnResults
        } else {
            syn::parenthesized!(inner in input);
            if word == "params" {
                Syntax::Params(inner.parse()?)
            } else {
                Syntax::Results(inner.parse()?)
            }
        }
    } else {
        Syntax::One(
            input
                .parse()
                .map_err(|error| syntax_error(&error.span(), "expected a type", ""))?,
        )
    };
    let span = if let Syntax::One(ty) = &syntax {
        ty.span()
    } else {
        span
    };
    Ok(Item { name, syntax, span })
}

struct Checker<'a, 'd> {
    declarations: &'a Declarations,
    diagnostics: &'a mut Diagnostics<'d>,
    shape: Shape,
    variables: Vec<Ty>,
}

impl Checker<'_, '_> {
    fn types(&self) -> Types<'_> {
        Types {
            variables: &self.variables,
            ..Types::new(&self.declarations.value_types)
        }
    }

    fn error(&mut self, text: &Text, node: &impl Spanned, message: impl Into<String>, help: &str) {
        self.diagnostics
            .error(snippet::place(text, node), message)
            .help(help);
    }

    /// The type variable that `ty` would be, if it is a capital letter that is new.
    fn new_variable(&self, ty: &Type) -> Option<Ty> {
        let (name, None) = generic(ty)? else {
            return None;
        };
        let letter = name.parse::<char>().ok().filter(char::is_ascii_uppercase)?;
        self.types()
            .named(&name)
            .is_none()
            .then_some(Ty::Variable(self.variables.len() as u8, letter))
    }

    /// A type that may bind a new variable.
    fn binding_operand(&mut self, text: &Text, ty: &Type) -> Ty {
        self.variables.extend(self.new_variable(ty));
        if self.variables.len() > MAX_OPERANDS {
            self.error(
                text,
                ty,
                format!("a row has at most {MAX_OPERANDS} type variables"),
                "",
            );
        }
        let types = Types {
            variables: &self.variables,
            ..Types::new(&self.declarations.value_types)
        };
        types.operand(text, ty, self.diagnostics)
    }

    fn declare(&mut self, text: &Text, name: &Ident) {
        let inputs = self
            .shape
            .inputs
            .iter()
            .filter_map(|input| input.name.as_ref());
        if self
            .shape
            .immediates
            .iter()
            .map(|immediate| &immediate.name)
            .chain(inputs)
            .any(|other| other == name)
        {
            self.error(
                text,
                name,
                format!("the row already has an operand named `{name}`"),
                "",
            );
        } else if name == "host" {
            self.error(
                text,
                name,
                "an operand can't be named `host`",
                "semantics reach the host by that name",
            );
        }
    }

    fn immediate(&mut self, text: &Text, entry: Item) {
        let (Some(name), Syntax::One(ty)) = (entry.name.filter(|name| name != "_"), &entry.syntax)
        else {
            return self.error(
                text,
                &entry.span,
                "expected an immediate's name and kind",
                "write it as in `value: i32`",
            );
        };
        self.declare(text, &name);
        let pools = &self.declarations.pools;
        let (kind, argument) = generic(ty).unwrap_or_else(|| (snippet::spelling(text, ty), None));
        let kind = match (&*kind, argument) {
            ("local", Some(ty)) => ImmediateKind::Local(self.binding_operand(text, ty)),
            ("cell", Some(ty)) => {
                ImmediateKind::Cell(Types::new(&self.declarations.value_types).read(ty))
            }
            ("local" | "cell", None) => {
                return self.error(
                    text,
                    ty,
                    format!("`{kind}` needs a type"),
                    &format!("write it as in `{kind}<i32>`"),
                );
            }
            (_, Some(argument)) => {
                return self.error(text, argument, format!("`{kind}` takes no type"), "");
            }
            ("label", _) => ImmediateKind::Label,
            ("labels", _) => ImmediateKind::LabelTable,
            ("handler", _) if pools.iter().all(|pool| pool.name != kind) => {
                if self.declarations.exception.is_none() {
                    return self.error(
                        text,
                        ty,
                        "this machine has no exceptions",
                        "give their type in `[machine]`, as in `exception = \"i32\"`",
                    );
                } else if self
                    .shape
                    .immediates
                    .iter()
                    .any(|other| other.kind == ImmediateKind::Handler)
                {
                    return self.error(text, ty, "a row has at most one handler", "");
                }
                ImmediateKind::Handler
            }
            ("function", _) => ImmediateKind::Function,
            ("signature", _) => ImmediateKind::Signature,
            _ => match (
                Ty::primitive(&kind),
                pools
                    .iter()
                    .position(|pool| pool.name == kind.trim_start_matches("r#")),
            ) {
                (Some(number), _) if IMMEDIATE_KINDS.contains(&&*kind) => {
                    ImmediateKind::Number(number)
                }
                (_, Some(pool)) => ImmediateKind::Pool(pool as u8),
                (primitive, _) if primitive.is_some() || NO_SLOT.contains(&&*kind) => {
                    let help = "a number in an instruction is one of `i8` to `u64`, `f32` or `f64`";
                    return self.error(text, ty, format!("`{kind}` can't be an immediate"), help);
                }
                _ => {
                    let known = IMMEDIATE_KINDS
                        .iter()
                        .copied()
                        .chain(pools.iter().map(|pool| &*pool.name));
                    let help = "expected a number's type, `local<T>`, `label`, `labels`, `function`, `signature`, `cell<T>` or a pool";
                    let kind = Text::at(&kind, snippet::place(text, ty));
                    return self
                        .diagnostics
                        .unknown_or(&kind, "kind of immediate", known, help);
                }
            },
        };
        self.shape.immediates.push(Immediate { name, kind });
    }

    fn input(&mut self, text: &Text, entry: &Item) {
        let name = entry.name.clone().filter(|name| name != "_");
        match &entry.name {
            Some(name) => self.declare(text, name),
            None => self.error(
                text,
                &entry.span,
                "this input has no name",
                "write it as in `a: i32`, or `_: i32` if it is unused",
            ),
        }
        let Some(operand) = self.operand(text, entry) else {
            return;
        };
        if operand.single().is_none() && self.shape.window().is_some() {
            self.error(
                text,
                &entry.span,
                "an opcode has at most one window among its inputs",
                "",
            );
        }
        self.shape.inputs.push(Input { name, operand });
    }

    fn output(&mut self, text: &Text, entry: &Item, outputs: usize) {
        if let Syntax::One(ty) = &entry.syntax
            && let Some(variable) = self.new_variable(ty)
        {
            let help = "a type variable must also stand among the inputs, or in a `local<..>`";
            return self.error(text, ty, format!("nothing says what `{variable}` is"), help);
        }
        let Some(operand) = self.operand(text, entry) else {
            return;
        };
        let starts_with_window = self
            .shape
            .inputs
            .first()
            .is_some_and(|input| input.operand.single().is_none());
        if operand.single().is_none() && outputs > 1 {
            self.error(
                text,
                &entry.span,
                "an output window must be the only output",
                "",
            );
        } else if operand.single().is_none() && !starts_with_window {
            let help = "outputs are written over that window, which may be empty";
            self.error(
                text,
                &entry.span,
                "an output window needs a window as the deepest input",
                help,
            );
        }
        self.shape.outputs.push(operand);
    }

    fn operand(&mut self, text: &Text, entry: &Item) -> Option<Operand> {
        let is_count = |kind: &_| {
            matches!(
                kind,
                ImmediateKind::Number(Ty::Int(Int::U8 | Int::U16 | Int::U32))
            )
        };
        let is_typed =
            |kind: &_| matches!(kind, ImmediateKind::Function | ImmediateKind::Signature);
        let typed = "a `function` or a `signature`";
        Some(match &entry.syntax {
            Syntax::One(ty) => Operand::One(self.binding_operand(text, ty)),
            Syntax::Repeat {
                ty: written,
                count,
                extra,
            } => {
                let ty = self.binding_operand(text, written);
                if matches!(ty, Ty::Variable(..)) {
                    self.error(text, written, "a window can't be of a type variable", "");
                } else if ty.is_vector() {
                    self.error(
                        text,
                        written,
                        "a window can't be of vectors",
                        "describe it by a signature, as in `params(callee)`",
                    );
                }
                Operand::Repeat {
                    ty,
                    count: self.size(text, count, is_count, "a `u8`, `u16` or `u32`")?,
                    extra: *extra,
                }
            }
            Syntax::Params(name) => Operand::Params(self.size(text, name, is_typed, typed)?),
            Syntax::Results(name) => Operand::Results(self.size(text, name, is_typed, typed)?),
            Syntax::OwnResults => Operand::OwnResults,
        })
    }

    /// The position of the immediate that sizes a window.
    fn size(
        &mut self,
        text: &Text,
        name: &Ident,
        fits: fn(&ImmediateKind) -> bool,
        wanted: &str,
    ) -> Option<u8> {
        let names: Vec<_> = self
            .shape
            .immediates
            .iter()
            .map(|immediate| immediate.name.to_string())
            .collect();
        match names.iter().position(|known| name == known) {
            Some(position) if fits(&self.shape.immediates[position].kind) => {
                return Some(position as u8);
            }
            Some(_) => self.error(
                text,
                name,
                format!("to size this window, `{name}` must be {wanted}"),
                "",
            ),
            None => self.diagnostics.unknown(
                &snippet::name(text, name),
                "immediate",
                names.iter().map(String::as_str),
            ),
        }
        None
    }
}
