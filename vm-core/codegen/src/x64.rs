//! x86-64 operand encoding.
//!
//! With registers that are known only at run time, `dynasm!` always writes the longest encoding: a REX
//! prefix, an index byte and a four-byte offset. So an emitter has it assemble one sample, with
//! `eax` or `xmm0` and `[rax]`, and this module writes that instruction with the real operands.

use crate::assembler::{Assembler, Mark, Target};
use crate::primitive::Width;
use crate::registers::{Address, Operand, Reg};

pub const RCX: Reg = Reg(1);
pub const RBX: Reg = Reg(3);

/// Bits of `Assembler::features`.
pub const AVX: u32 = 1;
pub const BMI: u32 = 2;

/// Whether the CPU has what the emitters use without asking: x86-64-v2.
pub fn meets_baseline() -> bool {
    is_x86_feature_detected!("sse4.2") && is_x86_feature_detected!("popcnt")
}

pub fn optional_features() -> u32 {
    let bmi = is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt");
    (u32::from(is_x86_feature_detected!("avx")) * AVX) | (u32::from(bmi) * BMI)
}

/// Collects what `dynasm!` writes, at compile time.
#[derive(Default)]
pub struct Sample {
    bytes: [u8; 16],
    len: usize,
}

impl Sample {
    pub const EMPTY: Self = Self {
        bytes: [0; 16],
        len: 0,
    };

    pub const fn extend(&mut self, mut bytes: &[u8]) {
        while let [first, rest @ ..] = bytes {
            self.bytes[self.len] = *first;
            (self.len, bytes) = (self.len + 1, rest);
        }
    }

    pub const fn push(&mut self, byte: u8) {
        self.extend(&[byte]);
    }

    pub const fn push_i8(&mut self, value: i8) {
        self.extend(&value.to_le_bytes());
    }

    pub const fn push_i16(&mut self, value: i16) {
        self.extend(&value.to_le_bytes());
    }

    pub const fn push_i32(&mut self, value: i32) {
        self.extend(&value.to_le_bytes());
    }

    /// The instruction without its operands.
    pub const fn encoding(&self) -> Encoding {
        let (b, mut at) = (&self.bytes, 0);
        let mut encoding = Encoding {
            prefix: 0,
            map: 0,
            opcode: 0,
            digit: 0,
            immediate: 0,
            wide: false,
            vex: false,
            bytes: false,
        };
        if let 0xC4 | 0xC5 = b[0] {
            at = if b[0] == 0xC4 { 3 } else { 2 };
            encoding.map = if b[0] == 0xC4 { b[1] & 3 } else { 1 };
            (encoding.prefix, encoding.vex) = (b[at - 1] & 3, true);
        } else {
            while let 0x66 | 0xF3 | 0xF2 | 0x48 = b[at] {
                match b[at] {
                    0x66 => encoding.prefix = 1,
                    0xF3 => encoding.prefix = 2,
                    0xF2 => encoding.prefix = 3,
                    _ => encoding.wide = true,
                }
                at += 1;
            }
            (encoding.map, at) = match (b[at], b[at + 1]) {
                (0x0F, 0x38) => (2, at + 2),
                (0x0F, 0x3A) => (3, at + 2),
                (0x0F, _) => (1, at + 1),
                _ => (0, at),
            };
        }
        (encoding.opcode, encoding.digit) = (b[at], b[at + 1] >> 3 & 7);
        encoding.immediate = (self.len - at - 2) as u8;
        encoding
    }
}

/// An instruction that takes a ModRM byte.
#[derive(Clone, Copy)]
pub struct Encoding {
    /// None, 66, F3 or F2, numbered as VEX does.
    prefix: u8,
    map: u8,
    opcode: u8,
    /// What the register field holds if there is no such operand.
    digit: u8,
    /// Its size in bytes.
    immediate: u8,
    wide: bool,
    vex: bool,
    bytes: bool,
}

impl Encoding {
    /// The same with 64-bit integer operands, if `width` is wide.
    #[inline]
    pub fn sized(self, width: Width) -> Self {
        Self {
            wide: width.is_wide(),
            ..self
        }
    }

    /// The same for `f64` or `f32`, from a scalar sample that has either prefix.
    #[inline]
    pub fn scalar(self, width: Width) -> Self {
        Self {
            prefix: 2 + u8::from(width.is_wide()),
            ..self
        }
    }

    /// The same with a one-byte immediate if `value` allows, for arithmetic that has both encodings.
    #[inline]
    pub fn fitted(self, value: i32) -> Self {
        match i8::try_from(value) {
            Ok(_) => Self {
                opcode: self.opcode | 2,
                immediate: 1,
                ..self
            },
            Err(_) => self,
        }
    }

    /// A legacy instruction with at most one byte of immediate, in 17 bits.
    pub const fn packed(self) -> u32 {
        let flags = self.prefix | self.map << 2 | self.digit << 4 | self.immediate << 7;
        u32::from_le_bytes([self.opcode, flags, self.wide as u8, 0])
    }

    /// Undoes `packed`, whatever the higher bits are.
    pub fn unpacked(bits: u32) -> Self {
        let [opcode, flags, wide, _] = bits.to_le_bytes();
        Self {
            prefix: flags & 3,
            map: flags >> 2 & 3,
            opcode,
            digit: flags >> 4 & 7,
            immediate: flags >> 7,
            wide: wide & 1 != 0,
            vex: false,
            bytes: false,
        }
    }

    /// Says that a register operand is a byte register.
    pub const fn on_bytes(self) -> Self {
        Self {
            bytes: true,
            ..self
        }
    }

    /// The same with another condition code, from a sample that tests for overflow.
    #[inline]
    pub const fn on_condition(self, code: u32) -> Self {
        Self {
            opcode: self.opcode + code as u8,
            ..self
        }
    }
}

/// No instruction is longer than this.
const LONGEST: usize = 16;

/// Writes one instruction without checking for room at each byte.
struct Cursor<'a> {
    room: &'a mut [u8; LONGEST],
    len: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn push(&mut self, byte: u8) {
        self.room[self.len % LONGEST] = byte;
        self.len += 1;
    }

    #[inline(always)]
    fn extend<const N: usize>(&mut self, bytes: &[u8; N]) {
        bytes.iter().for_each(|byte| self.push(*byte));
    }
}

/// The operand that the ModRM byte describes.
#[derive(Clone, Copy)]
enum Rm {
    Direct(u8),
    Indirect(Address),
    Relative(Target),
}

impl Assembler {
    #[inline]
    pub fn has(&self, feature: u32) -> bool {
        self.features & feature != 0
    }

    /// `encoding reg, rm`. A constant `rm` is read from the function's data.
    #[inline]
    pub fn op(&mut self, encoding: Encoding, reg: Reg, rm: Operand) {
        self.encode(encoding, reg.number(), 0, rm, 0);
    }

    /// `encoding rm`, or `encoding rm, immediate`.
    #[inline]
    pub fn op_on(&mut self, encoding: Encoding, rm: Operand, immediate: i32) {
        self.encode(encoding, encoding.digit, 0, rm, immediate);
    }

    /// `encoding reg, rm, immediate`.
    #[inline]
    pub fn op_with(&mut self, encoding: Encoding, reg: Reg, rm: Operand, immediate: i32) {
        self.encode(encoding, reg.number(), 0, rm, immediate);
    }

    /// A VEX instruction, whose third register is `other`.
    #[inline]
    pub fn op3(&mut self, encoding: Encoding, reg: Reg, other: Reg, rm: Operand, immediate: i32) {
        self.encode(
            Encoding {
                vex: true,
                ..encoding
            },
            reg.number(),
            other.number(),
            rm,
            immediate,
        );
    }

    /// `encoding dst, src, immediate` for a vector instruction whose opcode fills the register field. It needs AVX,
    /// unless the two are one.
    pub fn op_into(&mut self, encoding: Encoding, dst: Reg, src: Reg, immediate: i32) {
        let encoding = Encoding {
            vex: self.has(AVX),
            ..encoding
        };
        self.write(
            encoding,
            encoding.digit,
            dst.number(),
            Rm::Direct(src.number()),
            immediate,
        );
    }

    /// As `op_with`, or with AVX as `op3`, for a vector instruction. A constant `rm` is a vector's number.
    pub fn op_vector(
        &mut self,
        encoding: Encoding,
        reg: Reg,
        other: Reg,
        rm: Operand,
        immediate: i32,
    ) {
        let encoding = Encoding {
            vex: self.has(AVX),
            ..encoding
        };
        let (reg, other) = (reg.number(), other.number());
        match rm {
            Operand::Imm(number) => {
                let constant = Rm::Relative(self.vector_constant(number));
                self.write(encoding, reg, other, constant, immediate);
            }
            _ => self.encode(encoding, reg, other, rm, immediate),
        }
    }

    /// `encoding reg, rm` with the prefix `lock`, for an `rm` that has a base.
    pub fn op_locked(&mut self, encoding: Encoding, reg: Reg, rm: Operand) {
        self.push(0xF0);
        self.op(encoding, reg, rm);
    }

    /// `encoding reg, [target]`.
    pub fn op_relative(&mut self, encoding: Encoding, reg: Reg, target: Target) {
        self.write(encoding, reg.number(), 0, Rm::Relative(target), 0);
    }

    /// An instruction whose last opcode byte holds its register, from a sample with `eax`.
    pub fn op_short(&mut self, sample: &Sample, wide: bool, reg: Reg, immediate: &[u8]) {
        let opcode = &sample.bytes[..sample.len - immediate.len().min(4)];
        if wide || reg.0 >= 8 {
            self.push(0x40 | u8::from(wide) << 3 | reg.0 >> 3);
        }
        self.extend(&opcode[..opcode.len() - 1]);
        self.push(opcode[opcode.len() - 1] + (reg.0 & 7));
        self.extend(immediate);
    }

    #[inline]
    fn encode(&mut self, encoding: Encoding, reg: u8, other: u8, rm: Operand, immediate: i32) {
        let rm = match rm {
            Operand::Reg(reg) => Rm::Direct(reg.number()),
            Operand::Imm(bits) => Rm::Relative(Target::Constant(bits)),
            Operand::Mem(address) => {
                let rm = if address.base.is_some() {
                    Rm::Indirect(address)
                } else {
                    self.reach(address.offset)
                };
                if address.guarded {
                    self.note_access();
                }
                rm
            }
        };
        self.write(encoding, reg, other, rm, immediate);
    }

    /// The shortest way to an absolute address. The last resort overwrites `rcx`.
    fn reach(&mut self, address: i64) -> Rm {
        let distance = |from: usize| i32::try_from(address.wrapping_sub(from as i64)).ok();
        if let Some(offset) = self.anchor.and_then(distance) {
            return Rm::Indirect(Address::at(RBX, offset));
        }
        if distance(self.region.start)
            .and(distance(self.region.end))
            .is_some()
        {
            return Rm::Relative(Target::Absolute(address as usize));
        }
        self.extend(&[0x48, 0xB8 + RCX.0]);
        self.push_i64(address);
        Rm::Indirect(Address::at(RCX, 0))
    }

    fn write(&mut self, encoding: Encoding, reg: u8, other: u8, rm: Rm, immediate: i32) {
        let (base, index) = match rm {
            Rm::Direct(number) => (number, 0),
            Rm::Indirect(at) => (
                at.base.map_or(0, Reg::number),
                at.index.map_or(0, Reg::number),
            ),
            Rm::Relative(_) => (0, 0),
        };
        let extension = (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; LONGEST]);
        let room = self.bytes[start..]
            .first_chunk_mut()
            .expect("it has just been added");
        let mut out = Cursor { room, len: 0 };
        if encoding.vex {
            let last = (!other & 15) << 3 | encoding.prefix;
            if extension & 3 == 0 && encoding.map == 1 && !encoding.wide {
                out.extend(&[0xC5, (!extension & 4) << 5 | last]);
            } else {
                out.extend(&[
                    0xC4,
                    !extension << 5 | encoding.map,
                    u8::from(encoding.wide) << 7 | last,
                ]);
            }
        } else {
            if encoding.prefix != 0 {
                out.push([0, 0x66, 0xF3, 0xF2][usize::from(encoding.prefix & 3)]);
            }
            // Without a prefix, byte registers 4 to 7 are the high halves of the first four.
            let names_low_byte = encoding.bytes && (reg >= 4 || matches!(rm, Rm::Direct(4..)));
            if extension != 0 || encoding.wide || names_low_byte {
                out.push(0x40 | u8::from(encoding.wide) << 3 | extension);
            }
            match encoding.map {
                0 => {}
                1 => out.push(0x0F),
                2 => out.extend(&[0x0F, 0x38]),
                _ => out.extend(&[0x0F, 0x3A]),
            }
        }
        out.push(encoding.opcode);
        let (reg, base) = ((reg & 7) << 3, base & 7);
        match rm {
            Rm::Direct(_) => out.push(0xC0 | reg | base),
            Rm::Relative(target) => {
                out.push(reg | 5);
                let reference = Mark::Reference {
                    kind: encoding.immediate,
                    target,
                };
                self.marks.push(((start + out.len) as u32, reference));
                out.extend(&[0; 4]);
            }
            Rm::Indirect(at) => {
                let short = i8::try_from(at.offset).ok();
                let mode = if at.offset == 0 && base != 5 {
                    0
                } else if short.is_some() {
                    0x40
                } else {
                    0x80
                };
                match at.index {
                    Some(_) => {
                        out.extend(&[mode | reg | 4, at.shift << 6 | (index & 7) << 3 | base])
                    }
                    None if base == 4 => out.extend(&[mode | reg | 4, 0x24]),
                    None => out.push(mode | reg | base),
                }
                match mode {
                    0 => {}
                    0x40 => out.push(at.offset as u8),
                    _ => out.extend(&(at.offset as i32).to_le_bytes()),
                }
            }
        }
        match encoding.immediate {
            0 => {}
            1 => out.push(immediate as u8),
            2 => out.extend(&(immediate as i16).to_le_bytes()),
            _ => out.extend(&immediate.to_le_bytes()),
        }
        let end = start + out.len;
        self.bytes.truncate(end);
    }
}
