//! Tests of the whole pipeline on small tables. `tests/ui` pins the messages' full texts.

mod derived;
mod input;
mod limits;
mod output;
mod schema;
mod warnings;

use std::path::Path;

use crate::model::{Model, Op};
use crate::pipeline::{self, Input};

const DECLARATIONS: &str = r#"
[machine]
name = "Test"
host = "World"
env = "Cell"

[type.Cell]
default = "Cell::EMPTY"
traced = true

[const]
YES = "Cell"
NO = "Cell"

[host.fn]
quiet = { signature = "(x: i32) -> i32", effects = [] }
busy = { signature = "(x: Cell) -> Result<Cell>" }

[helpers]
code = '''
fn boxed(test: bool) -> Cell { if test { YES } else { NO } }
unsafe fn peek(address: u64) -> i32 { *(address as *const i32) }
fn outside(x: i32) -> i32 { elsewhere(x) }
'''
"#;

fn input(text: &str) -> Input<'_> {
    Input {
        file: "test.toml",
        directory: Path::new(""),
        text,
        overrides: "",
        wants_listing: true,
        shadows: None,
    }
}

/// A table whose one opcode is this.
fn table(imm: &str, stack: &str, semantics: &str) -> String {
    format!(
        "{DECLARATIONS}\n[op.it]\nimm = '{imm}'\nstack = '{stack}'\nsemantics = '''\n{semantics}'''\n"
    )
}

fn with_model<T: Send>(input: Input, read: impl FnOnce(&Model) -> T + Send) -> T {
    pipeline::isolated(|| {
        read(&pipeline::analyse(input).unwrap_or_else(|errors| panic!("{}", errors.join("\n"))))
    })
}

fn with_op<T: Send>(
    imm: &str,
    stack: &str,
    semantics: &str,
    read: impl FnOnce(&Op) -> T + Send,
) -> T {
    with_model(input(&table(imm, stack, semantics)), |model| {
        read(&model.ops[0])
    })
}

/// The first line of each of a table's errors.
fn errors(text: &str) -> Vec<String> {
    let errors = pipeline::expand(input(text)).err().unwrap_or_default();
    errors
        .iter()
        .map(|error| error.lines().next().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn refused(text: &str, message: &str) {
    let errors = errors(text);
    assert!(
        matches!(&errors[..], [only] if only.contains(message)),
        "{errors:#?}"
    );
}
