//! What the allocator asks of a CPU. The macro generates the implementation.

use core::mem::offset_of;

use super::assembler::Assembler;
use super::primitive::{Access, Binary, Condition, Conversion, Unary, Width};
use crate::runtime::Frame;

/// An integer register, numbered as the CPU does, or a float register, numbered from 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u8);

impl Reg {
    pub const fn float(number: u8) -> Self {
        Self(32 + number)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        self.0 >= 32
    }

    /// Its number in its class.
    #[inline]
    pub const fn number(self) -> u8 {
        self.0 & 31
    }

    #[inline]
    pub const fn bit(self) -> u64 {
        1 << self.0
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        usize::from(self.0 & 63)
    }

    /// The registers whose bits are in `set`.
    #[inline]
    pub(crate) fn each(mut set: u64) -> impl Iterator<Item = Reg> {
        core::iter::from_fn(move || {
            let reg = (set != 0).then(|| Reg(set.trailing_zeros() as u8));
            set &= set.wrapping_sub(1);
            reg
        })
    }
}

/// `base + (index << shift) + offset`, where the shift is at most 3. Without a base the offset is
/// an absolute address; with one it fits an `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub shift: u8,
    /// The access may fault: call `Assembler::note_access` just before the instruction.
    pub guarded: bool,
    pub offset: i64,
}

impl Address {
    #[inline]
    pub const fn at(base: Reg, offset: i32) -> Self {
        Self {
            base: Some(base),
            ..Self::absolute(offset as usize)
        }
    }

    #[inline]
    pub const fn absolute(address: usize) -> Self {
        Self {
            base: None,
            index: None,
            shift: 0,
            guarded: false,
            offset: address as i64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    /// The bits of a constant, with zeros above its width.
    Imm(u64),
    Mem(Address),
}

impl Operand {
    /// The registers that it reads, as a set.
    #[inline]
    pub fn registers(self) -> u64 {
        match self {
            Operand::Reg(reg) => reg.bit(),
            Operand::Imm(_) => 0,
            Operand::Mem(at) => at.base.map_or(0, Reg::bit) | at.index.map_or(0, Reg::bit),
        }
    }
}

/// When a branch is taken, in the backend's own code. Flipping the lowest bit negates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(pub u32);

impl Flags {
    #[inline]
    pub const fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// How compiled code uses the registers. A guest call preserves none but the pinned ones.
pub struct Convention {
    /// The registers that the allocator may use, `fuel` included.
    pub allocatable: u64,
    /// Pinned: `frame_bias` bytes past the frame's first slot, so that short offsets reach more.
    pub frame: Reg,
    pub frame_bias: i32,
    /// Pinned: the base of the running function's memory, or, if the machine has no memory,
    /// `Assembler::anchor`.
    pub base: Reg,
    /// Pinned if the Vm is metered.
    pub fuel: Reg,
    /// For each class, a register that any emitter may overwrite, except that `copy` keeps it
    /// when moving between registers.
    pub scratch: [Reg; 2],
    /// The first arguments of each class. The rest are in their slots.
    pub arguments: [&'static [Reg]; 2],
    /// A lone result of each class. Several results are in their slots.
    pub results: [Reg; 2],
    pub env: Reg,
    /// The `Function` of a dynamic call, or the Rust function that `Routines::leave` calls.
    pub callee: Reg,
    /// The native stack that one guest call takes. Its first word is a return address.
    pub native_frame_bytes: usize,
}

impl Convention {
    /// Every register in which a call can pass something to its callee.
    pub fn passed(&self) -> impl Iterator<Item = Reg> {
        self.arguments
            .into_iter()
            .flatten()
            .copied()
            .chain([self.env])
    }

    /// The register of each argument, for those that get one.
    #[inline]
    pub fn argument_registers(
        &self,
        widths: impl Iterator<Item = Width>,
    ) -> impl Iterator<Item = Option<Reg>> {
        let mut unused = self.arguments.map(<[Reg]>::iter);
        widths.map(move |width| unused[usize::from(width.is_float())].next().copied())
    }
}

/// What the routines between Rust and compiled code are built around. Each `i32` is an offset
/// in the context.
pub struct Gateway {
    pub context: usize,
    /// Holds a pointer to the innermost `Frame`.
    pub record: i32,
    /// Holds the fuel whenever Rust runs, if the Vm is metered.
    pub fuel: Option<i32>,
    /// 64 words, indexed by `Reg`, that carry registers to and from Rust.
    pub registers: i32,
    /// Holds the code that `enter` calls, and that `uncompiled` goes on to.
    pub target: i32,
    /// The address of a word to which `enter` adds its stack pointer.
    pub depth_limit: Option<usize>,
    /// The Rust functions behind `Routines::trap` and `Routines::uncompiled`.
    pub on_trap: usize,
    pub on_uncompiled: usize,
}

impl Gateway {
    /// Where in the record `enter` puts the stack pointer that its call starts from.
    pub const ENTRY_POINTER: i32 = offset_of!(Frame, env) as i32;
    /// Where the routines that call Rust put the address of their own return address.
    pub const EXIT_POINTER: i32 = offset_of!(Frame, position) as i32;
    /// Where they put the address of the frame's first slot.
    pub const SLOTS: i32 = offset_of!(Frame, slots) as i32;

    /// The offset in the context at which `reg` is carried.
    pub fn carrier(&self, reg: Reg) -> i32 {
        self.registers + 8 * i32::from(reg.0)
    }
}

/// Where each routine starts. A Rust function is an `extern "C" fn(*mut Context) -> Status`, and
/// when it fails, the routine returns from the innermost `enter` with that status.
#[derive(Clone, Copy, Default)]
pub struct Routines {
    /// An `extern "C" fn(slots) -> Status`. Loads the argument, `env` and `base` registers, calls
    /// the target, and saves the result registers.
    pub enter: usize,
    /// Calls the Rust function in the callee register.
    pub leave: usize,
    pub trap: usize,
    /// Saves the argument, `env` and callee registers, calls Rust, loads those, the `base` and the
    /// result registers, and jumps to the target.
    pub uncompiled: usize,
    /// Returns at once.
    pub done: usize,
}

/// Emitters for one CPU. A result may be given any register that an operand is in.
pub trait Backend: Sync {
    fn convention(&self) -> &'static Convention;
    /// The optional instructions that this CPU has, for `Assembler::features`.
    fn detect_features(&self) -> u32;
    /// Emits the routines, and gives their offsets.
    fn routines(&self, asm: &mut Assembler, gateway: &Gateway) -> Routines;

    fn copy(&self, asm: &mut Assembler, width: Width, dst: Reg, src: Operand);
    fn load(&self, asm: &mut Assembler, access: Access, dst: Reg, from: Address);
    /// `src` is a register, or an integer that fits an `i32` once the access has narrowed it.
    /// It is a float register only for four or eight bytes.
    fn store(&self, asm: &mut Assembler, access: Access, to: Address, src: Operand);
    fn sum(&self, asm: &mut Assembler, width: Width, dst: Reg, terms: Address);
    fn unary(&self, asm: &mut Assembler, op: Unary, width: Width, dst: Reg, src: Reg);
    /// The registers that `binary` overwrites besides its result. Operands may be in them.
    fn clobbers(&self, op: Binary) -> u64;
    fn binary(&self, asm: &mut Assembler, op: Binary, width: Width, dst: Reg, a: Reg, b: Operand);
    /// `widths` are the operand's and the result's.
    fn convert(&self, asm: &mut Assembler, how: Conversion, widths: [Width; 2], dst: Reg, src: Reg);
    /// `a` is a register, or memory when `b` is an integer that fits an `i32`.
    fn compare(
        &self,
        asm: &mut Assembler,
        test: Condition,
        width: Width,
        a: Operand,
        b: Operand,
    ) -> Flags;
    /// Sets `dst` to 1 or 0.
    fn set(&self, asm: &mut Assembler, flags: Flags, dst: Reg);
    /// Sets `dst` to the first of `choices` if `flags` hold, and otherwise to the second.
    fn select(&self, asm: &mut Assembler, flags: Flags, width: Width, dst: Reg, choices: [Reg; 2]);
    fn stack_pointer(&self, asm: &mut Assembler, dst: Reg);

    fn enter(&self, asm: &mut Assembler);
    /// Undoes `enter`, and returns.
    fn ret(&self, asm: &mut Assembler);
    /// Calls an address in the code region, or one in a register or in memory.
    fn call(&self, asm: &mut Assembler, target: Operand);
    /// Jumps to an address in a register or in memory.
    fn jump_to(&self, asm: &mut Assembler, target: Operand);
    /// Gives the last four bytes of a direct call to `target` that ends at `return_address`.
    fn retarget(&self, code: &mut [u8; 4], return_address: usize, target: usize);
    /// Jumps through entry `index` of a table of absolute addresses.
    fn jump_table(&self, asm: &mut Assembler, table: u32, index: Reg);

    /// The bytes of a jump, conditional or not, that goes `distance` bytes from its own start.
    /// It never shrinks as the distance grows.
    fn jump_size(&self, flags: Option<Flags>, distance: i64) -> u8;
    /// Appends such a jump in `size` bytes, which `jump_size` gave for this distance or a greater.
    fn jump(&self, code: &mut Vec<u8>, flags: Option<Flags>, distance: i64, size: u8);
    /// Appends instructions that do nothing.
    fn pad(&self, code: &mut Vec<u8>, bytes: usize);
    /// Completes what `Assembler::refer` noted with this `kind`, at the start of `code`.
    fn relocate(&self, code: &mut [u8], kind: u8, address: usize, target: usize);
}
