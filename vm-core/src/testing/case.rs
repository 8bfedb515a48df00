//! A test program in a form that is easy to change, and its assembly text.

use std::fmt::{self, Display, Write};

use super::catalogue::Catalogue;
use super::sample::Sample;
use crate::program::TypeList;
use crate::spec::{MachineSpec, Type};
use crate::{Memory, Signature};

/// A unit, and the calls to make on it in turn.
#[derive(Clone, Default)]
pub struct Case {
    pub functions: Vec<Function>,
    pub calls: Vec<Call>,
    /// The vectors that it gives have floats of this type, whose NaNs may differ.
    pub float_lanes: Option<crate::spec::Number>,
}

#[derive(Clone)]
pub struct Call {
    /// The function's `number`.
    pub function: usize,
    pub arguments: Vec<Sample>,
    /// The host spawns a fiber for it, which it resumes, and may unwind or drop halfway.
    pub in_fiber: bool,
    /// Of the host's choices.
    pub seed: u64,
}

impl Call {
    pub fn new(function: usize, arguments: Vec<Sample>) -> Self {
        Self {
            function,
            arguments,
            in_fiber: false,
            seed: 0,
        }
    }
}

/// A function, whose name is `f` and its number.
#[derive(Clone)]
pub struct Function {
    pub number: usize,
    pub signature: Signature,
    /// The parameters first.
    pub locals: Vec<Type>,
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub struct Line {
    /// The operand stack that falls into it.
    pub stack: Vec<Type>,
    pub kind: LineKind,
}

#[derive(Clone)]
pub enum LineKind {
    /// With the height and the count that it keeps, if it drops values.
    Label(usize, Option<(usize, usize)>),
    Instruction(Instruction),
    Handler {
        /// Its start, end and target.
        labels: [usize; 3],
        height: usize,
        is_cleanup: bool,
    },
}

#[derive(Clone)]
pub struct Instruction {
    pub opcode: u16,
    pub immediates: Vec<Immediate>,
    pub inputs: Vec<Type>,
    pub outputs: Vec<Type>,
    /// The inputs that stay on the stack when it jumps.
    pub kept: usize,
}

#[derive(Clone)]
pub enum Immediate {
    Text(String),
    Label(usize),
    Table(Vec<usize>),
    Handler(usize),
}

impl Instruction {
    /// Those that it jumps to.
    pub fn labels(&mut self) -> impl Iterator<Item = &mut usize> {
        self.immediates
            .iter_mut()
            .flat_map(|immediate| match immediate {
                Immediate::Text(_) | Immediate::Handler(_) => &mut [],
                Immediate::Label(label) => std::slice::from_mut(label),
                Immediate::Table(labels) => labels.as_mut_slice(),
            })
    }

    /// The stack that its labels get, if `stack` has its inputs.
    pub fn stack_on_jump<'a>(&self, stack: &'a [Type]) -> &'a [Type] {
        &stack[..stack.len() - self.inputs.len() + self.kept]
    }

    /// The label of each handler with the stack that it gets, if `stack` has its inputs.
    pub fn handlers(&self, stack: &[Type], spec: &MachineSpec) -> Vec<(usize, Vec<Type>)> {
        let caught = [
            &stack[..stack.len() - self.inputs.len()],
            spec.exception.as_slice(),
        ]
        .concat();
        let handler = |immediate: &Immediate| match *immediate {
            Immediate::Handler(label) => Some((label, caught.clone())),
            _ => None,
        };
        self.immediates.iter().filter_map(handler).collect()
    }
}

impl Case {
    pub fn text(&self, catalogue: &Catalogue) -> String {
        let spec = catalogue.spec;
        let mut text = String::new();
        for function in &self.functions {
            _ = function.write(&mut text, spec);
        }
        if spec.uses_memory {
            _ = writeln!(text, ".memory {}", Memory::PAGE);
        }
        for (pool, len) in spec
            .pools
            .iter()
            .zip(&catalogue.pool_lens)
            .filter(|pool| *pool.1 != 0)
        {
            _ = writeln!(text, ".pool {} {len}", pool.name);
        }
        text
    }

    /// Text that assembles, with the calls in comments after it.
    pub fn listing(&self, catalogue: &Catalogue) -> String {
        let mut text = self.text(catalogue);
        for (position, call) in self.calls.iter().enumerate() {
            let arguments: Vec<_> = call
                .arguments
                .iter()
                .map(|sample| sample.text(catalogue.spec))
                .collect();
            let (function, place) = (
                call.function,
                if call.in_fiber { " in a fiber" } else { "" },
            );
            _ = writeln!(
                text,
                "; call {position}: f{function}({}){place}",
                arguments.join(", ")
            );
        }
        text
    }

    /// The positions of the function and the line that have this source offset in `text`.
    pub fn place(&self, source_offset: u32) -> Option<(usize, usize)> {
        let mut line = source_offset as usize - 1;
        for (position, function) in self.functions.iter().enumerate() {
            line = line.checked_sub(1 + usize::from(!function.own_locals().is_empty()))?;
            match line.checked_sub(function.lines.len()) {
                Some(later) => line = later,
                None => return Some((position, line)),
            }
        }
        None
    }

    pub fn line_count(&self) -> usize {
        self.functions
            .iter()
            .map(|function| function.lines.len())
            .sum()
    }
}

impl Function {
    fn own_locals(&self) -> &[Type] {
        &self.locals[self.signature.params.len()..]
    }

    fn write(&self, text: &mut String, spec: &MachineSpec) -> fmt::Result {
        writeln!(
            text,
            ".function f{} {}",
            self.number,
            self.signature.display(spec)
        )?;
        if !self.own_locals().is_empty() {
            writeln!(text, ".local {}", TypeList(spec, self.own_locals()))?;
        }
        for line in &self.lines {
            match &line.kind {
                LineKind::Label(label, None) => write!(text, "L{label}:")?,
                LineKind::Label(label, Some((height, keep))) => {
                    write!(text, "L{label}(height {height}, keep {keep}):")?;
                }
                LineKind::Handler {
                    labels: [start, end, target],
                    height,
                    is_cleanup,
                } => {
                    let directive = if *is_cleanup { ".cleanup" } else { ".catch" };
                    write!(text, "{directive} L{start}, L{end}, L{target}, {height}")?;
                }
                LineKind::Instruction(instruction) => {
                    write!(text, "    {}", spec.ops[instruction.opcode as usize].name)?;
                    for (position, immediate) in instruction.immediates.iter().enumerate() {
                        write!(text, "{} {immediate}", if position == 0 { "" } else { "," })?;
                    }
                }
            }
            text.push('\n');
        }
        Ok(())
    }
}

impl Display for Immediate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Label(label) | Self::Handler(label) => write!(f, "L{label}"),
            Self::Table(labels) => {
                let names: Vec<_> = labels.iter().map(|label| format!("L{label}")).collect();
                write!(f, "[{}]", names.join(", "))
            }
        }
    }
}
