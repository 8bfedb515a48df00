//! Checks each `[type.NAME]`, and gives the variants of enums their tags.

use syn::Token;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};

use super::names::type_name;
use super::types::Types;
use crate::diagnostic::Diagnostics;
use crate::ir::{Pair, Ty};
use crate::model::{OWNING_TAG, ValueType, Variant};
use crate::text::Text;
use crate::{snippet, table};

/// The most value types. An enum or a vector takes two numbers.
pub const MAX_VALUE_TYPES: usize = 255;

pub fn check(written: &[table::ValueType], diagnostics: &mut Diagnostics) -> Vec<ValueType> {
    let mut numbers = 0;
    let fitting = written.iter().take_while(|ty| {
        numbers += 1 + usize::from(ty.variants.is_some() || ty.vector.is_some());
        numbers <= MAX_VALUE_TYPES
    });
    let count = fitting.count();
    if let Some(ty) = written.get(count) {
        let has_enums = written.iter().any(|ty| ty.variants.is_some());
        diagnostics
            .error(
                ty.name.span(),
                format!("a table has at most {MAX_VALUE_TYPES} value types"),
            )
            .help(if has_enums {
                "an enum counts as two"
            } else {
                ""
            });
    }
    let mut types: Vec<_> = written[..count]
        .iter()
        .filter_map(|ty| value_type(ty, diagnostics))
        .collect();
    let mut payloads = types.len()..;
    for (index, it) in (0..).zip(&mut types) {
        let (name, owns) = (it.name.clone(), it.variants.iter().any(Variant::owns));
        let is_vector = written
            .iter()
            .any(|ty| ty.vector.is_some() && name.unraw() == *ty.name);
        let is_pair = is_vector || !it.variants.is_empty();
        let pair = is_pair
            .then(|| payloads.next())
            .flatten()
            .map(|payload| Pair {
                index,
                payload: payload as u8,
                name: name.clone(),
                owns,
            });
        it.ty = match pair {
            Some(pair) if is_vector => Ty::Vector(pair),
            Some(pair) => Ty::Enum(pair),
            None => Ty::Value(index, name),
        };
    }
    if let Some(second) = written.iter().filter_map(|ty| ty.vector.as_ref()).nth(1) {
        diagnostics
            .error(second.span(), "a table has one type of vector")
            .help("each of its methods is given the type of the lanes");
    }
    // A pointer can lead to any of the types.
    for index in 0..types.len() {
        for variant in 0..types[index].variants.len() {
            let Variant { payload, plain, .. } = &types[index].variants[variant];
            let plain = plain
                .as_ref()
                .and(payload.as_ref())
                .map(|ty| Types::new(&types).read(ty));
            types[index].variants[variant].plain = plain;
        }
    }
    types
}

fn value_type(ty: &table::ValueType, diagnostics: &mut Diagnostics) -> Option<ValueType> {
    let mut expression = |text| snippet::parse(text, syn::Expr::parse, diagnostics);
    let default = ty.default.as_ref().and_then(&mut expression);
    let samples = ty.samples.iter().filter_map(expression).collect();
    let mut derives = ty
        .derive
        .as_ref()
        .and_then(|text| snippet::parse(text, list::<syn::Path>, diagnostics))
        .unwrap_or_default();
    derives.retain(|path| !path.is_ident("Clone"));
    let is_copy = derives.iter().any(|path| path.is_ident("Copy"));
    let variants = ty
        .variants
        .as_ref()
        .map(|text| variants(text, is_copy, diagnostics));
    let mut refuse = |key: &Option<Text>, applies: bool, message: &str, help: &str| {
        if let Some(key) = key.as_ref().filter(|_| applies) {
            diagnostics.error(key.span(), message).help(help);
        }
    };
    refuse(
        &ty.vector,
        [&ty.default, &ty.variants, &ty.traced]
            .iter()
            .any(|key| key.is_some())
            || !ty.samples.is_empty(),
        "a vector has no other key but `doc`",
        "it starts as zeros, and the self-test has its own samples",
    );
    refuse(
        &ty.derive,
        variants.is_none(),
        "only an enum can have `derive`",
        "list its `variants`, or derive where you define the type",
    );
    refuse(
        &ty.traced,
        variants.is_some() && !is_copy,
        "an enum that is traced must be `Copy`",
        "add `derive = \"Copy\"`",
    );
    refuse(
        &ty.moves,
        ty.traced.is_none(),
        "only a type that is traced can move",
        "add `traced = true`",
    );
    if let (Some(variants @ [_, ..]), Some(default)) = (variants.as_deref(), &default) {
        let help = "name a variant with no payload, or with a number, a `bool` or a raw pointer";
        refuse(
            &ty.default,
            !is_copy && !is_plain(default, &ty.name, variants),
            "a default must own nothing",
            help,
        );
    }
    Some(ValueType {
        name: type_name(&ty.name, diagnostics)?,
        doc: ty.doc.clone(),
        line: diagnostics.line(ty.name.span().start),
        ty: Ty::Opaque,
        variants: variants.unwrap_or_default(),
        derives,
        default: default.unwrap_or(syn::Expr::PLACEHOLDER),
        samples,
        traced: ty.traced.is_some(),
        moves: ty.moves.is_some(),
    })
}

fn list<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    Ok(input
        .parse_terminated(T::parse, Token![,])?
        .into_iter()
        .collect())
}

/// Whether `value` spells a variant that owns nothing.
fn is_plain(value: &syn::Expr, owner: &str, variants: &[Variant]) -> bool {
    let path = match value {
        syn::Expr::Call(call) => &*call.func,
        unit => unit,
    };
    let syn::Expr::Path(syn::ExprPath {
        qself: None, path, ..
    }) = path
    else {
        return false;
    };
    let names: Vec<_> = path.segments.iter().map(|segment| &segment.ident).collect();
    matches!(names[..], [ty, name] if ty == owner && variants.iter().any(|it| it.name == *name && !it.owns()))
}

fn variants(text: &Text, is_copy: bool, diagnostics: &mut Diagnostics) -> Vec<Variant> {
    let Some(written) = snippet::parse(text, list::<syn::Variant>, diagnostics) else {
        return Vec::new();
    };
    let (mut variants, mut counts) = (Vec::<Variant>::new(), [0; 2]);
    for variant in written {
        let payload = variant.fields.iter().next().map(|field| field.ty.clone());
        let plain = payload.as_ref().map(|ty| Types::new(&[]).read(ty));
        let plain = plain.filter(|ty| ty.is_word() && ty.is_lowered() && !ty.is_wide_pointer());
        let owns = !is_copy && payload.is_some() && plain.is_none();
        let count = &mut counts[usize::from(owns)];
        let has_attributes = variant.attrs.iter().any(|it| !it.path().is_ident("doc"));
        let (message, help) = if variant.fields.len() > 1
            || matches!(variant.fields, syn::Fields::Named(_))
            || payload.is_none() && variant.fields != syn::Fields::Unit
        {
            (
                "a variant has one payload in parentheses, or none".to_owned(),
                "put several behind a pointer, as in `Pair(Rc<(i64, i64)>)`",
            )
        } else if variant.discriminant.is_some() || has_attributes {
            (
                "a variant has only a name, a payload and a doc comment".to_owned(),
                "the macro chooses the tags",
            )
        } else if variants.iter().any(|other| other.name == variant.ident) {
            (
                format!("there are two variants named `{}`", variant.ident),
                "",
            )
        } else if *count == OWNING_TAG {
            (
                format!("an enum has at most {OWNING_TAG} variants that own, and as many others"),
                "",
            )
        } else {
            let tag = *count + if owns { OWNING_TAG } else { 0 };
            *count += 1;
            variants.push(Variant {
                name: variant.ident,
                docs: variant.attrs,
                tag,
                payload,
                plain,
            });
            continue;
        };
        diagnostics
            .error(snippet::place(text, &variant), message)
            .help(help);
    }
    if variants.iter().all(|variant| variant.payload.is_none()) {
        diagnostics
            .error(text.span(), "an enum needs a variant with a payload")
            .help("one without any fits a word: define it yourself, and implement `vm_core::Word`");
    }
    variants
}
