//! A table as data: what the macro read and derived, for the verifier, the engines and tools.
//!
//! Only the macro builds these values, and a later release may add fields and variants.

pub use vm_spec::{Effects, OWNING_TAG, Properties, Tos};

/// The type of a slot, as the verifier sees it. Signedness and narrower widths are an opcode's
/// view of an `I32` or `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// An integer of 32 bits or fewer, or a `bool`.
    I32,
    /// A 64-bit integer.
    I64,
    /// A 32-bit float.
    F32,
    /// A 64-bit float.
    F64,
    /// A `[type.NAME]` of the table, by its position in [`MachineSpec::value_types`].
    Value(u8),
}

/// A whole instruction set.
#[derive(Debug)]
pub struct MachineSpec {
    /// The table's `name`.
    pub name: &'static str,
    /// The opcodes; an opcode's number is its position. The table's rows come first, and then their
    /// [`instances`](OpSpec::instances).
    pub ops: &'static [OpSpec],
    /// How many of `ops` are the table's rows.
    pub rows: usize,
    /// What is left of a row after each `.await` that is not its end.
    pub continuations: &'static [ContinuationSpec],
    /// The table's own value types, and then the type of each pair's second slot.
    pub value_types: &'static [ValueTypeSpec],
    /// The pools that immediates can index.
    pub pools: &'static [PoolSpec],
    /// The functions that opcodes can call on the host, and then those through which machine code
    /// reaches the host's fields of value types.
    pub host_functions: &'static [HostFunctionSpec],
    /// The message of every `trap("...")` in the table.
    pub traps: &'static [&'static str],
    /// The type of a frame's environment word, if the table has one.
    pub env: Option<Type>,
    /// Whether any opcode reaches the bounds-checked memory.
    pub uses_memory: bool,
    /// How many values the engines with a real operand stack keep in registers: 0, 1 or 2.
    pub tos_depth: u8,
    /// The type that is thrown, if the table has exceptions.
    pub exception: Option<Type>,
    /// Whether handlers can catch traps and the host's errors.
    pub catches_errors: bool,
    /// The type of which calls can pass any number, if the table has one.
    pub variadic: Option<Type>,
    /// Whether the host can change frames, and set hooks and breakpoints.
    pub debuggable: bool,
    /// Whether any value type is an enum.
    pub has_enums: bool,
    /// Whether any value type is a *pair*, which takes two slots: an enum or a vector.
    pub has_pairs: bool,
    /// Whether any value type can own.
    pub owns: bool,
    /// Whether each frame has a last local that its caller fills: the tag of an enum environment,
    /// and the mark of a tail call.
    pub has_call_info: bool,
    /// The offset in the host of the `u64` that changes when older contents of caches stop being right.
    #[doc(hidden)]
    pub cache_epoch: Option<usize>,
    /// The regions of the fields that the table's facts call constant.
    #[doc(hidden)]
    pub constant_fields: &'static [u32],
    /// And of those that they call steady.
    #[doc(hidden)]
    pub steady_fields: &'static [u32],
    /// False if the host is `Send` and a value is not. A Vm that keeps values then has a thread.
    pub can_keep_values: bool,
}

/// A `[type.NAME]` of the table.
#[derive(Debug)]
pub struct ValueTypeSpec {
    /// Its name in the table.
    pub name: &'static str,
    /// Identifies the Rust type.
    pub type_id: fn() -> core::any::TypeId,
    /// The bits that a local of this type starts with.
    pub default: fn() -> u64,
    /// Values that tests may feed to any opcode.
    pub samples: &'static [fn() -> u64],
    /// Whether values of this type are roots for a collector.
    pub traced: bool,
    /// Whether a collector may rewrite those roots.
    pub moves: bool,
    /// Whether values of this type must be cloned and dropped.
    pub owns: bool,
    /// Which part of a value a slot of this type holds.
    pub part: Part,
}

/// An enum or a vector takes two slots. To the verifier each has a type of its own.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// A whole value of one word.
    Word,
    /// An enum's first slot. This is the type that programs name.
    Tag(&'static EnumSpec),
    /// A vector's first slot, which programs name, with the type of its second.
    Vector(Type),
    /// The second slot of either.
    Payload,
}

/// A `[type.NAME]` with `variants`.
#[derive(Debug)]
pub struct EnumSpec {
    /// The type of its second slot.
    pub payload: Type,
    /// In the order of the table.
    pub variants: &'static [VariantSpec],
    /// Each makes a value that tests may feed to any opcode.
    pub samples: &'static [fn() -> [u64; 2]],
    #[doc(hidden)]
    pub clone: unsafe fn(u64, u64) -> (u64, u64),
    #[doc(hidden)]
    pub drop: unsafe fn(u64, u64),
}

/// One variant of an enum.
#[derive(Debug)]
pub struct VariantSpec {
    /// Its name in the table.
    pub name: &'static str,
    /// What its first slot holds.
    pub tag: u64,
    /// How many bytes of its second slot mean something.
    pub payload_bytes: usize,
    /// Whether it has no payload, or one that machine code computes with.
    pub is_plain: bool,
    #[doc(hidden)]
    pub watch: Option<Watch>,
}

/// Takes a live payload that is an `Rc` or an `Arc`, and gives a way to count its owners from then on.
#[doc(hidden)]
pub type Watch = unsafe fn(u64) -> alloc::boxed::Box<dyn Fn() -> usize>;

impl EnumSpec {
    /// The variant with this tag.
    #[inline]
    pub fn variant(&self, tag: u64) -> Option<&'static VariantSpec> {
        self.variants.iter().find(|variant| variant.tag == tag)
    }

    /// A value's slots, with zeros for the bytes that mean nothing.
    #[inline]
    pub fn canonical(&self, [tag, payload]: [u64; 2]) -> [u64; 2] {
        let mut bytes = payload.to_ne_bytes();
        bytes[self.variant(tag).map_or(0, |variant| variant.payload_bytes)..].fill(0);
        [tag, u64::from_ne_bytes(bytes)]
    }
}

/// The rest of a row, from an `.await` on. Both lists have a type for each slot.
#[derive(Debug)]
pub struct ContinuationSpec {
    /// The row's variables that it uses.
    pub saved: &'static [Type],
    /// What the `.await` gives.
    pub results: &'static [Type],
}

/// A `[pool.NAME]` of the table. A unit states its length, and the verifier checks indices.
#[derive(Debug)]
pub struct PoolSpec {
    /// Its name in the table.
    pub name: &'static str,
    /// The type of the words that fill the pool when a unit is loaded, which opcodes then see
    /// in place of the index. With `None` they see the index.
    pub element: Option<Type>,
    /// Whether each of those words is a [`Memory`](crate::Memory).
    pub holds_memories: bool,
}

/// A `[host.fn.NAME]` of the table.
#[derive(Debug)]
pub struct HostFunctionSpec {
    /// Its name in the table.
    pub name: &'static str,
    /// What it may do besides computing its result.
    pub effects: Effects,
    /// Whether it returns a `Result`.
    pub fallible: bool,
    /// The regions that it may change, if the table's facts list them.
    #[doc(hidden)]
    pub changes: Option<&'static [u32]>,
    /// The table's facts call it rare.
    #[doc(hidden)]
    pub is_rare: bool,
}

/// One opcode.
#[derive(Debug)]
pub struct OpSpec {
    /// Its mnemonic.
    pub name: &'static str,
    /// The row's `doc`.
    pub doc: &'static str,
    /// Its immediates, in order.
    pub immediates: &'static [Immediate],
    /// What it takes from the stack, deepest first. At most one is a window, and a pair is two.
    pub inputs: &'static [Operand],
    /// What it leaves on the stack when it falls through, deepest first.
    pub outputs: &'static [Operand],
    /// How many of its inputs, deepest first, stay on the stack when it jumps.
    pub kept_on_jump: u8,
    /// Where the top value is on entry.
    pub tos_in: Tos,
    /// Where the top value is on exit.
    pub tos_out: Tos,
    /// What its semantics can do.
    pub properties: Properties,
    /// What its semantics amount to, where a link pass can fold it away.
    pub role: Role,
    /// The types that it passes to `ret`; empty if it returns a window or never returns.
    pub returns: &'static [TypeRef],
    /// Every opcode that it can become, directly or not.
    pub quickens_to: &'static [u16],
    /// Its likely successors.
    pub predict: &'static [u16],
    /// The expression that keeps it from being lowered, if it runs as a stub.
    pub stub: Option<&'static str>,
    /// Its operands counted in values, if any of them or of its locals is a pair.
    pub pairs: Option<&'static PairOperands>,
    /// The opcodes that the verifier puts in its place where a type variable stands for a pair.
    pub instances: &'static [u16],
    /// The opcode that the verifier puts in its place where a jump drops values that own.
    pub releasing: Option<u16>,
    /// The floats that it computes in the lanes of vectors, whose NaNs engines need not agree on.
    #[doc(hidden)]
    pub float_lanes: Option<Number>,
}

/// The operands of an opcode that has pairs among them. Each mask has a bit for each position.
#[derive(Debug)]
pub struct PairOperands {
    /// [`OpSpec::inputs`] without the payloads.
    pub inputs: &'static [Operand],
    /// [`OpSpec::outputs`] without the payloads.
    pub outputs: &'static [Operand],
    /// The single inputs that are pairs.
    pub pair_inputs: u16,
    /// The single outputs that are pairs.
    pub pair_outputs: u16,
    /// The single inputs that are vectors.
    pub vector_inputs: u16,
    /// The single outputs that are vectors.
    pub vector_outputs: u16,
    /// The single inputs that can own.
    pub owning_inputs: u16,
    /// The single outputs that can own.
    pub owning_outputs: u16,
    /// The immediates that are locals which can own.
    pub owning_locals: u16,
}

/// A type, or a variable that the verifier binds for each instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeRef {
    /// This type.
    Is(Type),
    /// The row's nth type variable.
    Variable(u8),
}

/// One entry of a stack effect. All but `One` are windows: their size depends on the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// One value.
    One(TypeRef),
    /// `[T; count + extra]`, where `count` is an immediate.
    Repeat {
        /// The type of each value.
        ty: Type,
        /// The position of the immediate.
        count: u8,
        /// Values beyond the immediate's count.
        extra: u8,
    },
    /// The parameters of the function or signature in this immediate.
    Params(u8),
    /// The results of the function or signature in this immediate.
    Results(u8),
    /// The results of the running function.
    OwnResults,
}

/// An operand that is part of the instruction.
#[derive(Clone, Copy, Debug)]
pub struct Immediate {
    /// Its name in the row.
    pub name: &'static str,
    /// What it holds.
    pub kind: ImmediateKind,
}

/// What an immediate holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImmediateKind {
    /// A number, stored as its [`Word`](crate::Word) bits.
    Number(Number),
    /// A local of this type.
    Local(TypeRef),
    /// A label.
    Label,
    /// A list of labels, the last of which is the default.
    LabelTable,
    /// The label that catches what the instruction throws.
    Handler,
    /// A function of the unit.
    Function,
    /// A signature of the unit.
    Signature,
    /// An index into this one of [`MachineSpec::pools`].
    Pool(u8),
    /// Zeroed memory that belongs to this instruction in this Vm. The builder takes no argument.
    Cell {
        /// Its size in 8-byte words.
        words: u16,
    },
}

/// The type of a numeric immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the Rust type of that name")]
pub enum Number {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// Semantics that only move values, so that a link pass needs no code for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Anything else.
    Computes,
    /// Pushes the local in its only immediate.
    PushesLocal,
    /// Pushes a value that depends on nothing but its immediates.
    PushesConstant,
    /// Pops into the local in its only immediate.
    PopsToLocal,
    /// Copies the top value into the local in its only immediate.
    CopiesToLocal,
    /// Each output is the input at this position, with the same type: dropping, duplicating,
    /// swapping or nothing at all.
    Shuffles(&'static [u8]),
    /// Always jumps to the label in its only immediate, and takes no input.
    Jumps,
}

impl MachineSpec {
    /// Whether values of `ty` are roots.
    #[inline]
    pub fn is_traced(&self, ty: Type) -> bool {
        matches!(ty, Type::Value(index) if self.value_types[index as usize].traced)
    }

    /// Whether a slot of `ty` is part of a value that can own.
    #[inline]
    pub fn is_owning(&self, ty: Type) -> bool {
        matches!(ty, Type::Value(index) if self.value_types[index as usize].owns)
    }

    /// Whether the runtime must find the values of `ty` in their slots, to trace or to drop them.
    #[inline]
    pub(crate) fn is_managed(&self, ty: Type) -> bool {
        self.is_traced(ty) || self.is_owning(ty)
    }

    /// What `ty` is, if it is an enum.
    #[inline]
    pub fn as_enum(&self, ty: Type) -> Option<&'static EnumSpec> {
        match self.part(ty) {
            Part::Tag(spec) => Some(spec),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn part(&self, ty: Type) -> Part {
        match ty {
            Type::Value(index) => self.value_types[index as usize].part,
            _ => Part::Word,
        }
    }

    #[inline]
    pub(crate) fn is_payload(&self, ty: Type) -> bool {
        matches!(self.part(ty), Part::Payload)
    }

    #[inline]
    pub(crate) fn is_vector(&self, ty: Type) -> bool {
        matches!(self.part(ty), Part::Vector(_))
    }

    /// The type of the second slot of `ty`, if it is a pair.
    #[inline]
    pub(crate) fn second_slot(&self, ty: Type) -> Option<Type> {
        match self.part(ty) {
            Part::Tag(spec) => Some(spec.payload),
            Part::Vector(second) => Some(second),
            Part::Word | Part::Payload => None,
        }
    }

    /// Whether a slot of `ty` is either half of a vector.
    #[inline]
    pub(crate) fn is_in_vector(&self, ty: Type) -> bool {
        let is_its_second =
            |it: &ValueTypeSpec| matches!(it.part, Part::Vector(second) if second == ty);
        self.is_vector(ty) || self.is_payload(ty) && self.value_types.iter().any(is_its_second)
    }

    /// The type of each slot that a value of `ty` takes.
    #[inline]
    pub(crate) fn slots_of(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> + use<> {
        core::iter::once(ty).chain(self.second_slot(ty))
    }

    /// How many slots a value of `ty` takes.
    #[inline]
    pub(crate) fn slot_count(&self, ty: Type) -> usize {
        1 + usize::from(self.second_slot(ty).is_some())
    }

    /// The type of a frame's environment slot. An enum has its tag in the local before that.
    #[cfg(native)]
    #[inline]
    pub(crate) fn env_word(&self) -> Option<Type> {
        self.slots_of(self.env?).next_back()
    }

    /// The bits that a local of `ty` starts with.
    #[inline]
    pub fn default_bits(&self, ty: Type) -> u64 {
        match ty {
            Type::Value(index) => (self.value_types[index as usize].default)(),
            _ => 0,
        }
    }
}

impl PoolSpec {
    /// Whether a load keeps two words for each element: an enum's, or a memory's handle and the address of its view.
    #[inline]
    pub(crate) fn holds_pairs(&self, spec: &MachineSpec) -> bool {
        self.holds_memories || self.element.is_some_and(|ty| spec.as_enum(ty).is_some())
    }
}

impl OpSpec {
    /// Its inputs, with one entry for a pair.
    pub const fn input_values(&self) -> &'static [Operand] {
        match self.pairs {
            Some(pairs) => pairs.inputs,
            None => self.inputs,
        }
    }

    /// Its outputs, with one entry for a pair.
    pub const fn output_values(&self) -> &'static [Operand] {
        match self.pairs {
            Some(pairs) => pairs.outputs,
            None => self.outputs,
        }
    }

    /// Whether the opcode has any of `properties`.
    #[inline]
    pub const fn can(&self, properties: Properties) -> bool {
        self.properties.intersects(properties)
    }
}
