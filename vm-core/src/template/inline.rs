//! `inline`: the interpreter runs a block until its `HEAD` has counted down. Then the block's
//! templates are copied end to end, with those of its neighbours that have run, and the copy
//! becomes the handler of each `HEAD`.

use core::ops::Range;
use std::io;

use hashbrown::HashMap;

use super::library::{Kind, Library};
use super::program::Program;
use super::registers::Cache;
use super::sequence::{self, Step};
use super::writer::Writer;
use crate::jit::Jit;
use crate::runtime::{Context, Function};

/// A sequence with more steps than this is unlikely to come again, and is not remembered.
const LONGEST_SHARED: usize = 256;

/// For each sequence that a Vm has copied, the entry of each of its blocks.
#[derive(Default)]
pub struct Sequences(HashMap<Vec<Step>, Vec<usize>>);

/// Gives new handlers to the block that starts at instruction `hot`, and to its neighbours.
pub fn copy(context: &mut Context, function: &Function, hot: u32) {
    let (state, program) = (&mut context.templates, Program::of(function));
    let (library, interpreter) = state
        .library
        .zip(state.interpreter)
        .expect("the Vm has run");
    let threshold = context.config.jit_threshold;
    // A block that has run has quickened, and is likely to run again.
    let is_ready = |head: &&u32| {
        let (handler, count) = program.head(**head);
        handler == interpreter.counting && (count < threshold || threshold == 0)
    };
    let (before, after) = program
        .heads
        .split_at(program.heads.partition_point(|head| *head < hot));
    let first = before.len() - before.iter().rev().take_while(is_ready).count();
    let end = before.len() + after.iter().take_while(is_ready).count();

    let mut copier = Copier {
        library,
        jit: &mut context.jit,
        sequences: &mut state.sequences,
        function,
        counts: context.config.count_dispatches,
    };
    let (counters, heads) = (&mut context.counters, &program.heads[first..end]);
    let steps = copier.steps(first..end);
    if let Some(entries) = copier.sequences.0.get(&steps) {
        counters.sequences_shared += 1;
        return set_handlers(program, heads, entries);
    }
    if let Ok(entries) = copier.copy(&steps) {
        counters.sequences_copied += 1;
        set_handlers(program, heads, &entries);
        if steps.len() <= LONGEST_SHARED {
            copier.sequences.0.insert(steps, entries);
        }
        return;
    }
    // Code memory is full, but a block by itself may equal a sequence that is already there.
    for (block, &head) in (first..).zip(heads) {
        let entries = copier.sequences.0.get(&copier.steps(block..block + 1));
        counters.sequences_shared += u64::from(entries.is_some());
        program.set_handler(
            head,
            entries.map_or(interpreter.skipping, |entries| entries[0]),
        );
    }
}

fn set_handlers(program: &Program, heads: &[u32], entries: &[usize]) {
    for (&head, &entry) in heads.iter().zip(entries) {
        program.set_handler(head, entry);
    }
}

struct Copier<'a> {
    library: &'static Library,
    jit: &'a mut Jit,
    sequences: &'a mut Sequences,
    function: &'a Function,
    /// Entering a sequence counts as a dispatch.
    counts: bool,
}

impl Copier<'_> {
    fn steps(&self, blocks: Range<usize>) -> Vec<Step> {
        let program = Program::of(self.function);
        let end = program.heads.get(blocks.end).copied();
        let instructions = program.heads[blocks.start]..end.unwrap_or(program.instructions());
        sequence::steps(self.library.generated.spec, self.function, instructions)
    }

    fn copy(&mut self, steps: &[Step]) -> io::Result<Vec<usize>> {
        let mut writer = Writer::for_vm(self.library, self.jit, true);
        let mut entries = sequence::write(&mut writer, steps, &mut Writer::copy)?;
        for entry in entries.iter_mut().filter(|_| self.counts) {
            let join = core::mem::replace(entry, writer.entry(Cache::EMPTY));
            writer.copy(Kind::Probe, 0)?;
            writer.goto(join);
        }
        let start = writer.install(self.jit, self.function.name())?;
        let layout = &writer.pipeline.layout;
        Ok(entries
            .iter()
            .map(|entry| start + layout.offset(*entry))
            .collect())
    }
}
