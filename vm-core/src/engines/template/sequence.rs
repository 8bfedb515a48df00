//! Turns a run of instructions into machine code with native branches, for `subroutine` and
//! `inline`. First come the directives, which are all that the code depends on.

use core::ops::Range;
use std::io;

use hashbrown::HashMap;

use super::kind::{Distance, Kind, Opcode};
use super::program::Program;
use super::registers::TosState;
use super::writer::Writer;
use crate::engines::interpreter::{has_stub, lasting_properties};
use crate::program::Instruction;
use crate::runtime::Function;
use crate::spec::{ImmediateKind, MachineSpec, Properties};
use vm_codegen::assembler::BlockId;
use vm_codegen::fragment::Exits;
use vm_codegen::primitive::Condition;

/// What to do for the bytecode at an offset. Offsets count from the start of the sequence.
#[derive(PartialEq, Eq, Hash)]
pub struct Directive(i32, Action);

#[derive(PartialEq, Eq, Hash)]
enum Action {
    /// Paths meet here, with an empty cache and the pc exact.
    Join,
    Reserved(Kind),
    /// With the position and the way of each of its labels.
    Op(Opcode, Box<[(u32, Way)]>),
    /// Leaves the instruction to the interpreter.
    Dispatch,
    /// Goes on to the block after the sequence.
    Continue,
}

#[derive(PartialEq, Eq, Hash)]
enum Way {
    /// As the interpreter jumps, since it may lead out of the sequence.
    Interpreted(Distance),
    /// A label is a table that has only its default.
    Native(Box<[Route]>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Route {
    /// The `EDGE` on the way, if there is one.
    edge: Option<i32>,
    join: i32,
}

/// Whether paths meet at an instruction of `subroutine`'s code, or a parked call can go on there.
pub fn is_join(machine: &MachineSpec, function: &Function, index: u32) -> bool {
    let instructions = &function.code().instructions;
    let follows_call = |last: &Instruction| {
        let properties = lasting_properties(machine.ops, &machine.ops[usize::from(last.opcode)]);
        properties.intersects(Properties::CALLS | Properties::AWAITS)
    };
    let checks = Program::of(function)
        .parts(index)
        .any(|(_, kind)| matches!(kind, Kind::Fuel | Kind::Poll));
    checks
        || instructions[index as usize].is_target()
        || instructions[..index as usize]
            .last()
            .is_some_and(follows_call)
}

/// The directives for some instructions of a linked function, the first of which starts a block.
pub fn directives(
    machine: &'static MachineSpec,
    function: &Function,
    range: Range<u32>,
) -> Vec<Directive> {
    let (program, instructions) = (Program::of(function), &function.code().instructions);
    let (start, has_heads) = (program.start_of(range.start), !program.heads.is_empty());
    let span = start..program.start_of(range.end - 1) + 1;
    let mut directives = Vec::with_capacity(range.len());
    for index in range.clone() {
        let instruction = &instructions[index as usize];
        let is_copyable = !has_heads || !has_stub(machine, instruction.opcode);
        if !has_heads && is_join(machine, function, index) {
            directives.push(Directive(program.start_of(index) - start, Action::Join));
        }
        for (at, kind) in program.parts(index) {
            let action = match kind {
                Kind::Count => Action::Join,
                _ if !is_copyable => Action::Dispatch,
                Kind::Probe if has_heads => continue,
                Kind::Op(opcode) => Action::Op(opcode, ways(machine, program, &span, at, opcode)),
                _ => Action::Reserved(kind),
            };
            directives.push(Directive(at - start, action));
        }
    }
    if range.end < program.instructions() {
        directives.push(Directive(
            program.start_of(range.end) - start,
            Action::Continue,
        ));
    }
    directives
}

fn ways(
    machine: &'static MachineSpec,
    program: &Program,
    span: &Range<i32>,
    at: i32,
    opcode: Opcode,
) -> Box<[(u32, Way)]> {
    let route = |first: i32| {
        let is_edge = program.kind_at(first) == Kind::Edge;
        let join = match is_edge {
            true => program.destinations(first, Distance::OF_EDGE).next()?,
            false => first,
        };
        span.contains(&join).then_some(Route {
            edge: is_edge.then_some(first - span.start),
            join: join - span.start,
        })
    };
    let way = |position: u32| {
        let distance = Distance::of(machine, opcode, position as usize);
        let routes: Option<_> = program.destinations(at, distance).map(route).collect();
        routes.map_or(Way::Interpreted(distance), Way::Native)
    };
    let immediates = (0..).zip(opcode.spec(machine).immediates);
    immediates
        .filter(|(_, one)| matches!(one.kind, ImmediateKind::Label | ImmediateKind::LabelTable))
        .map(|(position, _)| (position, way(position)))
        .collect()
}

/// Writes the code for the instruction at an offset, as `Writer::copy` does.
pub type Emit<'a> = &'a mut dyn FnMut(&mut Writer, Kind, i32) -> io::Result<Exits>;

/// A template's exit for a label, whose code waits until it is in nothing's way.
struct Departure<'a> {
    block: BlockId,
    pc: i32,
    at: i32,
    way: &'a Way,
}

struct Sequence<'a> {
    writer: &'a mut Writer,
    emit: Emit<'a>,
    joins: HashMap<i32, BlockId>,
    departures: Vec<Departure<'a>>,
}

/// Writes `directives`, and gives the block of each join.
pub fn write<'a>(
    writer: &'a mut Writer,
    directives: &'a [Directive],
    emit: Emit<'a>,
) -> io::Result<Vec<BlockId>> {
    let mut sequence = Sequence {
        writer,
        emit,
        joins: HashMap::new(),
        departures: Vec::new(),
    };
    let mut joins = Vec::new();
    for &Directive(at, ref action) in directives {
        match action {
            Action::Join => joins.push(sequence.arrive(at)?),
            _ if !sequence.writer.is_reachable() => {}
            Action::Reserved(kind) => drop((sequence.emit)(sequence.writer, *kind, at)?),
            Action::Op(opcode, ways) => sequence.instruction(at, *opcode, ways)?,
            Action::Dispatch => sequence.writer.dispatch(at),
            Action::Continue => sequence.writer.enter_block(at)?,
        }
        if !sequence.writer.is_reachable() {
            sequence.depart()?;
        }
    }
    Ok(joins)
}

impl<'a> Sequence<'a> {
    fn join_at(&mut self, at: i32) -> BlockId {
        *(self.joins.entry(at)).or_insert_with(|| self.writer.asm().block())
    }

    fn arrive(&mut self, at: i32) -> io::Result<BlockId> {
        if self.writer.is_reachable() {
            self.writer.spill()?;
            self.writer.move_pc(at);
        }
        let block = self.join_at(at);
        self.writer.resume(block, at, TosState::EMPTY);
        Ok(block)
    }

    fn instruction(&mut self, at: i32, opcode: Opcode, ways: &'a [(u32, Way)]) -> io::Result<()> {
        let library = self.writer.library;
        let later = opcode.spec(library.generated.spec).quickens_to;
        if !later.is_empty() {
            return self.quickening_instruction(at, opcode, later, ways);
        }
        if let [(_, Way::Native(routes))] = ways
            && let [Route { edge: None, join }] = routes[..]
            && !library
                .template(Kind::Op(opcode), self.writer.cache)?
                .reads_pc
        {
            // With the pc already there, a taken branch is one jump.
            self.writer.move_pc(join);
        }
        self.run(at, opcode, ways)
    }

    /// The instruction may yet quicken, so the code looks at what it is each time.
    fn quickening_instruction(
        &mut self,
        at: i32,
        mut opcode: Opcode,
        later: &[u16],
        ways: &'a [(u32, Way)],
    ) -> io::Result<()> {
        self.writer.move_pc(at);
        let (before, first, end) = (self.writer.cache, opcode.number, self.writer.asm().block());
        let mut later = later.iter().filter(|number| **number != first);
        let mut rejoins = false;
        loop {
            let next = later
                .next()
                .map(|&number| (number, self.writer.asm().block()));
            if let Some((_, otherwise)) = next {
                let current = self.writer.load_opcode(at, opcode.wide);
                self.writer
                    .branch(current, Condition::Ne, opcode.number.into(), otherwise);
            }
            self.run(at, opcode, ways)?;
            if self.writer.is_reachable() {
                self.writer.spill()?;
                self.writer.goto(end);
                rejoins = true;
            }
            let Some((number, otherwise)) = next else {
                break;
            };
            self.writer.resume(otherwise, at, before);
            opcode.number = number;
        }
        if rejoins {
            self.writer.resume(end, at, TosState::EMPTY);
        }
        Ok(())
    }

    fn run(&mut self, at: i32, opcode: Opcode, ways: &'a [(u32, Way)]) -> io::Result<()> {
        for (position, block) in (self.emit)(self.writer, Kind::Op(opcode), at)? {
            let way = ways.iter().find(|way| way.0 == position);
            let (way, pc) = (
                &way.expect("an opcode jumps to its labels").1,
                self.writer.pc,
            );
            self.departures.push(Departure { block, pc, at, way });
        }
        Ok(())
    }

    /// Writes the departures that are waiting. The last may then need no jump to reach it.
    fn depart(&mut self) -> io::Result<()> {
        while let Some(Departure { block, pc, at, way }) = self.departures.pop() {
            self.writer.resume(block, pc, TosState::EMPTY);
            match way {
                Way::Interpreted(distance) => self.writer.follow(*distance, at)?,
                Way::Native(routes) => self.choose(routes)?,
            }
        }
        Ok(())
    }

    fn choose(&mut self, routes: &[Route]) -> io::Result<()> {
        if let [only] = routes {
            return self.take(*only);
        }
        let (library, pc) = (self.writer.library, self.writer.pc);
        let (mut blocks, mut distinct) = (HashMap::new(), Vec::new());
        let block_of = |&route: &Route| {
            *blocks.entry(route).or_insert_with(|| {
                let block = self.writer.asm().block();
                distinct.push((block, route));
                block
            })
        };
        let mut table: Vec<BlockId> = routes.iter().map(block_of).collect();
        let default = table.pop().expect("the verifier refuses an empty table");
        let index = library.registers.cache[0][0];
        self.writer
            .branch(index, Condition::GeUnsigned, table.len() as u64, default);
        let asm = self.writer.asm();
        library
            .backend
            .jump_table(asm, asm.tables.len() as u32, index);
        asm.tables.push(table);
        asm.close(None, None);
        distinct.into_iter().try_for_each(|(block, route)| {
            self.writer.resume(block, pc, TosState::EMPTY);
            self.take(route)
        })
    }

    fn take(&mut self, route: Route) -> io::Result<()> {
        if let Some(edge) = route.edge {
            (self.emit)(self.writer, Kind::Edge, edge)?;
        }
        self.writer.move_pc(route.join);
        let block = self.join_at(route.join);
        self.writer.goto(block);
        Ok(())
    }
}
