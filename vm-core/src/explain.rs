//! What became of a row of a table, for its author.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Write;

use crate::runtime::Generated;
use crate::spec::{ImmediateKind, MachineSpec, OpSpec, Operand, Role, TypeRef};
use crate::{Error, ErrorKind, Machine};

/// Describes an opcode: its stack effect, tos states and derived properties; its Rust, as written and as expanded; the
/// paths that leave machine code for the host; and its machine code on this CPU, or the reason that it is a stub.
///
/// ```
/// # vm_macros::machine!("tests/tiny.toml");
/// # fn main() -> Result<(), vm_core::Error> {
/// assert!(vm_core::explain::<Tiny>("add")?.contains("i32, i32 -- i32"));
/// # Ok(())
/// # }
/// ```
///
/// # Errors
///
/// [`ErrorKind::Usage`] if the machine has no such opcode.
pub fn explain<M: Machine>(mnemonic: &str) -> Result<String, Error> {
    let opcode = M::SPEC.ops[..M::SPEC.rows]
        .iter()
        .position(|op| op.name == mnemonic);
    let opcode =
        opcode.ok_or_else(|| Error::new(ErrorKind::Usage, M::SPEC.no_such_opcode(mnemonic)))?;
    Ok(describe(Generated::of::<M>(), opcode))
}

/// Gives a command the option `--explain OPCODE`. If those are its arguments, this prints what [`explain`] says, and exits.
///
/// ```
/// # vm_macros::machine!("tests/tiny.toml");
/// fn main() {
///     vm_core::explain_if_asked::<Tiny>();
/// }
/// ```
#[cfg(feature = "std")]
pub fn explain_if_asked<M: Machine>() {
    use std::io::{Write, stderr, stdout};

    let mut words = std::env::args_os().skip(1);
    if words.next().is_none_or(|option| option != "--explain") {
        return;
    }
    let explained = match (words.next(), words.next()) {
        (Some(mnemonic), None) => explain::<M>(&mnemonic.to_string_lossy()),
        _ => Err(Error::new(ErrorKind::Usage, "`--explain` takes one opcode")),
    };
    std::process::exit(match explained {
        Ok(text) => stdout().write_all(text.as_bytes()).is_err().into(),
        Err(error) => writeln!(stderr(), "error: {error}").map_or(1, |()| 2),
    })
}

fn describe(generated: &'static Generated, opcode: usize) -> String {
    let spec = generated.spec;
    let op = &spec.ops[opcode];
    let opcodes =
        |opcodes: &[u16]| list(opcodes.iter().map(|&other| spec.ops[other as usize].name));
    let operands = |operands: &[Operand]| list(operands.iter().map(|&one| operand(spec, op, one)));
    let immediates = op
        .immediates
        .iter()
        .map(|one| format!("{}: {}", one.name, kind(spec, one.kind)));
    let properties = op
        .properties
        .iter_names()
        .map(|(name, _)| name.replace('_', " "));
    let facts = [
        ("opcode", opcode.to_string()),
        ("immediates", list(immediates)),
        (
            "stack",
            format!(
                "{} -- {}",
                operands(op.input_values()),
                operands(op.output_values())
            )
            .trim()
            .into(),
        ),
        (
            "tos",
            format!("{:?} -> {:?}", op.tos_in, op.tos_out).to_lowercase(),
        ),
        ("properties", list(properties).to_lowercase()),
        ("folds as", role(op.role).into()),
        ("predicts", opcodes(op.predict)),
        ("quickens to", opcodes(op.quickens_to)),
        (
            "for enums",
            list(op.instances.iter().map(|&instance| {
                let instance = &spec.ops[usize::from(instance)];
                format!(
                    "({} -- {})",
                    operands(instance.input_values()),
                    operands(instance.output_values())
                )
            })),
        ),
        (
            "stub",
            op.stub
                .map(|why| format!("native engines call Rust, because of: {why}"))
                .unwrap_or_default(),
        ),
    ];

    let mut text = format!("{}\n", op.name);
    indent(&mut text, op.doc);
    text.push('\n');
    for (name, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
        _ = writeln!(text, "{name:<12} {fact}");
    }
    let parts = generated.explanations.split('\0').skip(3 * opcode);
    for (title, part) in ["Rust", "Leaving machine code", "Expanded"]
        .into_iter()
        .zip(parts)
    {
        _ = writeln!(text, "\n{title}");
        indent(&mut text, if part.is_empty() { "never" } else { part });
    }
    #[cfg(native)]
    if let Some(assembly) = crate::engines::explain(generated, opcode as u16) {
        _ = writeln!(text, "\n{}", std::env::consts::ARCH);
        indent(&mut text, &assembly);
    }
    text
}

fn indent(text: &mut String, lines: &str) {
    for line in lines.trim_end().lines() {
        _ = writeln!(text, "    {line}");
    }
}

fn list(items: impl Iterator<Item: ToString>) -> String {
    items
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

fn type_ref(spec: &MachineSpec, ty: TypeRef) -> String {
    match ty {
        TypeRef::Is(ty) => spec.type_name(ty).into(),
        TypeRef::Variable(0) => "T".into(),
        TypeRef::Variable(variable) => format!("T{}", variable + 1),
    }
}

fn operand(spec: &MachineSpec, op: &OpSpec, operand: Operand) -> String {
    let name = |position: u8| op.immediates[position as usize].name;
    match operand {
        Operand::One(ty) => type_ref(spec, ty),
        Operand::Repeat {
            ty,
            count,
            extra: 0,
        } => format!("[{}; {}]", spec.type_name(ty), name(count)),
        Operand::Repeat { ty, count, extra } => {
            format!("[{}; {} + {extra}]", spec.type_name(ty), name(count))
        }
        Operand::Params(position) => format!("params({})", name(position)),
        Operand::Results(position) => format!("results({})", name(position)),
        Operand::OwnResults => "results".into(),
    }
}

fn kind(spec: &MachineSpec, kind: ImmediateKind) -> String {
    match kind {
        ImmediateKind::Number(number) => number.name().into(),
        ImmediateKind::Local(ty) => format!("local<{}>", type_ref(spec, ty)),
        ImmediateKind::Label => "label".into(),
        ImmediateKind::LabelTable => "labels".into(),
        ImmediateKind::Handler => "handler".into(),
        ImmediateKind::Function => "function".into(),
        ImmediateKind::Signature => "signature".into(),
        ImmediateKind::Pool(pool) => spec.pools[pool as usize].name.into(),
        ImmediateKind::Cell { words } => format!("a cell of {} bytes", u32::from(words) * 8),
    }
}

fn role(role: Role) -> &'static str {
    match role {
        Role::Computes => "",
        Role::PushesLocal => "an operand: the local",
        Role::PushesConstant => "an operand: a constant",
        Role::PopsToLocal | Role::CopiesToLocal => "a destination: the local",
        Role::Shuffles(_) => "a renaming of operands",
        Role::Jumps => "a plain jump",
    }
}

impl MachineSpec {
    /// Says that `mnemonic` is unknown, and which opcode may have been meant.
    pub(crate) fn no_such_opcode(&self, mnemonic: &str) -> String {
        let mnemonic: String = mnemonic.escape_debug().take(64).collect();
        let distances = self
            .ops
            .iter()
            .map(|op| (edit_distance(op.name, &mnemonic), op.name));
        let nearest = distances
            .min()
            .filter(|&(distance, _)| distance <= mnemonic.len().div_ceil(3));
        let hint = nearest
            .map(|(_, name)| format!("; did you mean `{name}`?"))
            .unwrap_or_default();
        format!("{} has no opcode `{mnemonic}`{hint}", self.name)
    }
}

fn edit_distance(from: &str, to: &str) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (done, a) in from.bytes().enumerate() {
        let mut diagonal = core::mem::replace(&mut row[0], done + 1);
        for (column, b) in to.bytes().enumerate() {
            let best = (diagonal + usize::from(a != b)).min(row[column].min(row[column + 1]) + 1);
            diagonal = core::mem::replace(&mut row[column + 1], best);
        }
    }
    row[to.len()]
}
