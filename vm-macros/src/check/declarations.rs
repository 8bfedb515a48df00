//! Checks what a table declares for its semantics to use.

use proc_macro2::Ident;
use syn::parse::{Parse, ParseStream};
use syn::{Token, Type};

use super::names::{Variants, identifier, parse_label, type_name};
use super::types::{Types, generic};
use super::{host_type, value_types};
use crate::diagnostic::Diagnostics;
use crate::ir::{Region, Ty};
use crate::model::{Constant, Declarations, Effects, Field, HostFunction, Layout, Pool, Switches};
use crate::snippet;
use crate::table::keys::EFFECTS;
use crate::table::{self, Table};
use crate::text::Text;

/// The most pools and layouts, each.
const MAX_KINDS: usize = 255;
/// The most constants, host fields, host functions and fields of one layout, each.
const MAX_NAMES: usize = 1024;
/// `vm_core`'s limit on the words that a host function takes.
const MAX_HOST_WORDS: usize = 12;

/// What a function can do that calls the guest, and so one that declares no effects.
const REENTRY: Effects = Effects::all().difference(Effects::SUSPENDS);

/// A declaration with a mistake stays, with `Opaque` for what can't be read, so that its uses are
/// not blamed too.
pub fn check(table: &Table, diagnostics: &mut Diagnostics) -> Declarations {
    within(
        table.pools.iter().map(|pool| &pool.name),
        MAX_KINDS,
        "pools",
        diagnostics,
    );
    within(
        table.layouts.iter().map(|layout| &layout.0),
        MAX_KINDS,
        "layouts",
        diagnostics,
    );
    within(
        table.constants.iter().map(|constant| &constant.0),
        MAX_NAMES,
        "constants",
        diagnostics,
    );
    within(
        table.host_functions.iter().map(|function| &function.name),
        MAX_NAMES,
        "host functions",
        diagnostics,
    );
    let value_types = value_types::check(&table.value_types, diagnostics);
    let mut checker = Checker {
        types: Types::new(&value_types),
        diagnostics,
    };
    let mut variants = Variants::default();
    let host_functions: Vec<_> = table
        .host_functions
        .iter()
        .take(MAX_NAMES)
        .filter_map(|f| checker.host_function(f))
        .collect();
    checker.require_host(table);
    let mut host = checker.parse(table.host.as_ref());
    Declarations {
        cache_epoch: None,
        constant_fields: Vec::new(),
        steady_fields: Vec::new(),
        host_lifetimes: host
            .as_mut()
            .map(host_type::name_lifetimes)
            .unwrap_or_default(),
        host,
        exception: table.exception.as_ref().map(|ty| checker.word_or_enum(ty)),
        variadic: table.variadic.as_ref().map(|ty| checker.word_or_enum(ty)),
        switches: checker.switches(table),
        error: checker.parse(table.error.as_ref()),
        env: table.env.as_ref().map(|env| checker.word_or_enum(env)),
        on_error: table
            .on_error
            .as_ref()
            .and_then(|name| checker.on_error(name, &host_functions)),
        constants: table
            .constants
            .iter()
            .take(MAX_NAMES)
            .filter_map(|(name, text)| checker.constant(name, text))
            .collect(),
        layouts: table
            .layouts
            .iter()
            .take(MAX_KINDS)
            .filter_map(|(name, fields)| checker.layout(name, fields))
            .collect(),
        pools: table
            .pools
            .iter()
            .take(MAX_KINDS)
            .filter_map(|pool| checker.pool(pool, &mut variants))
            .collect(),
        host_fields: checker.fields(&table.host_fields),
        host_functions,
        value_types,
    }
}

struct Checker<'a, 'd> {
    types: Types<'a>,
    diagnostics: &'a mut Diagnostics<'d>,
}

impl Checker<'_, '_> {
    fn parse<T: Parse>(&mut self, text: Option<&Text>) -> Option<T> {
        snippet::parse(text?, T::parse, self.diagnostics)
    }

    fn line(&self, text: &Text) -> usize {
        self.diagnostics.line(text.span().start)
    }

    fn operand(&mut self, text: &Text) -> Ty {
        self.parse(Some(text)).map_or(Ty::Opaque, |ty| {
            self.types.operand(text, &ty, self.diagnostics)
        })
    }

    fn word_or_enum(&mut self, text: &Text) -> Ty {
        let ty = self.operand(text);
        if ty.is_vector() {
            self.diagnostics
                .error(text.span(), "this can't be a vector")
                .help("use a pointer to one");
        }
        ty
    }

    fn pool_element(&mut self, text: &Text) -> Ty {
        let ty = self.word_or_enum(text);
        let moves = self.types.values.iter().any(|it| it.ty == ty && it.moves);
        if ty.owns() || moves {
            self.diagnostics
                .error(
                    text.span(),
                    format!("a pool can't hold a `{ty}`, since code keeps copies of its elements"),
                )
                .help("leave out `type`, and have the host look the index up");
        }
        ty
    }

    fn switches(&mut self, table: &Table) -> Switches {
        let keys = [
            (&table.catch_errors, "to_exception"),
            (&table.on_throw, "on_throw"),
            (&table.debuggable, "hook"),
        ];
        for (key, function) in keys
            .into_iter()
            .filter_map(|(key, function)| Some((key.as_ref()?, function)))
        {
            if function != "hook" && table.exception.is_none() {
                self.diagnostics
                    .error(key.span(), format!("`{key}` needs exceptions"))
                    .help("give their type, as in `exception = \"i32\"`");
            } else if let Some(other) = table
                .host_functions
                .iter()
                .find(|other| &*other.name == function)
            {
                self.diagnostics.error(
                    other.name.span(),
                    format!("`{key}` already gives the host a function named `{function}`"),
                );
            }
        }
        Switches {
            catch_errors: table.catch_errors.is_some(),
            on_throw: table.on_throw.is_some(),
            fibers: table.fibers.is_some(),
            debuggable: table.debuggable.is_some(),
        }
    }

    fn require_host(&mut self, table: &Table) {
        let mut members = table
            .host_functions
            .iter()
            .map(|function| &function.name)
            .chain(table.host_fields.iter().map(|f| &f.0))
            .chain(
                [&table.catch_errors, &table.on_throw, &table.debuggable]
                    .into_iter()
                    .flatten(),
            );
        if let (None, Some(member)) = (&table.host, members.next()) {
            let error = self.diagnostics.error(
                member.span(),
                format!("`{member}` belongs to a host, but the machine has none"),
            );
            error.help("name its type in `[machine]`, as in `host = \"Runtime\"`");
        }
    }

    fn constant(&mut self, name: &Text, text: &Text) -> Option<Constant> {
        let ident = identifier(name, self.diagnostics)?;
        let parser = |input: ParseStream| {
            let ty: Type = input.parse().map_err(|error| {
                snippet::syntax_error(
                    &error.span(),
                    "expected the constant's type",
                    "write it as in `\"u64 = 1 << 48\"`",
                )
            })?;
            let value = input
                .parse::<Option<Token![=]>>()?
                .map(|_| input.parse::<syn::Expr>())
                .transpose()?;
            Ok((ty, value))
        };
        let (ty, value) = match snippet::parse(text, parser, self.diagnostics) {
            Some((ty, value)) => (self.types.operand(text, &ty, self.diagnostics), value),
            None => (Ty::Opaque, None),
        };
        if ty.is_enum() {
            self.diagnostics
                .error(text.span(), "a constant can't be an enum")
                .help("write the variant in the row, or make it in a helper");
        }
        let is_own_name = |value: &syn::Expr| matches!(value, syn::Expr::Path(path) if path.path.is_ident(&ident));
        let value = value
            .filter(|value| !is_own_name(value))
            .unwrap_or_else(|| syn::parse_quote!(super::super::#ident));
        Some(Constant {
            line: self.line(name),
            name: ident,
            ty,
            value,
        })
    }

    fn layout(&mut self, name: &Text, fields: &[(Text, Text)]) -> Option<Layout> {
        Some(Layout {
            name: type_name(name, self.diagnostics)?,
            fields: self.fields(fields),
            is_cache: false,
        })
    }

    fn fields(&mut self, fields: &[(Text, Text)]) -> Vec<Field> {
        within(
            fields.iter().map(|field| &field.0),
            MAX_NAMES,
            "fields in one type",
            self.diagnostics,
        );
        let field = |(name, ty): &(Text, Text)| {
            let ty = self
                .parse(Some(ty))
                .map_or(Ty::Opaque, |ty| self.types.read(&ty));
            Some(Field {
                name: identifier(name, self.diagnostics)?,
                line: self.line(name),
                ty,
                region: Region::Any,
            })
        };
        fields.iter().take(MAX_NAMES).filter_map(field).collect()
    }

    fn pool(&mut self, pool: &table::Pool, variants: &mut Variants) -> Option<Pool> {
        identifier(&pool.name, self.diagnostics)?;
        if super::shape::IMMEDIATE_KINDS.contains(&&*pool.name) {
            self.diagnostics.error(
                pool.name.span(),
                format!("`{}` is already a kind of immediate", pool.name),
            );
        }
        Some(Pool {
            variant: variants.add(&pool.name, "pool", self.diagnostics)?,
            name: pool.name.to_string(),
            line: self.line(&pool.name),
            doc: pool.doc.clone(),
            element: pool.element.as_ref().map(|ty| self.pool_element(ty)),
        })
    }

    fn host_function(&mut self, declared: &table::HostFunction) -> Option<HostFunction> {
        let mut function = HostFunction {
            name: identifier(&declared.name, self.diagnostics)?,
            doc: declared.doc.clone(),
            params: Vec::new(),
            result: Ty::Opaque,
            fallible: false,
            changes: None,
            is_rare: false,
            run: None,
            effects: declared
                .effects
                .as_ref()
                .map_or(REENTRY, |names| self.effects(names)),
        };
        let Some(text) = &declared.signature else {
            return Some(function);
        };
        let Some((params, result)) = snippet::parse(text, signature, self.diagnostics) else {
            return Some(function);
        };
        let mut words = 0;
        for (name, ty) in params {
            let read = match self.types.read(&ty) {
                Ty::Slice { mutable, of } if of.is_operand() && !of.is_vector() => {
                    Ty::Slice { mutable, of }
                }
                _ => self.types.operand(text, &ty, self.diagnostics),
            };
            let is_window = |ty: &Ty| matches!(ty, Ty::Slice { .. });
            if read.contains(Ty::is_enum)
                && is_window(&read)
                && function.params.iter().any(|(_, ty)| is_window(ty))
            {
                self.diagnostics.error(
                    snippet::place(text, &name),
                    "a window of enums can be passed only once",
                );
            }
            words += if is_window(&read) || read.is_pair() {
                2
            } else {
                1
            };
            if words > MAX_HOST_WORDS {
                let message = format!("a host function takes at most {MAX_HOST_WORDS} words");
                self.diagnostics
                    .error(snippet::place(text, &name), message)
                    .help(if self.types.values.iter().any(|it| it.ty.is_enum()) {
                        "a window or an enum counts as two"
                    } else {
                        "a window counts as two"
                    });
                return Some(function);
            }
            if name == "cx" || function.params.iter().any(|(other, _)| *other == name) {
                let message = format!("the function already has a parameter named `{name}`");
                self.diagnostics.error(snippet::place(text, &name), message);
            }
            function.params.push((name, read));
        }
        let result = match generic(&result) {
            Some((name, Some(value))) if name == "Result" => {
                function.fallible = true;
                value
            }
            _ => &result,
        };
        function.result = match self.types.read(result) {
            ty if ty == Ty::UNIT || (ty == Ty::Never && function.fallible) => ty,
            _ => self.types.operand(text, result, self.diagnostics),
        };
        Some(function)
    }

    fn effects(&mut self, names: &[Text]) -> Effects {
        let effect = |name: &Text| {
            let known = EFFECTS.iter().find(|(known, _)| *known == &**name);
            if known.is_none() {
                self.diagnostics
                    .unknown(name, "effect", EFFECTS.map(|(known, _)| known));
            }
            Some(known?.1)
        };
        let effects: Effects = names.iter().filter_map(effect).collect();
        if effects.intersects(Effects::REENTERS | Effects::SUSPENDS) {
            effects | REENTRY
        } else {
            effects
        }
    }

    fn on_error(&mut self, name: &Text, functions: &[HostFunction]) -> Option<usize> {
        let names: Vec<_> = functions
            .iter()
            .map(|function| function.name.to_string())
            .collect();
        let is_named =
            |known: &String| known.trim_start_matches("r#") == name.trim_start_matches("r#");
        let Some(index) = names.iter().position(is_named) else {
            self.diagnostics
                .unknown(name, "host function", names.iter().map(String::as_str));
            return None;
        };
        let HostFunction {
            params,
            result,
            fallible,
            ..
        } = &functions[index];
        if *result != Ty::Opaque && (!params.is_empty() || *result != Ty::UNIT || *fallible) {
            self.diagnostics.error(
                name.span(),
                "the function in `on-error` must have the signature `()`",
            );
        }
        Some(index)
    }
}

/// `(name: Type, ...) -> Type`
fn signature(input: ParseStream) -> syn::Result<(Vec<(Ident, Type)>, Type)> {
    if !input.peek(syn::token::Paren) {
        let help = "it has no `fn` and no name, as in `(n: i32) -> i32`";
        return Err(snippet::syntax_error(
            &input.span(),
            "a signature starts with `(`",
            help,
        ));
    }
    let list;
    syn::parenthesized!(list in input);
    let parameter = |input: ParseStream| {
        let start = input.span();
        match parse_label(input)?.filter(|name| name != "_") {
            Some(name) => Ok((name, input.parse()?)),
            None => Err(snippet::syntax_error(
                &start,
                "expected a parameter's name and type",
                "write it as in `n: i32`; there is no `self`, since the function gets a `HostContext`",
            )),
        }
    };
    let params = list
        .parse_terminated(parameter, Token![,])?
        .into_iter()
        .collect();
    match input.parse()? {
        syn::ReturnType::Type(_, result) => Ok((params, *result)),
        syn::ReturnType::Default => Ok((params, syn::parse_quote!(()))),
    }
}

/// Reports the first of `names` that is beyond `most`, and tells whether there is none.
fn within<'a>(
    mut names: impl Iterator<Item = &'a Text>,
    most: usize,
    what: &str,
    diagnostics: &mut Diagnostics,
) -> bool {
    names
        .nth(most)
        .map(|name| diagnostics.error(name.span(), format!("a table has at most {most} {what}")))
        .is_none()
}
