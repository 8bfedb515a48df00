//! A checked table: the only thing that emitters see. Much of it mirrors `vm_core::spec`.

use proc_macro2::{Ident, TokenStream};
pub use vm_spec::{Effects, Properties, Tos};

use crate::ir::{self, Helper, Ty};
use crate::options::Options;

/// A whole instruction set.
pub struct Model {
    /// The machine's type.
    pub name: Ident,
    pub doc: String,
    /// The table's file name, for messages.
    pub file: String,
    pub options: Options,
    /// Whether to generate the self-test.
    pub self_test: bool,
    pub declarations: Declarations,
    pub helpers: Vec<Helper>,
    /// An opcode's number is its position.
    pub ops: Vec<Op>,
    /// The message of every `trap`.
    pub traps: Vec<String>,
    /// Engines number them after the host's functions.
    pub accessors: Vec<Accessor>,
    /// What is likely a mistake in the table, but builds.
    pub warnings: Vec<String>,
}

/// What the table declares for its semantics to use.
#[derive(Default)]
pub struct Declarations {
    pub host: Option<syn::Type>,
    pub error: Option<syn::Type>,
    pub env: Option<Ty>,
    /// A position in `host_functions`.
    pub on_error: Option<usize>,
    pub value_types: Vec<ValueType>,
    pub constants: Vec<Constant>,
    pub layouts: Vec<Layout>,
    pub pools: Vec<Pool>,
    pub host_fields: Vec<Field>,
    pub host_functions: Vec<HostFunction>,
}

pub struct ValueType {
    pub name: Ident,
    pub line: usize,
    pub default: syn::Expr,
    pub samples: Vec<syn::Expr>,
    pub traced: bool,
}

pub struct Constant {
    pub name: Ident,
    pub line: usize,
    pub ty: Ty,
    pub value: syn::Expr,
}

pub struct Layout {
    pub name: Ident,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: Ident,
    pub line: usize,
    pub ty: Ty,
}

pub struct Pool {
    pub name: String,
    pub variant: Ident,
    pub line: usize,
    pub doc: String,
    pub element: Option<Ty>,
}

pub struct HostFunction {
    pub name: Ident,
    pub doc: String,
    pub params: Vec<(Ident, Ty)>,
    pub result: Ty,
    pub fallible: bool,
    pub effects: Effects,
}

/// A function through which machine code reads or writes a host field of a value type. Only
/// `Word`'s methods can make such a value and take it apart: any bits may not be one.
#[derive(PartialEq)]
pub struct Accessor {
    /// The names of the fields, from the host inwards.
    pub path: Vec<Ident>,
    pub ty: Ty,
    pub writes: bool,
}

/// One opcode.
pub struct Op {
    /// The mnemonic.
    pub name: String,
    /// The mnemonic as a function's name: raw if it is a keyword.
    pub ident: Ident,
    /// The mnemonic in upper camel case: its variant of `Op`, and its type in `mod bodies`.
    pub variant: Ident,
    pub doc: String,
    pub line: usize,
    pub shape: Shape,
    pub kept_on_jump: u8,
    pub tos_in: Tos,
    pub tos_out: Tos,
    pub properties: Properties,
    pub role: Role,
    /// The types that it passes to `ret`.
    pub returns: Vec<Ty>,
    /// Every opcode that it can become, directly or not.
    pub quickens_to: Vec<u16>,
    pub predict: Vec<u16>,
    /// The rows that it is composed of; empty for an ordinary row.
    pub parts: Vec<u16>,
    /// The semantics as the table has them.
    pub source: String,
    /// The semantics as rustc compiles them.
    pub rust: TokenStream,
    /// The semantics as IR, or the expression that makes the opcode a stub.
    pub lowered: Result<ir::Function, String>,
}

/// An opcode's immediates and stack effect.
#[derive(Clone, Default)]
pub struct Shape {
    pub immediates: Vec<Immediate>,
    /// Deepest first. At most one is a window.
    pub inputs: Vec<Input>,
    /// Deepest first. A window stands alone.
    pub outputs: Vec<Operand>,
}

#[derive(Clone)]
pub struct Immediate {
    pub name: Ident,
    pub kind: ImmediateKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ImmediateKind {
    /// An integer or a float.
    Number(Ty),
    Local(Ty),
    Label,
    LabelTable,
    Function,
    Signature,
    Pool(u8),
    /// Zeroed memory for a value of this type, whose size only rustc knows.
    Cell(Ty),
}

#[derive(Clone)]
pub struct Input {
    /// Absent for `_`.
    pub name: Option<Ident>,
    pub operand: Operand,
}

/// One entry of a stack effect. All but `One` are windows; each `u8` but `extra` is the position
/// of an immediate.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    One(Ty),
    Repeat { ty: Ty, count: u8, extra: u8 },
    Params(u8),
    Results(u8),
    OwnResults,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Computes,
    PushesLocal,
    PushesConstant,
    PopsToLocal,
    CopiesToLocal,
    Shuffles(Vec<u8>),
    Jumps,
}

impl Model {
    /// The result of the host function or the accessor with this number.
    pub fn host_result(&self, index: usize) -> Ty {
        let functions = &self.declarations.host_functions;
        match functions.get(index) {
            Some(function) => function.result.clone(),
            None => self.accessors[index - functions.len()].result(),
        }
    }
}

impl Accessor {
    pub fn result(&self) -> Ty {
        if self.writes {
            Ty::UNIT
        } else {
            self.ty.clone()
        }
    }
}

impl Op {
    /// Whether the opcode has any of `properties`.
    pub fn can(&self, properties: Properties) -> bool {
        self.properties.intersects(properties)
    }
}

impl ImmediateKind {
    /// The type that semantics see, unless only intrinsics can take it.
    pub fn value_type(&self, pools: &[Pool]) -> Option<Ty> {
        match self {
            Self::Number(ty) => Some(ty.clone()),
            Self::Function => Some(Ty::Entry),
            Self::Signature => Some(Ty::U32),
            Self::Pool(pool) => Some(pools[usize::from(*pool)].element.clone().unwrap_or(Ty::U32)),
            Self::Cell(ty) => Some(Ty::pointer(true, ty.clone())),
            Self::Local(_) | Self::Label | Self::LabelTable => None,
        }
    }
}

impl Operand {
    /// The type of a single value; `None` for a window.
    pub fn single(&self) -> Option<&Ty> {
        match self {
            Self::One(ty) => Some(ty),
            _ => None,
        }
    }
}

impl Shape {
    /// The input window, if there is one.
    pub fn window(&self) -> Option<&Input> {
        self.inputs
            .iter()
            .find(|input| input.operand.single().is_none())
    }

    /// The types of the outputs, which are none if they are a window.
    pub fn output_types(&self) -> Vec<Ty> {
        self.outputs
            .iter()
            .filter_map(Operand::single)
            .cloned()
            .collect()
    }

    /// The type variables, in order.
    pub fn variables(&self) -> Vec<Ty> {
        let locals = self
            .immediates
            .iter()
            .filter_map(|immediate| match &immediate.kind {
                ImmediateKind::Local(ty) => Some(ty),
                _ => None,
            });
        let mut variables = Vec::new();
        for ty in locals.chain(
            self.inputs
                .iter()
                .filter_map(|input| input.operand.single()),
        ) {
            if matches!(ty, Ty::Variable(..)) && !variables.contains(ty) {
                variables.push(ty.clone());
            }
        }
        variables
    }

    pub fn has_output_window(&self) -> bool {
        self.outputs.iter().any(|output| output.single().is_none())
    }
}
