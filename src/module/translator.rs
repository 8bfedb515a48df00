//! What translating a function keeps track of.

use std::collections::BTreeMap;
use std::sync::Arc;

use vm_core::{Label, Local, SignatureIndex, Type};
use wasmparser::FrameKind;

use crate::decode::Sections;
use crate::machine::Builder;
use crate::types::ValueType;

/// From an exception to its payload, without and with the exception after it.
type Unpacking = [SignatureIndex; 2];

/// By the index of a tag's type.
pub type Unpackings = BTreeMap<u32, Unpacking>;

/// Where an imported function comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Supplier {
    Instance,
    Host,
    AsyncHost,
}

/// A module, and how its unit refers to its types and imports.
pub struct Source {
    pub module: Arc<Sections>,
    /// By type index.
    pub signatures: Vec<SignatureIndex>,
    pub unpackings: Unpackings,
    /// For each imported function.
    pub suppliers: Box<[Supplier]>,
}

/// An open `block`, `loop`, `if`, `try_table` or `try`, or the function itself.
pub struct Block {
    pub kind: FrameKind,
    /// Where a branch to it goes.
    pub label: Label,
    /// The `else` arm of an `if` that has not reached it.
    pub otherwise: Option<Label>,
    /// In a `catch`, where an exception with another tag goes.
    pub next_clause: Option<Label>,
    /// The handler of each `try` that delegates to it.
    pub delegated: Option<Label>,
    /// In a clause of a `try`, where its exception is.
    pub caught: Option<Local>,
    /// The operands beneath its parameters.
    pub height: u32,
    pub params: u32,
    pub results: u32,
}

pub struct Translator<'a> {
    pub source: &'a Source,
    pub module: &'a Sections,
    pub function: u32,
    pub out: &'a mut Builder,
    pub blocks: Vec<Block>,
    pub handlers: Handlers,
    pub height: u32,
    /// The operand of each test for null that is still to come, last first, once one has been met.
    pub null_tests: Option<Vec<ValueType>>,
    pub scratch: Scratch,
    /// Whether the rows without `_in` can stand for accesses to the first memory.
    pub has_32_bit_memory: bool,
}

pub struct Clause {
    /// The tag that it takes, unless it takes all, and how to unpack one of those.
    pub tag: Option<(u32, SignatureIndex)>,
    /// It drops the exception, if it doesn't want it.
    pub target: Label,
}

pub struct Handler {
    pub start: Label,
    pub clauses: Vec<Clause>,
}

#[derive(Default)]
pub struct Handlers {
    /// One for each `try_table`, and each `try` before its first clause.
    pub open: Vec<Handler>,
    /// Locals for the exceptions of clauses, which no open clause has.
    pub spare: Vec<Local>,
}

/// The locals that hold a value within one operator, by their type and a small number.
#[derive(Default)]
pub struct Scratch(pub Vec<(Type, usize, Local)>);
