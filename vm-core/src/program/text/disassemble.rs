//! From a unit to assembly text that reads back as the same code.

use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Write};

use hashbrown::HashMap;

use super::is_name;
use crate::ids::FunctionIndex;
use crate::program::{Code, Edge, Handler, Instruction, TypeList, Unit, UnitData};
use crate::spec::{ImmediateKind, Number, Type};
use crate::{Error, Machine};

impl<M: Machine> Unit<M> {
    /// The unit as text that [`assemble`](Self::assemble) reads back. Instructions that can't be
    /// reached are left out.
    ///
    /// ```
    /// # vm_macros::machine!("tests/tiny.toml");
    /// # fn main() -> Result<(), vm_core::Error> {
    /// let text = vm_core::Unit::<Tiny>::assemble("push 0x10 \n halt")?.disassemble()?;
    /// assert!(text.starts_with(".function main () -> (i32)\n    push 16 "));
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// Whatever a function that is defined lazily fails with.
    pub fn disassemble(&self) -> Result<String, Error> {
        disassemble(&self.data)
    }
}

fn disassemble(unit: &UnitData) -> Result<String, Error> {
    let mut uses = HashMap::<&str, u32>::new();
    for declaration in &unit.functions {
        *uses.entry(&declaration.name).or_default() += 1;
    }
    let mut text = String::new();
    if let Some(bytes) = unit.memory {
        _ = writeln!(text, ".memory {bytes}");
    }
    for (pool, len) in unit
        .spec
        .pools
        .iter()
        .zip(&unit.pool_lens)
        .filter(|pool| *pool.1 != 0)
    {
        _ = writeln!(text, ".pool {} {len}", pool.name);
    }
    for (index, declaration) in (0..).map(FunctionIndex).zip(&unit.functions) {
        let gap = if text.is_empty() || declaration.is_import {
            ""
        } else {
            "\n"
        };
        _ = writeln!(text, "{gap}{}", FunctionHeader(unit, index));
        if !declaration.is_import {
            _ = write_body(&mut text, unit, unit.code(index)?, index, &|name| {
                uses[name] > 1
            });
        }
    }
    Ok(text)
}

fn write_body(
    text: &mut String,
    unit: &UnitData,
    code: &Code,
    function: FunctionIndex,
    ambiguous: &dyn Fn(&str) -> bool,
) -> fmt::Result {
    let others = &code.named_locals(unit.spec)[unit.slot_signature_of(function).params.len()..];
    let others: Vec<_> = others
        .iter()
        .copied()
        .filter(|ty| !unit.spec.is_payload(*ty))
        .collect();
    for locals in others.chunks(16) {
        writeln!(text, ".local {}", TypeList(unit.spec, locals))?;
    }
    let mut labels: BTreeSet<_> = code
        .edges
        .iter()
        .map(|edge| LabelText::of(code, edge))
        .collect();
    for range in &code.handlers {
        let Handler {
            target, is_cleanup, ..
        } = range.handler;
        let height = code.stacks.values(code.instructions[target as usize].stack) - 1;
        let named = [range.instructions.start, range.instructions.end, target]
            .map(|target| LabelText { target, keep: None });
        let ([start, end, target], directive) =
            (&named, if is_cleanup { ".cleanup" } else { ".catch" });
        writeln!(text, "{directive} {start}, {end}, {target}, {height}")?;
        labels.extend(named);
    }
    let mut labels = labels.into_iter().peekable();
    for (position, instruction) in (0..).zip(&code.instructions) {
        while let Some(label) = labels.next_if(|label| label.target == position) {
            match label.keep {
                None => writeln!(text, "{label}:")?,
                Some(keep) => {
                    let height = code.stacks.values(instruction.stack) - keep;
                    writeln!(text, "{label}(height {height}, keep {keep}):")?;
                }
            }
        }
        let line = InstructionText {
            unit,
            code,
            instruction,
            ambiguous,
        }
        .to_string();
        writeln!(text, "    {line:<35} @{}", instruction.source_offset)?;
    }
    labels.try_for_each(|end| writeln!(text, "{end}:"))
}

/// A function's `.function` or `.import` line.
pub struct FunctionHeader<'a>(pub &'a UnitData, pub FunctionIndex);

impl Display for FunctionHeader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(unit, function) = *self;
        let declaration = unit.declaration(function);
        let directive = if declaration.is_import {
            ".import"
        } else {
            ".function"
        };
        let signature = unit.signature_of(function).display(unit.spec);
        write!(f, "{directive} {} {signature}", NameText(&declaration.name))
    }
}

/// A mnemonic and its immediates.
pub struct InstructionText<'a> {
    pub unit: &'a UnitData,
    pub code: &'a Code,
    pub instruction: &'a Instruction,
    /// Whether a function with this name must be given by its number.
    pub ambiguous: &'a dyn Fn(&str) -> bool,
}

impl Display for InstructionText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            unit,
            code,
            instruction,
            ambiguous,
        } = *self;
        let op = &unit.spec.ops[instruction.opcode as usize];
        f.write_str(op.name)?;
        let mut separator = " ";
        for (position, immediate) in op.immediates.iter().enumerate() {
            let word = code.immediate(instruction, position);
            match immediate.kind {
                ImmediateKind::Cell { .. } => continue,
                ImmediateKind::Number(number) => {
                    write!(f, "{separator}{}", NumberText(number, word))?
                }
                ImmediateKind::Local(_) => write!(f, "{separator}{}", code.local_at(word))?,
                ImmediateKind::Pool(_) => write!(f, "{separator}{word}")?,
                ImmediateKind::Label | ImmediateKind::Handler => {
                    write!(
                        f,
                        "{separator}{}",
                        LabelText::of(code, &code.edges[word as usize])
                    )?;
                }
                ImmediateKind::LabelTable => {
                    write!(f, "{separator}[")?;
                    for (entry, edge) in code.table_edges(word).iter().enumerate() {
                        write!(
                            f,
                            "{}{}",
                            if entry == 0 { "" } else { ", " },
                            LabelText::of(code, edge)
                        )?;
                    }
                    f.write_char(']')?;
                }
                ImmediateKind::Signature => {
                    let signature = &unit.signatures()[word as usize];
                    write!(f, "{separator}{}", signature.display(unit.spec))?;
                }
                ImmediateKind::Function => match &*unit.functions[word as usize].name {
                    name if ambiguous(name) => write!(f, "{separator}{word}")?,
                    name => write!(f, "{separator}{}", NameText(name))?,
                },
            }
            separator = ", ";
        }
        Ok(())
    }
}

/// Jumps that drop values need a label of their own for each number that they keep.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LabelText {
    target: u32,
    keep: Option<u32>,
}

impl LabelText {
    fn of(code: &Code, edge: &Edge) -> Self {
        Self {
            target: edge.target,
            keep: (edge.drop != 0).then(|| code.kept_values(edge)),
        }
    }
}

impl Display for LabelText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "L{}", self.target)?;
        self.keep.map_or(Ok(()), |keep| write!(f, "_{keep}"))
    }
}

struct NameText<'a>(&'a str);

impl Display for NameText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if is_name(self.0) {
            f.write_str(self.0)
        } else {
            write!(f, "\"{}\"", self.0.escape_debug())
        }
    }
}

/// A number, given its `Word` bits.
pub struct NumberText(pub Number, pub u64);

impl Display for NumberText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(number, bits) = *self;
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match number {
            Number::F32 if !single.is_nan() => write!(f, "{single:?}"),
            Number::F64 if !double.is_nan() => write!(f, "{double:?}"),
            Number::F32 | Number::F64 => write!(f, "nan:{bits:#x}"),
            Number::I8 | Number::I16 | Number::I32 => write!(f, "{}", bits as i32),
            Number::I64 => write!(f, "{}", bits as i64),
            Number::U8 | Number::U16 | Number::U32 | Number::U64 => write!(f, "{bits}"),
        }
    }
}

/// The value in a slot. Those of a table's own types show as bits.
pub struct ValueText(pub Type, pub u64);

impl Display for ValueText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.number() {
            Some(number) => NumberText(number, self.1).fmt(f),
            None => write!(f, "{:#x}", self.1),
        }
    }
}
