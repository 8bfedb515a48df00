//! Reads Rust types.

use syn::{GenericArgument, PathArguments, Type};

use crate::diagnostic::Diagnostics;
use crate::ir::{Int, Ty};
use crate::model::ValueType;
use crate::snippet;
use crate::text::Text;

/// Rust's own types that no slot holds. Whoever writes one has not misspelled another.
pub const NO_SLOT: &[&str] = &["i128", "u128", "f16", "f128", "char", "str"];

/// The types that a table's text can name.
#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub values: &'a [ValueType],
    pub variables: &'a [Ty],
    /// The type variables that stand for enums.
    pub aliases: &'a [(char, Ty)],
}

impl<'a> Types<'a> {
    pub fn new(values: &'a [ValueType]) -> Self {
        Self {
            values,
            variables: &[],
            aliases: &[],
        }
    }

    pub fn named(&self, name: &str) -> Option<Ty> {
        let value = || {
            Some(
                self.values
                    .iter()
                    .find(|value| value.name == name)?
                    .ty
                    .clone(),
            )
        };
        let alias = || {
            Some(
                self.aliases
                    .iter()
                    .find(|(letter, _)| letter.to_string() == name)?
                    .1
                    .clone(),
            )
        };
        let variable = || {
            self.variables
                .iter()
                .find(|variable| variable.to_string() == name)
                .cloned()
        };
        Ty::primitive(name)
            .or_else(value)
            .or_else(alias)
            .or_else(variable)
            .or((name == "Entry").then_some(Ty::Entry))
    }

    pub fn read(&self, ty: &Type) -> Ty {
        let known = match ty {
            Type::Paren(inner) => Some(self.read(&inner.elem)),
            Type::Never(_) => Some(Ty::Never),
            Type::Infer(_) => Some(Ty::Opaque),
            Type::Ptr(pointer) => Some(Ty::pointer(
                pointer.mutability.is_some(),
                self.read(&pointer.elem),
            )),
            Type::Tuple(tuple) => Some(Ty::Tuple(
                tuple.elems.iter().map(|ty| self.read(ty)).collect(),
            )),
            Type::Reference(reference) => match &*reference.elem {
                Type::Slice(slice) => Some(Ty::Slice {
                    mutable: reference.mutability.is_some(),
                    of: Box::new(self.read(&slice.elem)),
                }),
                to => Some(self.read(to))
                    .filter(|to| to.is_enum() && reference.mutability.is_none())
                    .map(|to| Ty::Reference(Box::new(to))),
            },
            Type::Path(name) if is_in_vm_core(name, "Fiber") => Some(Ty::Fiber),
            Type::Path(name) if is_in_vm_core(name, "Memory") => Some(Ty::Memory),
            _ => match generic(ty) {
                Some((name, None)) => self.named(&name),
                Some((name, Some(argument))) if name == "Option" => {
                    Some(Ty::option(self.read(argument)))
                }
                _ => None,
            },
        };
        known.unwrap_or_else(|| Ty::Named(Box::new(ty.clone())))
    }

    /// A type that a frame must be able to hold. After a mistake it is `Opaque`.
    pub fn operand(&self, text: &Text, ty: &Type, diagnostics: &mut Diagnostics) -> Ty {
        let read = self.read(ty);
        if read.is_operand() && read.is_lowered() {
            return read;
        }
        let spelled = Text::at(&snippet::spelling(text, ty), snippet::place(text, ty));
        let values: Vec<_> = self
            .values
            .iter()
            .map(|value| value.name.to_string())
            .collect();
        let builtin = ["i32", "i64", "f32", "f64", "bool", "Entry"]
            .into_iter()
            .chain(Int::ALL.map(Int::name));
        let help = "a value is a number, a `bool`, a raw pointer, an `Entry`, or a type declared as `[type.NAME]`";
        match generic(ty) {
            Some((name, None)) if NO_SLOT.contains(&&*name) => diagnostics
                .error(spelled.span(), format!("`{name}` can't be the type of a value"))
                .help("a value is an integer of up to 64 bits, an `f32` or `f64`, a `bool`, a raw pointer, an `Entry`, or a type declared as `[type.NAME]`"),
            Some((_, None)) => diagnostics.unknown_or(
                &spelled,
                "type",
                values.iter().map(String::as_str).chain(builtin),
                help,
            ),
            _ => diagnostics
                .error(spelled.span(), format!("`{spelled}` does not fit one slot"))
                .help(help),
        }
        Ty::Opaque
    }
}

fn is_in_vm_core(ty: &syn::TypePath, name: &str) -> bool {
    let segments = ty.path.segments.iter();
    segments
        .map(|it| it.ident.to_string())
        .eq(["vm_core", name])
}

/// The name and the argument of a type such as `label` or `local<T>`.
pub fn generic(ty: &Type) -> Option<(String, Option<&Type>)> {
    let Type::Path(syn::TypePath { qself: None, path }) = ty else {
        return None;
    };
    let [segment] = path.segments.iter().collect::<Vec<_>>()[..] else {
        return None;
    };
    let argument = match &segment.arguments {
        PathArguments::None => None,
        PathArguments::AngleBracketed(list) => match list.args.iter().collect::<Vec<_>>()[..] {
            [GenericArgument::Type(argument)] => Some(argument),
            _ => return None,
        },
        PathArguments::Parenthesized(_) => return None,
    };
    Some((segment.ident.to_string(), argument))
}
