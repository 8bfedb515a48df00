//! The code between Rust and compiled code, which each backend writes for each Vm.

use crate::registers::Reg;

/// What the trampolines between Rust and compiled code are built around. Each `i32` is an
/// offset, in the context unless it says otherwise.
pub struct TrampolineConfig {
    pub context: usize,
    /// Holds a pointer to the innermost record.
    pub record: i32,
    /// Offsets in that record: where `enter` puts the stack pointer that its call starts from,
    pub entry_pointer: i32,
    /// where those that call Rust put the address of their own return address,
    pub exit_pointer: i32,
    /// and where they put the address of the frame's first slot.
    pub slots: i32,
    /// Holds the fuel whenever Rust runs, if the Vm is metered.
    pub fuel: Option<i32>,
    /// 64 words, indexed by `Reg`, that carry registers to and from Rust.
    pub registers: i32,
    /// Holds the code that `enter` calls, and that `uncompiled` goes on to.
    pub target: i32,
    /// The address of a word to which `enter` adds its stack pointer.
    pub depth_limit: Option<usize>,
    /// The Rust functions behind `Trampolines::trap` and `Trampolines::uncompiled`.
    pub on_trap: usize,
    pub on_uncompiled: usize,
}

impl TrampolineConfig {
    /// The offset in the context at which `reg` is carried.
    pub fn carrier(&self, reg: Reg) -> i32 {
        self.registers + 8 * i32::from(reg.0)
    }
}

/// Where each trampoline starts. A Rust function is an `extern "C" fn(*mut Context) -> Status`, and
/// when it fails, the trampoline returns from the innermost `enter` with that status.
///
/// Every argument and result is a whole register, so Apple's rules for narrow ones and for those on the stack never apply.
/// On x86-64, `enter` and `reenter` are `sysv64` on Windows too.
#[derive(Clone, Copy, Default)]
pub struct Trampolines {
    /// An `extern "C" fn(slots) -> Status`. Loads the argument, `env` and `base` registers, calls
    /// the target, and saves the result registers.
    pub enter: usize,
    /// An `extern "C" fn(slots, addresses, count) -> Status`. As `enter`, but it loads only `base`, and goes on
    /// with calls that have these return addresses, innermost first.
    pub reenter: usize,
    /// Returns to the innermost `enter` or `reenter`, from any depth.
    pub abandon: usize,
    /// Calls the Rust function in the callee register.
    pub leave: usize,
    pub trap: usize,
    /// As `trap`, for a handler of faults, which leaves the return address in a register.
    pub fault: usize,
    /// Saves the argument, `env` and callee registers, calls Rust, loads those, the `base` and the
    /// result registers, and jumps to the target.
    pub uncompiled: usize,
    /// Takes the stack pointer from the callee register's carrier, loads the frame and `base`
    /// registers, and jumps to the target as if it had been called from there.
    pub land: usize,
    /// Returns at once.
    pub done: usize,
}

impl Trampolines {
    /// Turns offsets into addresses, for code that is at `start`.
    pub fn at(self, start: usize) -> Self {
        Self {
            enter: start + self.enter,
            reenter: start + self.reenter,
            abandon: start + self.abandon,
            leave: start + self.leave,
            trap: start + self.trap,
            fault: start + self.fault,
            uncompiled: start + self.uncompiled,
            land: start + self.land,
            done: start + self.done,
        }
    }
}
