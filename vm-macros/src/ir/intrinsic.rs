//! The intrinsics: all that reaches beyond an opcode's own operands.
//!
//! A definition here is all that the checks of a call, the derived properties and the machine-code
//! emitters need. An emitter calls the method of `NativeSite` that has the variant's name in snake
//! case. `lower/body/site_call.rs` writes what a Rust body runs.

use heck::ToSnakeCase;
use vm_spec::Properties;

pub struct Definition {
    /// What semantics call it. One without a name stands behind other syntax, as in `window[i]`.
    /// Of several with one name, a call takes the first that fits.
    pub name: Option<&'static str>,
    pub params: &'static [(&'static str, Param)],
    pub result: Type,
    /// What an opcode that uses it can do.
    pub properties: Properties,
    pub safety: Safety,
    pub scope: Scope,
    pub feature: Feature,
    pub native: Native,
    /// It is written with `.await`, and hands control to this `Transfer` of vm-core's.
    pub awaits: Option<&'static str>,
}

/// What a table must have for a name to be an intrinsic's. Any other may use it for its own function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    Always,
    /// A call that is given the window, which no function of the table's can take.
    Window,
    Exception,
    Variadic,
    Fibers,
    /// A pool of `vm_core::Memory`.
    Memories,
}

impl Feature {
    /// The key of `[machine]` that turns it on.
    pub fn key(self) -> Option<&'static str> {
        match self {
            Self::Always | Self::Window | Self::Memories => None,
            Self::Exception => Some("exception"),
            Self::Variadic => Some("variadic"),
            Self::Fibers => Some("fibers = true"),
        }
    }
}

/// What machine code makes of an intrinsic.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Native {
    /// It can run for operands that the row turns out not to handle.
    Harmless,
    /// It changes nothing, but may trap or rest on what the row has tested.
    Checked,
    /// The instruction can't start again after it.
    Effect,
    /// It falls back in some cases.
    Partly,
    /// It always falls back.
    Never,
}

/// What an argument is. The first six are known when the table is read: an intrinsic has at most
/// one of them, and a site gets it as a number, its *static operand*.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Param {
    /// The name of a `local<T>` immediate.
    Local,
    /// The name of a `label` immediate.
    Label,
    /// The name of a `labels` immediate.
    Labels,
    /// A trap's message, as a string literal.
    Message,
    /// The name of an opcode to become.
    Opcode,
    /// The name of an immediate that indexes a pool of memories.
    Memory,
    Value(Type),
    /// The `Entry` of a function to call.
    Callee,
    /// The opcode's window, as a callee's arguments.
    Arguments,
    /// The opcode's window of `results`.
    ResultWindow,
    /// A callee's environment. It comes last, and may be left out.
    Env,
    /// All other arguments, which the running function returns.
    Results,
    /// The opcode's window, which is of the `variadic` type.
    AnyValues,
    /// The opcode's window, one value or a tuple.
    Sent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    /// As a result, it ends the path.
    Never,
    Unit,
    Bool,
    I32,
    U32,
    U64,
    Entry,
    Fiber,
    /// The table's `exception`, and its `variadic`.
    Exception,
    Variadic,
    /// Whatever the row makes of it.
    Inferred,
    Usize,
    /// That of the [`Param::Local`].
    Local,
    PointerToLocal,
    /// The table's `env`.
    Env,
    /// That of the window's values.
    Element,
    /// A number in the memory, which the call names, as in `load::<i32>`.
    Stored,
    /// The same, if it is an unsigned integer.
    Atomic,
}

/// When a call needs no `unsafe`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Safety {
    Always,
    /// Always, since outside `unsafe` a callee that is no `function` immediate is looked up.
    CheckedCallee,
    /// When the callee is a `function` immediate.
    LinkedCallee,
    /// When the row is also one of `params(callee) -- results(callee)`.
    VerifiedCallee,
    Never,
}

/// Where a call can stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// In helpers and closures too, since it needs no site.
    Anywhere,
    Opcode,
    /// In an opcode with a window. The text says why.
    Window(&'static str),
}

/// What a definition has unless it says otherwise.
const PLAIN: Definition = Definition {
    name: None,
    params: &[],
    result: Type::Unit,
    properties: Properties::empty(),
    safety: Safety::Always,
    scope: Scope::Opcode,
    feature: Feature::Always,
    native: Native::Harmless,
    awaits: None,
};

const TAIL_CALLS: Properties = Properties::TAIL_CALLS.union(Properties::TRAPS);
const THROWS: Properties = Properties::THROWS
    .union(Properties::TRAPS)
    .union(Properties::SAFEPOINT);
const AWAITS: Properties = Properties::AWAITS
    .union(Properties::TRAPS)
    .union(Properties::SAFEPOINT);
const AWAITS_ANY: Properties = AWAITS.union(Properties::SENDS_ANY);
const READS_VARARGS: Properties = Properties::READS_VARARGS.union(Properties::TRAPS);

const ACCESSES: Properties = Properties::USES_MEMORY.union(Properties::TRAPS);

/// The parameters of an access to a memory that an immediate names, and then these.
macro_rules! in_memory {
    ($($name:literal: $ty:ident),*) => {
        &[
            ("memory", Param::Memory),
            ("address", Param::Value(Type::U64)),
            ("offset", Param::Value(Type::U64)),
            $(($name, Param::Value(Type::$ty)),)*
        ]
    };
}

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident { $($field:ident: $value:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        const DEFINITIONS: &[(Intrinsic, Definition)] =
            &[$((Intrinsic::$variant, Definition { $($field: $value,)* ..PLAIN }),)*];
    };
}

intrinsics! {
    Local {
        name: Some("local"),
        params: &[("index", Param::Local)],
        result: Type::Local,
        properties: Properties::READS_LOCAL,
    }
    SetLocal {
        name: Some("set_local"),
        params: &[("index", Param::Local), ("value", Param::Value(Type::Local))],
        properties: Properties::WRITES_LOCAL,
        native: Native::Effect,
    }
    LocalAddress {
        name: Some("local_address"),
        params: &[("index", Param::Local)],
        result: Type::PointerToLocal,
        properties: Properties::ADDRESSES_LOCAL,
    }
    Env {
        name: Some("env"),
        result: Type::Env,
        properties: Properties::READS_ENV,
    }

    Jump {
        name: Some("jump"),
        params: &[("label", Param::Label)],
        result: Type::Never,
        properties: Properties::JUMPS,
        native: Native::Effect,
    }
    JumpTable {
        name: Some("jump_table"),
        params: &[("labels", Param::Labels), ("index", Param::Value(Type::U32))],
        result: Type::Never,
        properties: Properties::JUMPS,
        native: Native::Effect,
    }
    RetWindow {
        name: Some("ret"),
        params: &[("window", Param::ResultWindow)],
        result: Type::Never,
        properties: Properties::RETURNS,
        native: Native::Effect,
    }
    Ret {
        name: Some("ret"),
        params: &[("value", Param::Results)],
        result: Type::Never,
        properties: Properties::RETURNS,
        native: Native::Effect,
    }
    Trap {
        name: Some("trap"),
        params: &[("message", Param::Message)],
        result: Type::Never,
        properties: Properties::TRAPS,
        native: Native::Effect,
    }
    Quicken {
        name: Some("quicken"),
        params: &[("opcode", Param::Opcode)],
        properties: Properties::QUICKENS,
        native: Native::Effect,
    }
    Assume {
        name: Some("assume"),
        params: &[("condition", Param::Value(Type::Bool))],
        safety: Safety::Never,
        scope: Scope::Anywhere,
        native: Native::Checked,
    }
    /// `core::hint::cold_path()`. Its static operand is its number among the row's slow paths.
    ColdPath {}
    /// The last place to fall back, for a site that can't make the `AwaitCall` that may follow.
    BeginAwait {}

    Call {
        name: Some("call"),
        params: &[("callee", Param::Callee), ("window", Param::Arguments), ("env", Param::Env)],
        result: Type::Never,
        properties: Properties::CALLS.union(Properties::TRAPS),
        safety: Safety::VerifiedCallee,
        native: Native::Effect,
    }
    CallDynamic {
        name: Some("call_dynamic"),
        params: &[("callee", Param::Callee), ("window", Param::Arguments), ("env", Param::Env)],
        result: Type::Never,
        properties: Properties::CALLS.union(Properties::TRAPS),
        safety: Safety::CheckedCallee,
        native: Native::Effect,
    }
    Accepts {
        name: Some("accepts"),
        params: &[("callee", Param::Callee)],
        result: Type::Bool,
        safety: Safety::CheckedCallee,
        scope: Scope::Window("it tells whether the callee takes that window and gives the outputs"),
        native: Native::Checked,
    }
    TailCall {
        name: Some("tail_call"),
        params: &[("callee", Param::Callee), ("window", Param::Arguments), ("env", Param::Env)],
        result: Type::Never,
        properties: TAIL_CALLS,
        safety: Safety::LinkedCallee,
        feature: Feature::Window,
        native: Native::Effect,
    }
    TailCallDynamic {
        name: Some("tail_call_dynamic"),
        params: &[("callee", Param::Callee), ("window", Param::Arguments), ("env", Param::Env)],
        result: Type::Never,
        properties: TAIL_CALLS,
        safety: Safety::CheckedCallee,
        feature: Feature::Window,
        native: Native::Effect,
    }
    /// A callee that has been looked up.
    KnownEntry {
        params: &[("callee", Param::Value(Type::Entry))],
        result: Type::Entry,
        native: Native::Partly,
    }

    Throw {
        name: Some("throw"),
        params: &[("exception", Param::Value(Type::Exception))],
        result: Type::Never,
        properties: THROWS,
        feature: Feature::Exception,
        native: Native::Effect,
    }
    Rethrow {
        name: Some("rethrow"),
        params: &[("exception", Param::Value(Type::Exception))],
        result: Type::Never,
        properties: THROWS,
        feature: Feature::Exception,
        native: Native::Effect,
    }

    CallAny {
        name: Some("call_any"),
        params: &[("callee", Param::Callee), ("window", Param::AnyValues), ("env", Param::Env)],
        result: Type::Never,
        properties: AWAITS_ANY.union(Properties::CALLS),
        safety: Safety::CheckedCallee,
        feature: Feature::Variadic,
        native: Native::Partly,
    }
    TailCallAny {
        name: Some("tail_call_any"),
        params: &[("callee", Param::Callee), ("window", Param::AnyValues), ("env", Param::Env)],
        result: Type::Never,
        properties: TAIL_CALLS.union(Properties::SENDS_ANY),
        safety: Safety::CheckedCallee,
        feature: Feature::Variadic,
        native: Native::Partly,
    }
    RetAny {
        name: Some("ret_any"),
        params: &[("window", Param::AnyValues)],
        result: Type::Never,
        properties: Properties::RETURNS.union(Properties::SENDS_ANY).union(Properties::TRAPS),
        feature: Feature::Variadic,
        native: Native::Partly,
    }
    Extras {
        name: Some("extras"),
        result: Type::I32,
        feature: Feature::Variadic,
    }
    SpreadVarargs {
        name: Some("varargs"),
        params: &[("first", Param::Value(Type::U32))],
        properties: READS_VARARGS,
        feature: Feature::Variadic,
        native: Native::Never,
    }
    Vararg {
        name: Some("vararg"),
        params: &[("index", Param::Value(Type::U32))],
        result: Type::Variadic,
        properties: READS_VARARGS,
        feature: Feature::Variadic,
        native: Native::Never,
    }
    VarargCount {
        name: Some("vararg_count"),
        result: Type::U32,
        properties: READS_VARARGS,
        feature: Feature::Variadic,
        native: Native::Never,
    }

    Spawn {
        name: Some("spawn"),
        params: &[("function", Param::Value(Type::Entry)), ("env", Param::Env)],
        result: Type::Fiber,
        properties: Properties::TRAPS.union(Properties::SPAWNS),
        feature: Feature::Fibers,
        native: Native::Never,
    }
    IsFinished {
        name: Some("is_finished"),
        params: &[("fiber", Param::Value(Type::Fiber))],
        result: Type::Bool,
        properties: Properties::TRAPS.union(Properties::TAKES_FIBER),
        feature: Feature::Fibers,
        native: Native::Never,
    }

    AwaitCall {
        name: Some("call"),
        params: &[("callee", Param::Callee), ("values", Param::Sent), ("env", Param::Env)],
        result: Type::Inferred,
        properties: AWAITS,
        safety: Safety::CheckedCallee,
        native: Native::Never,
        awaits: Some("Call"),
    }
    AwaitCallAny {
        name: Some("call_any"),
        params: &[("callee", Param::Callee), ("values", Param::Sent), ("env", Param::Env)],
        result: Type::Inferred,
        properties: AWAITS_ANY,
        safety: Safety::CheckedCallee,
        feature: Feature::Variadic,
        native: Native::Never,
        awaits: Some("Call"),
    }
    Resume {
        name: Some("resume"),
        params: &[("fiber", Param::Value(Type::Fiber)), ("values", Param::Sent)],
        result: Type::Inferred,
        properties: AWAITS.union(Properties::TAKES_FIBER),
        feature: Feature::Fibers,
        native: Native::Never,
        awaits: Some("Resume"),
    }
    ResumeAny {
        name: Some("resume_any"),
        params: &[("fiber", Param::Value(Type::Fiber)), ("values", Param::Sent)],
        result: Type::Inferred,
        properties: AWAITS_ANY.union(Properties::TAKES_FIBER),
        feature: Feature::Fibers,
        native: Native::Never,
        awaits: Some("Resume"),
    }
    Suspend {
        name: Some("suspend"),
        params: &[("values", Param::Sent)],
        result: Type::Inferred,
        properties: AWAITS.union(Properties::SUSPENDS),
        feature: Feature::Fibers,
        native: Native::Never,
        awaits: Some("Suspend"),
    }
    SuspendAny {
        name: Some("suspend_any"),
        params: &[("values", Param::Sent)],
        result: Type::Inferred,
        properties: AWAITS_ANY.union(Properties::SUSPENDS),
        feature: Feature::Fibers,
        native: Native::Never,
        awaits: Some("Suspend"),
    }

    MemoryLoad {
        name: Some("load"),
        params: &[("address", Param::Value(Type::U32)), ("offset", Param::Value(Type::U32))],
        result: Type::Stored,
        properties: ACCESSES,
        native: Native::Checked,
    }
    MemoryStore {
        name: Some("store"),
        params: &[
            ("address", Param::Value(Type::U32)),
            ("offset", Param::Value(Type::U32)),
            ("value", Param::Value(Type::Stored)),
        ],
        properties: ACCESSES,
        native: Native::Effect,
    }
    MemorySize {
        name: Some("memory_size"),
        result: Type::U64,
        properties: Properties::USES_MEMORY,
    }
    MemoryLoadIn {
        name: Some("load"),
        params: in_memory!(),
        result: Type::Stored,
        properties: ACCESSES,
        feature: Feature::Memories,
        native: Native::Checked,
    }
    MemoryStoreIn {
        name: Some("store"),
        params: in_memory!("value": Stored),
        properties: ACCESSES,
        feature: Feature::Memories,
        native: Native::Effect,
    }
    MemorySizeOf {
        name: Some("memory_size"),
        params: &[("memory", Param::Memory)],
        result: Type::U64,
        properties: Properties::USES_MEMORY,
        feature: Feature::Memories,
    }

    AtomicLoad {
        name: Some("atomic_load"),
        params: in_memory!(),
        result: Type::Atomic,
        properties: ACCESSES,
        feature: Feature::Memories,
        native: Native::Effect,
    }
    AtomicStore {
        name: Some("atomic_store"),
        params: in_memory!("value": Atomic),
        properties: ACCESSES,
        feature: Feature::Memories,
        native: Native::Effect,
    }
    AtomicSwap {
        name: Some("atomic_swap"),
        params: in_memory!("value": Atomic),
        result: Type::Atomic,
        properties: ACCESSES,
        feature: Feature::Memories,
        native: Native::Effect,
    }
    AtomicAdd {
        name: Some("atomic_add"),
        params: in_memory!("value": Atomic),
        result: Type::Atomic,
        properties: ACCESSES,
        feature: Feature::Memories,
        native: Native::Effect,
    }
    AtomicAnd {
        name: Some("atomic_and"),
        params: in_memory!("value": Atomic),
        result: Type::Atomic,
        properties: ACCESSES,
        feature: Feature::Memories,
        native: Native::Effect,
    }
    AtomicOr {
        name: Some("atomic_or"),
        params: in_memory!("value": Atomic),
        result: Type::Atomic,
        properties: ACCESSES,
        feature: Feature::Memories,
        native: Native::Effect,
    }
    AtomicXor {
        name: Some("atomic_xor"),
        params: in_memory!("value": Atomic),
        result: Type::Atomic,
        properties: ACCESSES,
        feature: Feature::Memories,
        native: Native::Effect,
    }
    AtomicCompareExchange {
        name: Some("atomic_compare_exchange"),
        params: in_memory!("expected": Atomic, "new": Atomic),
        result: Type::Atomic,
        properties: ACCESSES,
        feature: Feature::Memories,
        native: Native::Effect,
    }

    WindowAddress {
        result: Type::Usize,
    }
    WindowLen {
        result: Type::Usize,
    }
    OutputWindowLen {
        result: Type::Usize,
    }
    /// The index has been checked.
    WindowGet {
        params: &[("index", Param::Value(Type::Usize))],
        result: Type::Element,
    }
    /// The index has been checked.
    WindowSet {
        params: &[("index", Param::Value(Type::Usize)), ("value", Param::Value(Type::Element))],
        native: Native::Effect,
    }
    HostAddress {
        result: Type::Usize,
    }
}

impl Intrinsic {
    /// Those that semantics call by this name.
    pub fn named(name: &str) -> impl Iterator<Item = Self> {
        DEFINITIONS
            .iter()
            .filter(move |(_, definition)| definition.name == Some(name))
            .map(|(intrinsic, _)| *intrinsic)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        DEFINITIONS
            .iter()
            .filter_map(|(_, definition)| definition.name)
    }

    pub fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize].1
    }

    /// As the value of a row, it may have a static operand, and then has what it sends as its last value.
    pub fn can_await_natively(self) -> bool {
        matches!(self, Self::AwaitCall | Self::Resume | Self::Suspend)
    }

    /// Whether a path that has passed it, and goes on, has changed nothing.
    pub fn leaves_state_alone(self) -> bool {
        use Intrinsic::*;
        self.ends_path()
            || matches!(
                self,
                Local
                    | Env
                    | Assume
                    | ColdPath
                    | HostAddress
                    | WindowLen
                    | WindowGet
                    | MemoryLoad
                    | MemorySize
                    | MemoryLoadIn
                    | MemorySizeOf
            )
    }

    /// What an atomic access does, as `vm_core`'s `Change` names it.
    pub fn atomic_change(self) -> Option<String> {
        let name = format!("{self:?}");
        Some(name.strip_prefix("Atomic")?.replace("Store", "Swap"))
    }

    pub fn ends_path(self) -> bool {
        self.definition().result == Type::Never
    }

    /// The name of its method on a site.
    pub fn method(self) -> String {
        format!("{self:?}").to_snake_case()
    }
}

impl Definition {
    pub fn takes(&self, wanted: Param) -> bool {
        self.params.iter().any(|(_, param)| *param == wanted)
    }

    /// Whether a call names a type, as in `load::<i32>`.
    pub fn is_generic(&self) -> bool {
        let has = |ty| self.result == ty || self.takes(Param::Value(ty));
        has(Type::Stored) || has(Type::Atomic)
    }

    /// Each way to write a call, for messages.
    pub fn usages(&self) -> Vec<String> {
        let spell = |(name, param): &(&str, Param)| match param {
            Param::Message => format!("\"{name}\""),
            Param::Results => format!("{name}, .."),
            _ => (*name).to_owned(),
        };
        let params: Vec<_> = self.params.iter().map(spell).collect();
        let name = self.name.unwrap_or_default();
        let ty = match self.is_generic() {
            true if name.starts_with("atomic") => "::<u32>",
            true => "::<i32>",
            false => "",
        };
        let end = if self.awaits.is_some() { ".await" } else { "" };
        (params.len() - usize::from(self.takes(Param::Env))..=params.len())
            .map(|count| format!("`{name}{ty}({}){end}`", params[..count].join(", ")))
            .collect()
    }
}
