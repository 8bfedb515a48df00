//! Conversions between widths and classes. The CPU saturates just as Rust's `as` does.

use super::transfer::move_register;
use super::*;

pub fn convert(asm: &mut Assembler, how: Conversion, [from, to]: [Width; 2], dst: Reg, src: Reg) {
    let encoding = match how {
        Conversion::Wrap | Conversion::ZeroExtend => {
            return move_register(asm, Width::I32, dst, src);
        }
        Conversion::Bitcast => return move_register(asm, to, dst, src),
        Conversion::SignExtend => encoding!(sxtw x0, w0),
        Conversion::FloatResize if to.is_wide() => encoding!(fcvt d0, s0),
        Conversion::FloatResize => encoding!(fcvt s0, d0),
        Conversion::SignedToFloat => encoding!(scvtf s0, w0).sized(from).scalar(to),
        Conversion::UnsignedToFloat => encoding!(ucvtf s0, w0).sized(from).scalar(to),
        Conversion::FloatToSigned | Conversion::FloatToSignedUnchecked => {
            encoding!(fcvtzs w0, s0).scalar(from).sized(to)
        }
        Conversion::FloatToUnsigned => encoding!(fcvtzu w0, s0).scalar(from).sized(to),
    };
    asm.op(encoding, dst, src);
}
