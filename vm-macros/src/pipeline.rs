//! From a table's text to Rust's: read, check, lower, emit.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::thread;

use quote::quote;

use crate::diagnostic::Diagnostics;
use crate::emit::{self, Audience, Profile, Shadowing};
use crate::model::Model;
use crate::shadow::{Copy, Shadows};
use crate::{check, lower, pretty, table};

/// Parsers and visitors recurse, to a depth that the limits of `snippet` bound.
const STACK_BYTES: usize = 256 << 20;

/// A table, and what surrounds it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// The table's name in messages.
    pub file: &'a str,
    /// Where the files that it names are.
    pub directory: &'a Path,
    pub text: &'a str,
    /// Engine options, as `key=value,...`.
    pub overrides: &'a str,
    /// Whether to write [`Expansion::listing`].
    pub wants_listing: bool,
    pub shadows: Option<&'a Shadows>,
}

pub struct Expansion {
    /// The items that the macro call stands for.
    pub code: String,
    /// The same items, laid out for a person.
    pub listing: Option<String>,
    /// The files that the code includes.
    pub shadows: Vec<(PathBuf, String)>,
}

/// A table with mistakes gives a message for each.
pub fn expand(input: Input) -> Result<Expansion, Vec<String>> {
    isolated(|| {
        let model = analyse(input)?;
        let profile = Profile::read(&model);
        let shadowing = input.shadows.and_then(|shadows| {
            let (copy, files) = (Copy::of(&model.sources)?, RefCell::default());
            Some(Shadowing {
                shadows,
                copy,
                files,
            })
        });
        let machine = |audience| emit::machine(&model, &profile, audience);
        let (items, build_items) = (
            machine(Audience::Rustc(shadowing.as_ref())),
            emit::build_items(&model, &profile),
        );
        Ok(Expansion {
            code: quote!(#items #build_items).to_string(),
            listing: input
                .wants_listing
                .then(|| pretty::items(machine(Audience::Person))),
            shadows: shadowing.map(|it| it.files.take()).unwrap_or_default(),
        })
    })
}

/// Runs `work` with a stack of its own, and with tokens that know their places in a string,
/// which the compiler's do not.
pub fn isolated<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    proc_macro2::fallback::force();
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        worker
            .expect("the system starts a thread")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn analyse(input: Input) -> Result<Model, Vec<String>> {
    if input.text.len() > table::MAX_BYTES {
        return Err(vec![format!(
            "{}:1:1: a table is at most 1 MiB long",
            input.file
        )]);
    }
    let text = input
        .text
        .strip_prefix('\u{feff}')
        .unwrap_or(input.text)
        .replace("\r\n", "\n");
    let mut diagnostics = Diagnostics::new(input.file, &text);
    table::read(&text, input.overrides, &mut diagnostics)
        .and_then(|table| {
            let checked = check::check(&table, input.directory, &mut diagnostics);
            lower::lower(checked, input.file, &mut diagnostics)
        })
        .ok_or_else(|| diagnostics.errors())
}
