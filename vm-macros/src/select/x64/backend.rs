//! The x86-64 emitters.
//!
//! ```text
//! rbp  frame          rsi rdi r8-r11  integer arguments    rax  integer result, dynamic callee
//! rbx  memory base    xmm0-xmm7       float arguments      xmm0 float result
//! r15  fuel           rdx             environment          rcx, xmm15  scratch
//! ```

use ::vm_core::__private::cpu::*;

/// What `dynasm!` makes of an instruction, at compile time.
macro_rules! sample {
    ($($instruction:tt)*) => {
        const {
            let mut sample = Sample::EMPTY;
            dynasm!(sample; .arch x64; $($instruction)*);
            sample
        }
    };
}

/// An instruction whose operands are to be replaced.
macro_rules! encoding {
    ($($instruction:tt)*) => { const { sample!($($instruction)*).encoding() } };
}

const RAX: Reg = Reg(0);
const RDX: Reg = Reg(2);
const RSP: Reg = Reg(4);
const RBP: Reg = Reg(5);
const RDI: Reg = Reg(7);
const XMM15: Reg = Reg::float(15);

static CONVENTION: Convention = Convention {
    allocatable: 0x7FFF_0000_FFFF & !(RCX.bit() | RBX.bit() | RSP.bit() | RBP.bit()),
    frame: RBP,
    frame_bias: 128,
    base: RBX,
    fuel: Reg(15),
    scratch: [RCX, XMM15],
    arguments: [
        &[Reg(6), RDI, Reg(8), Reg(9), Reg(10), Reg(11)],
        &[
            Reg(32),
            Reg(33),
            Reg(34),
            Reg(35),
            Reg(36),
            Reg(37),
            Reg(38),
            Reg(39),
        ],
    ],
    results: [RAX, Reg::float(0)],
    env: RDX,
    callee: RAX,
    native_frame_bytes: 8,
};

pub struct X64;

pub static BACKEND: X64 = X64;

impl Backend for X64 {
    fn convention(&self) -> &'static Convention {
        &CONVENTION
    }

    fn detect_features(&self) -> u32 {
        optional_features()
    }

    fn trampolines(&self, asm: &mut Assembler, config: &TrampolineConfig) -> Trampolines {
        trampolines::all(asm, config)
    }

    fn copy(&self, asm: &mut Assembler, width: Width, dst: Reg, src: Operand) {
        transfer::copy(asm, width, dst, src);
    }

    fn load(&self, asm: &mut Assembler, access: Access, dst: Reg, from: Address) {
        transfer::load(asm, access, dst, from);
    }

    fn store(&self, asm: &mut Assembler, access: Access, to: Address, src: Operand) {
        transfer::store(asm, access, to, src);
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

    fn clobbers(&self, op: Binary) -> u64 {
        if integer::uses_register_pair(op) {
            RAX.bit() | RDX.bit()
        } else {
            0
        }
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

    fn atomic_clobbers(&self, op: Atomic) -> u64 {
        match op {
            Atomic::CompareExchange => RAX.bit(),
            _ => 0,
        }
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
        transfer::copy(asm, Width::I64, dst, Operand::Reg(RSP));
    }

    fn enter(&self, _: &mut Assembler) {}

    fn enter_from(&self, asm: &mut Assembler, reg: Reg) {
        asm.op_short(&sample!(push rax), false, reg, &[]);
    }

    fn leave(&self, _: &mut Assembler) {}

    fn ret(&self, asm: &mut Assembler) {
        dynasm!(asm; .arch x64; ret);
    }

    fn call(&self, asm: &mut Assembler, target: Operand) {
        control::call(asm, target);
    }

    fn jump_to(&self, asm: &mut Assembler, target: Operand) {
        control::jump_to(asm, target);
    }

    fn retarget(&self, code: &mut [u8; 4], return_address: usize, target: usize) {
        self.relocate(code, 0, return_address - 4, target);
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
        control::pad(code, bytes);
    }

    /// `kind` is the number of bytes between the offset and the end of its instruction.
    fn relocate(&self, code: &mut [u8], kind: u8, address: usize, target: usize) {
        let distance = target.wrapping_sub(address + 4 + usize::from(kind)) as i32;
        code[..4].copy_from_slice(&distance.to_le_bytes());
    }
}
