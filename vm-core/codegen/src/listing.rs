//! Machine code as assembly text.

use core::fmt::Write;

use crate::layout::Layout;

/// One instruction.
struct Line {
    offset: usize,
    text: String,
}

/// The code that `layout` wrote for `address`, in runs that each belong to one bytecode
/// instruction. `names` stand in for the addresses that they are given for.
pub fn interleaved(
    layout: &Layout,
    address: usize,
    names: &[(usize, String)],
) -> Vec<(Option<u32>, String)> {
    let describe = |target: usize| {
        let offset = target.wrapping_sub(address);
        let data = layout
            .bytes
            .get(offset..)
            .and_then(<[u8]>::first_chunk::<8>);
        match (names.iter().find(|(named, _)| *named == target), data) {
            (Some((_, name)), _) => name.escape_debug().to_string(),
            _ if offset < layout.code_bytes => format!(".{offset:x}"),
            _ if (layout.tables_start..layout.total_bytes).contains(&offset) => {
                "<table>".to_owned()
            }
            (_, Some(bytes)) => format!("={:#x}", u64::from_le_bytes(*bytes)),
            _ => format!("{target:#x}"),
        }
    };
    let mut runs = vec![(None, String::new())];
    let mut sources = layout.sources.iter().peekable();
    for Line { offset, text } in decode(&layout.bytes[..layout.code_bytes], address, &describe) {
        let mut source = None;
        while let Some((_, next)) = sources.next_if(|(start, _)| *start as usize <= offset) {
            source = Some(*next);
        }
        if source.is_some() && runs.last().is_some_and(|run| run.0 != source) {
            runs.push((source, String::new()));
        }
        if let Some((_, lines)) = runs.last_mut() {
            let _ = writeln!(lines, "{offset:6x}  {text}");
        }
    }
    runs.retain(|run| !run.1.is_empty());
    runs
}

#[cfg(target_arch = "x86_64")]
fn decode(code: &[u8], address: usize, describe: &dyn Fn(usize) -> String) -> Vec<Line> {
    use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_signed_immediate_operands(true);
    options.set_space_after_operand_separator(true);
    let instructions = Decoder::with_ip(64, code, address as u64, DecoderOptions::NONE).into_iter();
    let lines = instructions.map(|instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        let is_relative = instruction.is_ip_rel_memory_operand();
        let target = if is_relative {
            instruction.ip_rel_memory_address()
        } else {
            instruction.near_branch_target()
        };
        if target != 0 {
            text = text.replace(&format!("{target:#x}"), &describe(target as usize));
        }
        Line {
            offset: instruction.ip() as usize - address,
            text,
        }
    });
    lines.collect()
}

#[cfg(target_arch = "aarch64")]
fn decode(code: &[u8], address: usize, describe: &dyn Fn(usize) -> String) -> Vec<Line> {
    use crate::aarch64::{Encoding, Field, PAGE_BYTES};
    use yaxpeax_arch::{Decoder, U8Reader};
    use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};
    // What the last instruction was the `adrp` for.
    let mut paged: Option<String> = None;
    let lines = (0..code.len()).step_by(4).map(|offset| {
        let mut encoding = Encoding::first_of(&code[offset..]);
        if paged.is_some() {
            // An offset of zero would not be printed.
            encoding = encoding.with(Field::IMM12, 1);
        }
        let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(&encoding.bytes()))
        else {
            let text = format!(".inst {:#010x}", encoding.0);
            return Line { offset, text };
        };
        let mut text = instruction.to_string();
        if let (Some(name), Some(start)) = (paged.take(), text.rfind('#')) {
            text.replace_range(start..text.trim_end_matches(']').len(), &name);
        }
        for operand in instruction.operands {
            let Operand::PCOffset(distance) = operand else {
                continue;
            };
            let mut target = (address + offset).wrapping_add_signed(distance as isize);
            if instruction.opcode == Opcode::ADRP {
                let user = Encoding::first_of(&code[offset + 4..]);
                target -= target % PAGE_BYTES;
                target += user.get(Field::IMM12) as usize * user.offset_unit();
                paged = Some(describe(target));
            }
            text = text.replace(&operand.to_string(), &describe(target));
        }
        Line { offset, text }
    });
    lines.collect()
}
