//! What the allocator asks of a CPU. The macro generates the implementation.

use crate::assembler::Assembler;
use crate::primitive::{Access, Atomic, Binary, Condition, Conversion, Unary, Width};
use crate::registers::{Address, Convention, Flags, Operand, Reg};
use crate::trampolines::{TrampolineConfig, Trampolines};

/// Emitters for one CPU. A result may be given any register that an operand is in.
pub trait Backend: Sync {
    fn convention(&self) -> &'static Convention;
    /// The optional instructions that this CPU has, for `Assembler::features`.
    fn detect_features(&self) -> u32;
    /// Emits the trampolines, and gives their offsets.
    fn trampolines(&self, asm: &mut Assembler, config: &TrampolineConfig) -> Trampolines;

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
    /// The registers that `atomic` overwrites besides its result. Operands may be in them.
    fn atomic_clobbers(&self, op: Atomic) -> u64;
    /// `operands` are the address, and then the values that `op` takes.
    fn atomic(&self, asm: &mut Assembler, op: Atomic, access: Access, dst: Reg, operands: &[Reg]);
    /// Writes an instruction that this backend has given to `Builder::vector`. `first` is absent if it has one operand.
    fn vector(
        &self,
        asm: &mut Assembler,
        instruction: u32,
        dst: Reg,
        first: Option<Reg>,
        last: Operand,
    );
    fn stack_pointer(&self, asm: &mut Assembler, dst: Reg);

    fn enter(&self, asm: &mut Assembler);
    /// As a call that returns to the address in `reg`, and then `enter`.
    fn enter_from(&self, asm: &mut Assembler, reg: Reg);
    /// Undoes `enter`.
    fn leave(&self, asm: &mut Assembler);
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
