//! The intrinsics.

use vm_spec::Properties;

/// What reaches beyond an opcode's own operands. Each `usize` is the position of an immediate,
/// unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Local(usize),
    SetLocal(usize),
    LocalAddress(usize),
    Env,
    Jump(usize),
    JumpTable(usize),
    Ret,
    RetWindow,
    /// With the position of its message.
    Trap(u32),
    Quicken(u16),
    /// Takes the callee, and an environment if the table has one.
    Call {
        checked: bool,
    },
    Accepts,
    Assume,
    MemoryLoad,
    MemoryStore,
    MemorySize,
    WindowAddress,
    WindowLen,
    OutputWindowLen,
    /// The index has been checked.
    WindowGet,
    WindowSet,
    HostAddress,
    /// With the position of the host function.
    HostCall(usize),
}

impl Intrinsic {
    pub fn ends_path(self) -> bool {
        use Intrinsic::*;
        matches!(
            self,
            Jump(_) | JumpTable(_) | Ret | RetWindow | Trap(_) | Call { .. }
        )
    }
}

/// Each intrinsic, with how it is called and what that says about the opcode.
pub const INTRINSICS: &[(&str, &str, Properties)] = {
    const CALLS: Properties = Properties::CALLS.union(Properties::TRAPS);
    const ACCESSES: Properties = Properties::USES_MEMORY.union(Properties::TRAPS);
    &[
        ("local", "local(index)", Properties::READS_LOCAL),
        (
            "set_local",
            "set_local(index, value)",
            Properties::WRITES_LOCAL,
        ),
        (
            "local_address",
            "local_address(index)",
            Properties::ADDRESSES_LOCAL,
        ),
        ("env", "env()", Properties::READS_ENV),
        ("jump", "jump(label)", Properties::JUMPS),
        ("jump_table", "jump_table(labels, index)", Properties::JUMPS),
        ("ret", "ret(value, ..)", Properties::RETURNS),
        ("trap", "trap(\"message\")", Properties::TRAPS),
        ("quicken", "quicken(opcode)", Properties::QUICKENS),
        (
            "call",
            "call(callee, window)` or `call(callee, window, env)",
            CALLS,
        ),
        (
            "call_dynamic",
            "call_dynamic(callee, window)` or `call_dynamic(callee, window, env)",
            CALLS,
        ),
        ("accepts", "accepts(callee)", Properties::empty()),
        ("assume", "assume(condition)", Properties::empty()),
        ("load", "load::<i32>(address, offset)", ACCESSES),
        ("store", "store::<i32>(address, offset, value)", ACCESSES),
        ("memory_size", "memory_size()", Properties::USES_MEMORY),
    ]
};

pub fn is_intrinsic(name: &str) -> bool {
    INTRINSICS.iter().any(|(known, ..)| *known == name)
}
