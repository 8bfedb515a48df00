//! `[facts]`: what a table promises of its memory, for speculative code.

use proc_macro2::Ident;

use crate::diagnostic::Diagnostics;
use crate::ir::{Region, Ty};
use crate::model::{Declarations, Field};
use crate::table::Facts;
use crate::text::Text;

/// Stands for `[host.fields]`.
const HOST: &str = "host";

pub fn apply(facts: &Facts, declarations: &mut Declarations, diagnostics: &mut Diagnostics) {
    let layouts = declarations.layouts.iter();
    let mut names: Vec<_> = layouts.map(|layout| layout.name.to_string()).collect();
    let position = |name: &Text, names: &[String], diagnostics: &mut Diagnostics| {
        let found = names.iter().position(|other| **name == **other);
        if found.is_none() {
            let names = names.iter().map(String::as_str);
            diagnostics.unknown_or(name, "layout", names, "declare it in `[layout]`");
        }
        found
    };
    for name in &facts.caches {
        if let Some(layout) = position(name, &names, diagnostics) {
            declarations.layouts[layout].is_cache = true;
        }
    }
    if let Some(name) = &facts.cache_epoch {
        declarations.cache_epoch = cache_epoch(name, &declarations.host_fields, diagnostics);
    }

    names.push(HOST.into());
    let layouts = declarations.layouts.iter_mut();
    let mut owners: Vec<_> = layouts.map(|layout| &mut layout.fields).collect();
    owners.push(&mut declarations.host_fields);
    let mut numbers = 0..;
    for name in &facts.exclusive {
        if let Some(owner) = position(name, &names, diagnostics) {
            for (field, number) in owners[owner].iter_mut().zip(&mut numbers) {
                field.region = Region::Field(number);
            }
        }
    }

    let mut fields: Vec<(String, &mut Field)> = Vec::new();
    for (owner, all) in names.iter().zip(owners) {
        fields.extend(
            all.iter_mut()
                .map(|it| (format!("{owner}.{}", it.name), it)),
        );
    }
    for name in &facts.unique {
        match fields.iter_mut().find(|(other, _)| **name == **other) {
            Some((_, field)) => make_unique(name, field, diagnostics),
            None => diagnostics.unknown(name, "field", fields.iter().map(|it| it.0.as_str())),
        }
    }
}

fn cache_epoch(name: &Text, fields: &[Field], diagnostics: &mut Diagnostics) -> Option<Ident> {
    let Some(field) = fields.iter().find(|field| field.name == **name) else {
        let names: Vec<_> = fields.iter().map(|it| it.name.to_string()).collect();
        let names = names.iter().map(String::as_str);
        diagnostics.unknown_or(name, "host field", names, "declare it in `[host.fields]`");
        return None;
    };
    if field.ty != Ty::U64 {
        diagnostics
            .error(name.span(), format!("`{name}` is no `u64`"))
            .help("an epoch must never come back to an earlier value");
    }
    Some(field.name.clone())
}

fn make_unique(name: &Text, field: &mut Field, diagnostics: &mut Diagnostics) {
    let (complaint, help) = match (field.region, &field.ty) {
        (Region::Field(number) | Region::UniqueField(number), Ty::Pointer { .. }) => {
            return field.region = Region::UniqueField(number);
        }
        (_, Ty::Pointer { .. }) => (
            "may be reached by other names",
            "list its owner in `exclusive`",
        ),
        _ => (
            "is no pointer",
            "`unique` says that nothing else points to the same memory",
        ),
    };
    diagnostics
        .error(name.span(), format!("`{name}` {complaint}"))
        .help(help);
}
