//! Imports point one way. `docs/architecture.md` has the layers.

mod graph;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use graph::{Crate, Module};

type Uses = BTreeSet<(Module, Module)>;

fn uses(root: &str) -> Uses {
    let uses = Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(root)).uses();
    assert!(!uses.is_empty(), "{root}");
    uses
}

/// Each use between two children of one folder, where a child includes all that is below it.
fn between_siblings(uses: &Uses) -> BTreeSet<(String, String)> {
    let apart = uses.iter().filter_map(|(from, to)| {
        let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        Some((from.get(..=shared)?.join("/"), to.get(..=shared)?.join("/")))
    });
    apart.collect()
}

/// The uses that lie on a circle, or between two.
fn circles(uses: &Uses) -> BTreeSet<(String, String)> {
    let mut left = between_siblings(uses);
    loop {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = left.iter().cloned().unzip();
        let before = left.len();
        left.retain(|(from, to)| used.contains(from) && users.contains(to));
        if left.len() == before {
            return left;
        }
    }
}

/// Each of `layers`, lowest first, names children of `folder` that use only lower ones.
#[track_caller]
fn assert_layered(root: &str, folder: &str, layers: &[&str]) {
    let heights = (0..).zip(layers);
    let heights: BTreeMap<_, _> = heights
        .flat_map(|(height, names)| {
            names
                .split(' ')
                .map(move |name| (format!("{folder}{name}"), height))
        })
        .collect();
    let is_child = |name: &str| {
        name.strip_prefix(folder)
            .is_some_and(|rest| !rest.contains('/'))
    };
    let height = |name: &String| {
        heights
            .get(name)
            .unwrap_or_else(|| panic!("`{name}` has no layer"))
    };
    let mut upward = between_siblings(&uses(root));
    upward.retain(|(from, to)| is_child(from) && height(from) <= height(to));
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn no_crate_has_a_circle() {
    for root in [
        "src/lib.rs",
        "vm-core/src/lib.rs",
        "vm-core/codegen/src/lib.rs",
        "vm-macros/src/lib.rs",
    ] {
        let circles = circles(&uses(root));
        assert!(circles.is_empty(), "{root}: {circles:#?}");
    }
}

#[test]
fn the_runtime_lies_below_the_engines() {
    let layers = [
        "spec os float",
        "word machine",
        "value",
        "ids requirements vector",
        "error",
        "program",
        "runtime",
        "engines",
        "semantics profile explain debug",
        "testing",
    ];
    assert_layered("vm-core/src/lib.rs", "", &layers);
}

#[test]
fn no_engine_uses_another() {
    let layers = [
        "body convention",
        "stub",
        "interpreter native",
        "stack direct template jit",
        "tiers",
    ];
    assert_layered("vm-core/src/lib.rs", "engines/", &layers);
}

#[test]
fn the_macro_s_stages_use_only_earlier_ones() {
    let stages = ["table", "check", "lower", "emit"];
    let position = |name: &String| stages.iter().position(|stage| stage == name);
    let mut backward = between_siblings(&uses("vm-macros/src/lib.rs"));
    backward.retain(|(from, to)| position(from).is_some() && position(from) < position(to));
    assert!(backward.is_empty(), "{backward:#?}");
}

#[test]
fn a_circle_is_found_through_re_exports_and_macros() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("low")).unwrap();
    for (path, text) in [
        (
            "lib.rs",
            "mod aside; mod high; mod low; pub use high::{Other, Top};",
        ),
        ("aside.rs", "use crate::low::Bottom;"),
        (
            "high.rs",
            "use super::low::{self, Bottom}; pub struct Top; pub struct Other;",
        ),
        ("low/mod.rs", "mod inner; pub use inner::*;"),
        (
            "low/inner.rs",
            "pub struct Bottom; fn f() { drop!(crate::Top) }",
        ),
    ] {
        fs::write(folder.path().join(path), text).unwrap();
    }
    let circles = circles(&Crate::read(&folder.path().join("lib.rs")).uses());
    let expected =
        [("high", "low"), ("low", "high")].map(|(from, to)| (from.to_owned(), to.to_owned()));
    assert_eq!(circles, expected.into());
}
