//! The AArch64 emitters.
//!
//! ```text
//! x28  frame          x0-x7  integer arguments    x0  integer result    x16, v31  scratch
//! x27  memory base    v0-v7  float arguments      v0  float result      x17       scratch for addresses
//! x26  fuel           x8     environment          x9  dynamic callee    x25       context
//! ```
//!
//! `x18` is the platform's and `x29` the profiler's. `v8` to `v15` are left alone, so that a call
//! from Rust need not save them.

use ::vm_core::__private::cpu::*;

/// What `dynasm!` makes of an instruction at compile time. Its operands are to be replaced.
macro_rules! encoding {
    ($($instruction:tt)*) => {
        const {
            let mut encoding = Encoding(0);
            dynasm!(encoding; .arch aarch64; $($instruction)*);
            encoding
        }
    };
}

const X16: Reg = Reg(16);
const X17: Reg = Reg(17);
const CONTEXT: Reg = Reg(25);
const V31: Reg = Reg::float(31);
/// One number has both meanings. It is the stack pointer as a base, and beside an `IMM12`.
const ZERO: Reg = Reg(31);
const SP: Reg = Reg(31);

/// The registers from `first` to `last`, as a set.
const fn span(first: Reg, last: Reg) -> u64 {
    2 * last.bit() - first.bit()
}

/// The first eight registers of a class.
const fn eight_from(Reg(first): Reg) -> [Reg; 8] {
    let (mut registers, mut index) = ([Reg(first); 8], 0);
    while index < registers.len() {
        registers[index].0 += index as u8;
        index += 1;
    }
    registers
}

static CONVENTION: Convention = Convention {
    allocatable: span(Reg(0), Reg(15))
        | span(Reg(19), Reg(24))
        | Reg(26).bit()
        | span(Reg::float(0), Reg::float(7))
        | span(Reg::float(16), Reg::float(30)),
    frame: Reg(28),
    frame_bias: 0,
    base: Reg(27),
    fuel: Reg(26),
    scratch: [X16, V31],
    arguments: [&eight_from(Reg(0)), &eight_from(Reg::float(0))],
    results: [Reg(0), Reg::float(0)],
    env: Reg(8),
    callee: Reg(9),
    native_frame_bytes: 16,
};

// Apple's systems overwrite `x18` at any time, and need `x29` to be a frame pointer.
const _: () = assert!(CONVENTION.allocatable & (Reg(18).bit() | Reg(29).bit()) == 0);

pub struct AArch64;

pub static BACKEND: AArch64 = AArch64;

impl Backend for AArch64 {
    fn convention(&self) -> &'static Convention {
        &CONVENTION
    }

    fn detect_features(&self) -> u32 {
        0
    }

    fn trampolines(&self, asm: &mut Assembler, config: &TrampolineConfig) -> Trampolines {
        trampolines::all(asm, config)
    }

    fn copy(&self, asm: &mut Assembler, width: Width, dst: Reg, src: Operand) {
        transfer::copy(asm, width, dst, src);
    }

    fn load(&self, asm: &mut Assembler, access: Access, dst: Reg, from: Address) {
        memory::load(asm, access, dst, from);
    }

    fn store(&self, asm: &mut Assembler, access: Access, to: Address, src: Operand) {
        memory::store(asm, access, to, src);
    }

    fn sum(&self, asm: &mut Assembler, width: Width, dst: Reg, terms: Address) {
        integer::sum(asm, width, dst, terms);
    }

    fn unary(&self, asm: &mut Assembler, op: Unary, width: Width, dst: Reg, src: Reg) {
        if width.is_float() {
            float::unary(asm, op, width, dst, src);
        } else {
            integer::unary(asm, op, width, dst, src);
        }
    }

    fn clobbers(&self, _: Binary) -> u64 {
        0
    }

    fn binary(&self, asm: &mut Assembler, op: Binary, width: Width, dst: Reg, a: Reg, b: Operand) {
        if width.is_float() {
            float::binary(asm, op, width, dst, a, b);
        } else {
            integer::binary(asm, op, width, dst, a, b);
        }
    }

    fn convert(
        &self,
        asm: &mut Assembler,
        how: Conversion,
        widths: [Width; 2],
        dst: Reg,
        src: Reg,
    ) {
        convert::convert(asm, how, widths, dst, src);
    }

    fn compare(
        &self,
        asm: &mut Assembler,
        test: Condition,
        width: Width,
        a: Operand,
        b: Operand,
    ) -> Flags {
        match a {
            Operand::Reg(a) if width.is_float() => float::compare(asm, test, width, a, b),
            _ => integer::compare(asm, test, width, a, b),
        }
    }

    fn set(&self, asm: &mut Assembler, flags: Flags, dst: Reg) {
        control::set(asm, flags, dst);
    }

    fn select(&self, asm: &mut Assembler, flags: Flags, width: Width, dst: Reg, choices: [Reg; 2]) {
        control::select(asm, flags, width, dst, choices);
    }

    fn atomic_clobbers(&self, _: Atomic) -> u64 {
        0
    }

    fn atomic(&self, asm: &mut Assembler, op: Atomic, access: Access, dst: Reg, operands: &[Reg]) {
        atomic::access(asm, op, access, dst, operands);
    }

    fn vector(
        &self,
        asm: &mut Assembler,
        instruction: u32,
        dst: Reg,
        first: Option<Reg>,
        last: Operand,
    ) {
        packed::write(asm, instruction, dst, first, last);
    }

    fn stack_pointer(&self, asm: &mut Assembler, dst: Reg) {
        transfer::stack_pointer(asm, dst);
    }

    fn enter(&self, asm: &mut Assembler) {
        control::push_link(asm);
    }

    fn enter_from(&self, asm: &mut Assembler, reg: Reg) {
        transfer::copy(asm, Width::I64, Reg(30), Operand::Reg(reg));
        control::push_link(asm);
    }

    fn leave(&self, asm: &mut Assembler) {
        control::pop_link(asm);
    }

    fn ret(&self, asm: &mut Assembler) {
        control::pop_link(asm);
        dynasm!(asm; .arch aarch64; ret);
    }

    fn call(&self, asm: &mut Assembler, target: Operand) {
        control::call(asm, target);
    }

    fn jump_to(&self, asm: &mut Assembler, target: Operand) {
        control::jump_to(asm, target);
    }

    fn retarget(&self, code: &mut [u8; 4], return_address: usize, target: usize) {
        *code = encoding!(bl 0).bytes();
        control::relocate(code, control::DIRECT, return_address - 4, target);
    }

    fn jump_table(&self, asm: &mut Assembler, table: u32, index: Reg) {
        control::jump_table(asm, table, index);
    }

    fn jump_size(&self, flags: Option<Flags>, distance: i64) -> u8 {
        control::jump_size(flags, distance)
    }

    fn jump(&self, code: &mut Vec<u8>, flags: Option<Flags>, distance: i64, size: u8) {
        control::jump(code, flags, distance, size);
    }

    fn pad(&self, code: &mut Vec<u8>, bytes: usize) {
        (0..bytes / 4).for_each(|_| code.extend(encoding!(nop).bytes()));
    }

    fn relocate(&self, code: &mut [u8], kind: u8, address: usize, target: usize) {
        control::relocate(code, kind, address, target);
    }
}
