//! A checked table: the only thing that emitters see. Much of it mirrors `vm_core::spec`.

use proc_macro2::{Ident, TokenStream};
pub use vm_spec::{Effects, OWNING_TAG, Properties, Tos};

use crate::ir::intrinsic::Feature;
use crate::ir::{self, Helper, Intrinsic, Ty};
use crate::options::Options;
use crate::text::Sources;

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
    /// An opcode's number is its position. The rows come first, and then what is derived from them.
    pub ops: Vec<Op>,
    pub row_count: usize,
    /// The message of every `trap`.
    pub traps: Vec<String>,
    /// Engines number them after the host's functions.
    pub accessors: Vec<Accessor>,
    /// What is likely a mistake in the table, but builds.
    pub warnings: Vec<String>,
    pub sources: Sources,
}

/// What the table declares for its semantics to use.
#[derive(Default)]
pub struct Declarations {
    pub host: Option<syn::Type>,
    /// The lifetimes that the host's type names. Any that was elided has been given a name.
    pub host_lifetimes: Vec<syn::Lifetime>,
    pub exception: Option<Ty>,
    pub variadic: Option<Ty>,
    pub switches: Switches,
    pub error: Option<syn::Type>,
    pub env: Option<Ty>,
    /// A position in `host_functions`.
    pub on_error: Option<usize>,
    pub value_types: Vec<ValueType>,
    pub constants: Vec<Constant>,
    pub layouts: Vec<Layout>,
    pub pools: Vec<Pool>,
    pub host_fields: Vec<Field>,
    /// One of those.
    pub cache_epoch: Option<Ident>,
    /// The regions of the fields that never change.
    pub constant_fields: Vec<u32>,
    /// And of those that an instruction usually finds the same.
    pub steady_fields: Vec<u32>,
    pub host_functions: Vec<HostFunction>,
}

/// The keys of `[machine]` that turn a feature on.
#[derive(Clone, Copy, Default)]
pub struct Switches {
    pub catch_errors: bool,
    pub on_throw: bool,
    pub fibers: bool,
    pub debuggable: bool,
}

pub struct ValueType {
    pub name: Ident,
    pub doc: String,
    pub ty: Ty,
    /// Empty unless it is an enum.
    pub variants: Vec<Variant>,
    /// Besides `Clone`.
    pub derives: Vec<syn::Path>,
    pub moves: bool,
    pub line: usize,
    pub default: syn::Expr,
    pub samples: Vec<syn::Expr>,
    pub traced: bool,
}

pub struct Variant {
    pub name: Ident,
    pub docs: Vec<syn::Attribute>,
    pub tag: u64,
    pub payload: Option<syn::Type>,
    /// The payload's type, if machine code can compute with it.
    pub plain: Option<Ty>,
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
    pub is_cache: bool,
}

pub struct Field {
    pub name: Ident,
    pub region: ir::Region,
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
    /// The regions that it may change, if the facts list them.
    pub changes: Option<Vec<u32>>,
    pub is_rare: bool,
    /// Present if it is the allocator.
    pub run: Option<Run>,
}

/// The layout that an allocator takes its cells from, and the regions of that one's `next` and `end`.
pub struct Run {
    pub layout: Ident,
    pub regions: [u32; 2],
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
#[derive(Clone)]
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
    /// Where it leaves machine code, in words.
    pub departures: Vec<String>,
    /// The semantics as rustc compiles them.
    pub rust: TokenStream,
    /// The semantics as IR, or the expression that makes the opcode a stub.
    pub lowered: Result<ir::Function, String>,
    /// Of a stub that only waits, what a site runs that can wait by itself.
    pub short_cut: Option<ir::Function>,
    /// What its type variables stand for, if that is a pair.
    pub aliases: Vec<(char, Ty)>,
    /// The opcodes that take its place where they do.
    pub instances: Vec<u16>,
    /// The opcode that takes its place where a jump drops values that own, and whether it is such a one.
    pub releasing: Option<u16>,
    pub releases: bool,
    /// It can get to its end other than by a call or an `.await`.
    pub ends_itself: bool,
    /// A bit for each of its calls to the host before which it has changed nothing.
    pub deferrable_calls: u64,
    /// As `Expr::nan_lanes`.
    pub float_lanes: Option<Ty>,
    pub continuations: Vec<Continuation>,
}

/// What is left of a row after an `.await`.
#[derive(Clone)]
pub struct Continuation {
    /// Among all of the table's.
    pub number: usize,
    /// The variables that it uses.
    pub saved: Vec<(Ident, Ty)>,
    /// What the `.await` gives, which `rust` knows as `__awaited`.
    pub result: Ty,
    pub rust: TokenStream,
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
    Handler,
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

impl Declarations {
    /// The declaration of a value type or an enum.
    pub fn value_type(&self, ty: &Ty) -> Option<&ValueType> {
        match ty {
            Ty::Value(index, _)
            | Ty::Enum(ir::Pair { index, .. })
            | Ty::Vector(ir::Pair { index, .. }) => self.value_types.get(usize::from(*index)),
            _ => None,
        }
    }

    pub fn is_traced(&self, ty: &Ty) -> bool {
        self.value_type(ty).is_some_and(|it| it.traced)
    }

    pub fn moves(&self, ty: &Ty) -> bool {
        self.value_type(ty).is_some_and(|it| it.moves)
    }

    pub fn enums(&self) -> impl Iterator<Item = &ValueType> {
        self.value_types.iter().filter(|it| it.ty.is_enum())
    }

    /// The types that take two slots.
    pub fn pairs(&self) -> impl Iterator<Item = &ValueType> {
        self.value_types.iter().filter(|it| it.ty.is_pair())
    }

    pub fn has_vectors(&self) -> bool {
        self.pairs().any(|it| it.ty.is_vector())
    }

    pub fn has_memories(&self) -> bool {
        self.pools.iter().any(|it| it.element == Some(Ty::Memory))
    }

    /// Whether any value can own.
    pub fn owns(&self) -> bool {
        self.enums().any(|it| it.ty.owns())
    }

    /// Whether a call to `name` is one to an intrinsic, given whether it is passed the window.
    pub fn is_intrinsic(&self, name: &str, has_window: bool) -> bool {
        Intrinsic::named(name).any(|intrinsic| match intrinsic.definition().feature {
            Feature::Always => true,
            Feature::Window => has_window,
            Feature::Exception => self.exception.is_some(),
            Feature::Variadic => self.variadic.is_some(),
            Feature::Fibers => self.switches.fibers,
            Feature::Memories => self.has_memories(),
        })
    }
}

impl Variant {
    pub fn owns(&self) -> bool {
        self.tag >= OWNING_TAG
    }
}

impl Model {
    pub fn rows(&self) -> &[Op] {
        &self.ops[..self.row_count]
    }

    /// Each with its opcode, in the order of their numbers.
    pub fn continuations(&self) -> Vec<(usize, &Continuation)> {
        let all = self
            .ops
            .iter()
            .enumerate()
            .flat_map(|(opcode, op)| op.continuations.iter().map(move |it| (opcode, it)));
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|(_, continuation)| continuation.number);
        all
    }

    /// Whether a frame is marked when it takes the place of another.
    pub fn marks_tail_calls(&self) -> bool {
        self.declarations.switches.debuggable
            && self.ops.iter().any(|op| op.can(Properties::TAIL_CALLS))
    }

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
    /// Whether its machine code uses an intrinsic that `test` accepts.
    pub fn uses(&self, test: impl Fn(Intrinsic) -> bool) -> bool {
        let is_one = |part: &ir::Expr| matches!(part.kind, ir::Kind::Intrinsic(it, _) if test(it));
        (self.lowered.as_ref()).is_ok_and(|it| it.body.any(&[], &is_one))
    }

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
            Self::Local(_) | Self::Label | Self::LabelTable | Self::Handler => None,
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

    /// The type of each value in a window that has only one.
    pub fn element(&self) -> Option<&Ty> {
        match self {
            Self::Repeat { ty, .. } => Some(ty),
            _ => None,
        }
    }

    /// How many entries it has in `vm_core`'s list of operands.
    pub fn entries(&self) -> usize {
        self.single().map_or(1, |ty| ty.slots().len())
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

    /// Where the input at `position` starts in `vm_core`'s list of them.
    pub fn input_entry(&self, position: usize) -> usize {
        self.inputs[..position]
            .iter()
            .map(|input| input.operand.entries())
            .sum()
    }

    pub fn input_types(&self) -> impl Iterator<Item = &Ty> {
        self.inputs
            .iter()
            .filter_map(|input| input.operand.single())
    }

    /// The position and the type of each `local<T>`.
    pub fn locals(&self) -> impl Iterator<Item = (usize, &Ty)> {
        self.immediates
            .iter()
            .enumerate()
            .filter_map(|(position, immediate)| match &immediate.kind {
                ImmediateKind::Local(ty) => Some((position, ty)),
                _ => None,
            })
    }

    /// The type of the input window's values, if they can own.
    pub fn owning_window(&self) -> Option<&Ty> {
        self.window()?.operand.element().filter(|ty| ty.owns())
    }

    /// The type of the output window's values, if that is an enum.
    pub fn enum_output_window(&self) -> Option<&Ty> {
        self.outputs.first()?.element().filter(|ty| ty.is_enum())
    }

    /// Whether `test` holds for the type of any operand or local.
    pub fn has(&self, test: fn(&Ty) -> bool) -> bool {
        let operands = self
            .inputs
            .iter()
            .map(|input| &input.operand)
            .chain(&self.outputs);
        let types = operands.filter_map(|operand| operand.single().or(operand.element()));
        types.chain(self.locals().map(|(_, ty)| ty)).any(test)
    }

    /// The type variables, in order.
    pub fn variables(&self) -> Vec<Ty> {
        let locals = self.locals().map(|(_, ty)| ty);
        let mut variables = Vec::new();
        for ty in locals.chain(self.input_types()) {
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
