//! `subroutine`: a function becomes a native call for each instruction. Those that transfer
//! control are copied instead, so that the CPU predicts each branch, call and return by itself.

use std::io;

use hashbrown::HashMap;

use super::kind::Kind;
use super::program::{Program, Translation};
use super::registers::TosState;
use super::sequence;
use super::writer::{Destination, Writer};
use crate::runtime::Function;
use crate::spec::Properties;
use vm_codegen::fragment::Exits;
use vm_codegen::registers::Operand;

/// The templates that a Vm has wrapped as subroutines. They are its own, to be in reach of a call.
#[derive(Default)]
pub struct Subroutines(HashMap<(Kind, TosState), usize>);

impl Subroutines {
    /// Translates a linked function, and gives its entry.
    pub fn translate(
        &mut self,
        to: &mut Destination<'_>,
        function: &Function,
    ) -> io::Result<usize> {
        let (spec, instructions) = (
            to.library.generated.spec,
            Program::of(function).instructions(),
        );
        let directives = sequence::directives(spec, function, 0..instructions);
        let mut writer = to.writer(false);
        writer.entry(TosState::EMPTY);
        writer.copy(Kind::Prologue, 0)?;
        let transfers = Properties::JUMPS | Properties::CALLS | Properties::RETURNS;
        let mut emit = |writer: &mut Writer, kind, at| match kind {
            Kind::Op(opcode) if opcode.spec(spec).can(transfers) => writer.copy(kind, at),
            _ => self.call(to, writer, kind, at),
        };
        let blocks = sequence::write(&mut writer, &directives, &mut emit)?;
        let start = to.install(&mut writer, function.name())?;
        let (layout, joins) = (
            &writer.pipeline.layout,
            (0..instructions).filter(|&index| sequence::is_join(spec, function, index)),
        );
        Program::of(function)
            .translation
            .get_or_init(|| Translation {
                code: start..start + layout.total_bytes,
                joins: joins
                    .zip(blocks)
                    .map(|(index, block)| (index, start + layout.offset(block)))
                    .collect(),
            });
        Ok(start)
    }

    fn call(
        &mut self,
        to: &mut Destination<'_>,
        writer: &mut Writer,
        kind: Kind,
        at: i32,
    ) -> io::Result<Exits> {
        let (library, cache) = (writer.library, writer.cache);
        let template = library.template(kind, cache)?;
        let address = match self.0.get(&(kind, cache)) {
            Some(&address) => address,
            None => *(self.0.entry((kind, cache))).or_insert(wrap(to, kind, cache)?),
        };
        if template.reads_pc {
            writer.move_pc(at);
        }
        library
            .backend
            .call(writer.asm(), Operand::Imm(address as u64));
        match template.after {
            Some(after) => writer.cache = after,
            None => writer.asm().close(None, None),
        }
        Ok(Exits::new())
    }
}

fn wrap(to: &mut Destination<'_>, kind: Kind, cache: TosState) -> io::Result<usize> {
    let (library, mut writer) = (to.library, to.writer(false));
    writer.entry(cache);
    library.backend.enter(writer.asm());
    writer.copy(kind, 0)?;
    if writer.is_reachable() {
        library.backend.ret(writer.asm());
        writer.asm().close(None, None);
    }
    let name = match kind {
        Kind::Op(opcode) => opcode.spec(library.generated.spec).name,
        _ => "(between instructions)",
    };
    to.install(&mut writer, name)
}
