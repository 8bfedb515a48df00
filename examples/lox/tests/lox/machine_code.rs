//! The calls on the fast paths of the JIT's code.

use std::collections::HashSet;

use vm_core::{Config, Engine};

use crate::support::Harness;

struct Instruction<'a> {
    offset: &'a str,
    mnemonic: &'a str,
    operands: &'a str,
}

/// The machine code of the function `f` in a listing. Bytecode is indented less.
fn machine_code(listing: &str) -> Vec<Instruction<'_>> {
    let function = listing
        .split(".function ")
        .find(|text| text.starts_with("f "))
        .unwrap();
    let lines = function.lines().filter(|line| line.starts_with("        "));
    let instructions = lines.filter_map(|line| {
        let (offset, text) = line.trim().split_once("  ")?;
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
        Some(Instruction {
            offset,
            mnemonic,
            operands,
        })
    });
    instructions.collect()
}

/// The most calls on a way from the entry to a return that never calls the host, if there is one.
fn calls_without_the_host(code: &[Instruction<'_>]) -> Option<usize> {
    let (mut pending, mut seen, mut returns) = (vec![(0, 0)], HashSet::new(), Vec::new());
    while let Some((index, calls)) = pending.pop() {
        if !seen.insert((index, calls)) {
            continue;
        }
        let Instruction {
            mnemonic, operands, ..
        } = code[index];
        let label = operands
            .rsplit(' ')
            .next()
            .and_then(|last| last.strip_prefix('.'));
        let target = label.and_then(|label| code.iter().position(|other| other.offset == label));
        pending.extend(target.map(|target| (target, calls)));
        match mnemonic {
            "ret" => returns.push(calls),
            "jmp" | "b" => {}
            _ if ["<host>", "<trap>", "<slow call>"]
                .iter()
                .any(|name| operands.contains(name)) => {}
            "call" | "bl" | "blr" => pending.push((index + 1, calls + 1)),
            _ => pending.push((index + 1, calls)),
        }
    }
    returns.into_iter().max()
}

#[test]
fn fast_paths_make_no_call_but_the_guests_own() {
    let bodies = [
        ("return -(a + b) * (a - b) / 2;", Some(0)),
        ("return a < b == (a >= 1);", Some(0)),
        ("return a.x;", Some(0)),
        ("a.x = b;", Some(0)),
        ("global = global + 1;", Some(0)),
        ("fun inner() { a = b; } return a;", Some(0)),
        ("return a.method(b);", Some(1)),
        ("return a(b);", Some(1)),
        ("print a;", None),
    ];
    // Where there is no JIT, asking for machine code is an error.
    let has_jit = Engine::Jit.is_available();
    let config = Config::new().engine(if has_jit { Engine::Jit } else { Engine::Direct });
    for (body, expected) in bodies {
        let mut session = Harness::new(&config, false).session;
        let script = session
            .compile(&format!("var global = 0; fun f(a, b) {{ {body} }}"))
            .unwrap();
        let listing = session.disassemble_native(&script);
        assert_eq!(listing.is_ok(), has_jit);
        if let Ok(listing) = listing {
            assert_eq!(
                calls_without_the_host(&machine_code(&listing)),
                expected,
                "{body}\n{listing}"
            );
        }
    }
}
