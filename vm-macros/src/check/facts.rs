//! `[facts]`: what a table promises of its memory, for speculative code.

use proc_macro2::Ident;

use crate::diagnostic::Diagnostics;
use crate::ir::{Region, Ty};
use crate::model::{Declarations, Field, HostFunction, Layout, Run};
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

    [declarations.constant_fields, declarations.steady_fields] = [&facts.constant, &facts.steady]
        .map(|names| {
            let regions = names
                .iter()
                .filter_map(|it| region_of(it, &fields, diagnostics));
            regions.collect()
        });

    let functions = &mut declarations.host_functions;
    for (name, changed) in &facts.changes {
        let regions = changed
            .iter()
            .filter_map(|it| region_of(it, &fields, diagnostics));
        let regions = regions.collect();
        if let Some(function) = quiet_function(name, functions, diagnostics) {
            function.changes = Some(regions);
        }
    }
    for name in &facts.rare {
        if let Some(function) = host_function(name, functions, diagnostics) {
            function.is_rare = true;
        }
    }
    if let Some(name) = &facts.allocator
        && let Some(function) = quiet_function(name, functions, diagnostics)
        && make_allocator(function, &declarations.layouts).is_none()
    {
        diagnostics
            .error(name.span(), format!("`{name}` is not fit to be the allocator"))
            .help("it must be `(run: *mut Run, bytes: usize) -> usize`, for an `exclusive` layout with `next` and `end` as `usize`s");
    }
}

fn region_number(field: &Field) -> Option<u32> {
    match field.region {
        Region::Field(number) | Region::UniqueField(number) => Some(number),
        Region::Any => None,
    }
}

fn region_of(
    name: &Text,
    fields: &[(String, &mut Field)],
    diagnostics: &mut Diagnostics,
) -> Option<u32> {
    let Some((_, field)) = fields.iter().find(|(other, _)| **name == **other) else {
        diagnostics.unknown(name, "field", fields.iter().map(|it| it.0.as_str()));
        return None;
    };
    let number = region_number(field);
    if number.is_none() {
        diagnostics
            .error(
                name.span(),
                format!("`{name}` may be reached by other names"),
            )
            .help("list its owner in `exclusive`");
    }
    number
}

fn host_function<'a>(
    name: &Text,
    functions: &'a mut [HostFunction],
    diagnostics: &mut Diagnostics,
) -> Option<&'a mut HostFunction> {
    let names: Vec<_> = functions.iter().map(|it| it.name.to_string()).collect();
    let function = functions.iter_mut().find(|it| it.name == **name);
    if function.is_none() {
        let names = names.iter().map(String::as_str);
        diagnostics.unknown_or(name, "host function", names, "declare it in `[host.fn]`");
    }
    function
}

/// One that machine code can call while values are not in their slots.
fn quiet_function<'a>(
    name: &Text,
    functions: &'a mut [HostFunction],
    diagnostics: &mut Diagnostics,
) -> Option<&'a mut HostFunction> {
    let function = host_function(name, functions, diagnostics)?;
    let takes_frame = |(_, ty): &(Ident, Ty)| matches!(ty, Ty::Slice { .. }) || ty.owns();
    let needs_frame = function.params.iter().any(takes_frame) || function.result.owns();
    if function.fallible || !function.effects.is_empty() || needs_frame {
        diagnostics
            .error(name.span(), format!("`{name}` may look at the guest's frames"))
            .help("it needs `effects = []`, and can have no `Result`, no window and no value that owns");
        return None;
    }
    Some(function)
}

fn make_allocator(function: &mut HostFunction, layouts: &[Layout]) -> Option<()> {
    let [(_, Ty::Pointer { mutable: true, to }), (_, bytes)] = &function.params[..] else {
        return None;
    };
    let (name, takes_size) = (to.to_string(), *bytes == Ty::USIZE);
    let layout = layouts.iter().find(|it| it.name == name)?;
    let region = |name| {
        let field = layout
            .fields
            .iter()
            .find(|it| it.name == name && it.ty == Ty::USIZE);
        region_number(field?)
    };
    let run = Run {
        layout: layout.name.clone(),
        regions: [region("next")?, region("end")?],
    };
    (takes_size && function.result == Ty::USIZE).then(|| {
        let own = layout.fields.iter().filter_map(region_number);
        function.changes.get_or_insert_default().extend(own);
        function.run = Some(run);
    })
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
