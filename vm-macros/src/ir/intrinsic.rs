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
}

/// What an argument is. The first five are known when the table is read: an intrinsic has at most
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
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    /// As a result, it ends the path.
    Never,
    Unit,
    Bool,
    U32,
    U64,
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
}

/// When a call needs no `unsafe`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Safety {
    Always,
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
};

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
    }
    JumpTable {
        name: Some("jump_table"),
        params: &[("labels", Param::Labels), ("index", Param::Value(Type::U32))],
        result: Type::Never,
        properties: Properties::JUMPS,
    }
    RetWindow {
        name: Some("ret"),
        params: &[("window", Param::ResultWindow)],
        result: Type::Never,
        properties: Properties::RETURNS,
    }
    Ret {
        name: Some("ret"),
        params: &[("value", Param::Results)],
        result: Type::Never,
        properties: Properties::RETURNS,
    }
    Trap {
        name: Some("trap"),
        params: &[("message", Param::Message)],
        result: Type::Never,
        properties: Properties::TRAPS,
    }
    Quicken {
        name: Some("quicken"),
        params: &[("opcode", Param::Opcode)],
        properties: Properties::QUICKENS,
    }
    Assume {
        name: Some("assume"),
        params: &[("condition", Param::Value(Type::Bool))],
        safety: Safety::Never,
        scope: Scope::Anywhere,
    }

    Call {
        name: Some("call"),
        params: &[("callee", Param::Callee), ("window", Param::Arguments), ("env", Param::Env)],
        result: Type::Never,
        properties: Properties::CALLS.union(Properties::TRAPS),
        safety: Safety::VerifiedCallee,
    }
    CallDynamic {
        name: Some("call_dynamic"),
        params: &[("callee", Param::Callee), ("window", Param::Arguments), ("env", Param::Env)],
        result: Type::Never,
        properties: Properties::CALLS.union(Properties::TRAPS),
        safety: Safety::LinkedCallee,
    }
    Accepts {
        name: Some("accepts"),
        params: &[("callee", Param::Callee)],
        result: Type::Bool,
        safety: Safety::LinkedCallee,
        scope: Scope::Window("it tells whether the callee takes that window and gives the outputs"),
    }

    MemoryLoad {
        name: Some("load"),
        params: &[("address", Param::Value(Type::U32)), ("offset", Param::Value(Type::U32))],
        result: Type::Stored,
        properties: Properties::USES_MEMORY.union(Properties::TRAPS),
    }
    MemoryStore {
        name: Some("store"),
        params: &[
            ("address", Param::Value(Type::U32)),
            ("offset", Param::Value(Type::U32)),
            ("value", Param::Value(Type::Stored)),
        ],
        properties: Properties::USES_MEMORY.union(Properties::TRAPS),
    }
    MemorySize {
        name: Some("memory_size"),
        result: Type::U64,
        properties: Properties::USES_MEMORY,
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

    pub fn ends_path(self) -> bool {
        self.definition().result == Type::Never
    }

    /// The name of its method on a site.
    pub fn method(self) -> String {
        format!("{self:?}").to_snake_case()
    }
}

pub fn is_intrinsic(name: &str) -> bool {
    Intrinsic::named(name).next().is_some()
}

impl Definition {
    pub fn takes(&self, wanted: Param) -> bool {
        self.params.iter().any(|(_, param)| *param == wanted)
    }

    /// Whether a call names a type, as in `load::<i32>`.
    pub fn is_generic(&self) -> bool {
        self.result == Type::Stored || self.takes(Param::Value(Type::Stored))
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
        let ty = if self.is_generic() { "::<i32>" } else { "" };
        (params.len() - usize::from(self.takes(Param::Env))..=params.len())
            .map(|count| format!("`{name}{ty}({})`", params[..count].join(", ")))
            .collect()
    }
}
