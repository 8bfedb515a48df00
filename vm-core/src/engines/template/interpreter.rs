//! `template`: an interpreter in machine code, which all the Vms of a machine share.

use core::ops::Range;
use std::io;
use std::sync::Mutex;

use vm_codegen::listing;

use super::kind::{Distance, Kind, Opcode};
use super::library::{Library, lock};
use super::registers::TosState;
use super::writer::{ROW, Writer};
use crate::engines::interpreter::bytecode::{RESERVED, WIDE};
use crate::engines::interpreter::is_template_stub;
use crate::engines::native::NativeCode;
use crate::os::CodeMemory;
use crate::runtime::Generated;
use crate::spec::{OpSpec, Operand, Type, TypeRef};

pub struct Interpreter {
    /// An entry for each tos state and first byte, then for each wide form.
    pub table: Box<[usize]>,
    pub code: Range<usize>,
    /// Where a guest call goes.
    pub prologue: usize,
    /// Dispatches on the instruction at the pc, with an empty cache.
    pub dispatch: usize,
    /// The handlers of a `HEAD` whose block is yet to be copied, and never will be.
    pub counting: usize,
    pub skipping: usize,
}

impl Interpreter {
    /// A machine's interpreter for bytecode with `HEAD`s, or without.
    pub fn of(library: &'static Library, has_heads: bool) -> io::Result<&'static Self> {
        static MADE: Mutex<Vec<(&Library, bool, &Interpreter)>> = Mutex::new(Vec::new());
        let mut made = lock(&MADE);
        let found = made
            .iter()
            .find(|made| core::ptr::eq(made.0, library) && made.1 == has_heads);
        if let Some(&(.., interpreter)) = found {
            return Ok(interpreter);
        }
        let interpreter = Box::leak(Box::new(Self::new(library, has_heads)?));
        made.push((library, has_heads, interpreter));
        Ok(interpreter)
    }

    fn new(library: &'static Library, has_heads: bool) -> io::Result<Self> {
        let (spec, mut memory) = (library.generated.spec, CodeMemory::new(core::ptr::null())?);
        let mut writer = Writer::new(library, memory.region(), has_heads);
        let prologue = writer.entry(TosState::EMPTY);
        writer.interpret(Kind::Prologue)?;
        let dispatch = writer.entry(TosState::EMPTY);
        writer.dispatch(0);
        let counting = writer.entry(TosState::EMPTY);
        writer.interpret(Kind::Count)?;
        let skipping = writer.entry(TosState::EMPTY);
        writer.dispatch(Kind::Count.len(spec));
        let states = TosState::all(spec.tos_depth);
        let wide_forms = states.len() * ROW;
        let mut entries = vec![None; wide_forms + spec.ops.len()];
        for (cache, row) in states.zip(entries.chunks_mut(ROW)) {
            for (number, op) in (0..RESERVED.into()).zip(spec.ops) {
                if can_start_from(op, cache) {
                    row[usize::from(number)] = Some(writer.entry(cache));
                    writer.interpret(Kind::Op(Opcode {
                        number,
                        wide: false,
                    }))?;
                }
            }
            row[usize::from(WIDE)] = Some(writer.entry(cache));
            writer.dispatch_wide()?;
            for (byte, kind) in Kind::RESERVED {
                row[usize::from(byte)] = Some(writer.entry(cache));
                match kind {
                    Kind::Count => writer.enter_block(0)?,
                    // Only a jump leads to one, and a jump empties the cache.
                    Kind::Edge => writer.spill().and_then(|()| writer.interpret(kind))?,
                    _ => writer.interpret(kind)?,
                }
            }
        }
        for (number, entry) in (0..).zip(&mut entries[wide_forms..]) {
            *entry = Some(writer.entry(TosState::EMPTY));
            writer.interpret(Kind::Op(Opcode { number, wide: true }))?;
        }

        let bytes = writer.plan();
        let (start, pipeline) = (memory.reserve(bytes)?, &mut writer.pipeline);
        pipeline.layout.write(&pipeline.asm, library.backend, start);
        memory.write(start, &pipeline.layout.bytes)?;
        memory.seal()?;
        // The code lasts as long as the process.
        core::mem::forget(memory);
        let address = |block| start + pipeline.layout.offset(block);
        Ok(Self {
            table: entries
                .iter()
                .map(|entry| entry.map_or(0, address))
                .collect(),
            code: start..start + bytes,
            prologue: address(prologue),
            dispatch: address(dispatch),
            counting: address(counting),
            skipping: address(skipping),
        })
    }
}

/// False if a cached float would be an input that is certain to be none.
fn can_start_from(op: &OpSpec, cache: TosState) -> bool {
    let inputs = op.inputs.iter().rev().map_while(|input| match input {
        Operand::One(ty) => Some(ty),
        _ => None,
    });
    cache.floats().rev().zip(inputs).all(|(is_float, ty)| {
        !is_float
            || matches!(
                ty,
                TypeRef::Is(Type::F32 | Type::F64) | TypeRef::Variable(_)
            )
    })
}

impl Writer {
    /// Writes a template, with a dispatch at each of its exits.
    fn interpret(&mut self, kind: Kind) -> io::Result<()> {
        let spec = self.library.generated.spec;
        let jumps = self.copy(kind, 0)?;
        match kind {
            Kind::Edge => self.follow(Distance::OF_EDGE, 0)?,
            Kind::Prologue if self.has_heads => self.enter_block(0)?,
            _ if self.is_reachable() => self.dispatch(kind.len(spec)),
            _ => {}
        }
        for (position, block) in jumps {
            self.resume(block, 0, TosState::EMPTY);
            match kind {
                Kind::Op(opcode) => {
                    self.follow(Distance::of(spec, opcode, position as usize), 0)?
                }
                _ => self.enter_block(0)?,
            }
        }
        Ok(())
    }
}

/// An opcode's entries in the interpreter, in assembly, unless it is a stub.
pub fn explain(
    generated: &'static Generated,
    native: &'static NativeCode,
    number: u16,
) -> Option<String> {
    let (spec, wide) = (generated.spec, number >= RESERVED.into());
    let opcode = Opcode { number, wide };
    let op = opcode.spec(spec);
    if is_template_stub(spec, op) {
        return None;
    }
    let (library, mut text) = (Library::of(generated, native), String::new());
    let depth = if opcode.wide { 0 } else { spec.tos_depth };
    for cache in TosState::all(depth).filter(|cache| can_start_from(op, *cache)) {
        let mut writer = Writer::new(library, 0..0, false);
        writer.entry(cache);
        writer.interpret(Kind::Op(opcode)).ok()?;
        writer.plan();
        let pipeline = &mut writer.pipeline;
        pipeline
            .layout
            .write(&pipeline.asm, library.backend, LISTED_AT);
        let classes = cache
            .floats()
            .map(|is_float| ["a word", "a float"][usize::from(is_float)]);
        text += &match classes.collect::<Vec<_>>().join(" and ") {
            cached if cached.is_empty() => "; with nothing cached\n".to_owned(),
            cached => format!("; with {cached} cached\n"),
        };
        let runs = listing::interleaved(&pipeline.layout, LISTED_AT, &[]);
        text.extend(runs.into_iter().map(|run| run.1));
    }
    Some(text)
}

/// An address that no number in a listing is mistaken for.
const LISTED_AT: usize = 0x7654_0000;
