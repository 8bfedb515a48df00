//! `inline`: the interpreter runs a block until its `HEAD` has counted down. Then the block's
//! templates are copied end to end, with those of its neighbours that have run, and the copy
//! becomes the handler of each `HEAD`.

use core::ops::Range;
use std::io;
use std::rc::{Rc, Weak};

use hashbrown::HashMap;

use super::interpreter::Interpreter;
use super::kind::Kind;
use super::program::Program;
use super::registers::TosState;
use super::sequence::{self, Directive};
use super::writer::{Destination, Writer};
use crate::runtime::{Config, Function};

/// A sequence with more directives than this is unlikely to come again, and is not remembered.
const LONGEST_SHARED: usize = 256;

/// The code of a sequence, and the entry of each of its blocks.
struct Copied {
    code: Range<usize>,
    entries: Vec<usize>,
    /// What it is found by, unless that is too long.
    directives: Option<Rc<[Directive]>>,
}

/// The sequences that a Vm has copied.
#[derive(Default)]
pub struct Sequences {
    shared: HashMap<Rc<[Directive]>, Weak<Copied>>,
    used_by: HashMap<*const Function, Vec<Rc<Copied>>>,
}

impl Sequences {
    /// Gives the code that only `function` was using.
    pub fn release(&mut self, function: &Function) -> Vec<Range<usize>> {
        let used = self
            .used_by
            .remove(&core::ptr::from_ref(function))
            .unwrap_or_default();
        let unshare = |copied: Copied| {
            copied
                .directives
                .map(|directives| self.shared.remove(&directives));
            copied.code
        };
        used.into_iter()
            .filter_map(Rc::into_inner)
            .map(unshare)
            .collect()
    }

    /// The sequence that `function` can share for these directives, if there is one.
    fn share(&mut self, function: &Function, directives: &[Directive]) -> Option<Rc<Copied>> {
        let copied = self.shared.get(directives)?.upgrade()?;
        self.used_by
            .entry(function)
            .or_default()
            .push(Rc::clone(&copied));
        Some(copied)
    }

    /// Gives new handlers to the block that starts at instruction `hot`, and to its neighbours.
    pub fn copy(
        &mut self,
        to: &mut Destination<'_>,
        interpreter: &Interpreter,
        config: &Config,
        function: &Function,
        hot: u32,
    ) {
        let (program, threshold) = (Program::of(function), config.jit_threshold);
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

        let (spec, heads) = (to.library.generated.spec, &program.heads[first..end]);
        let directives_of = |blocks: Range<usize>| {
            let end = program.heads.get(blocks.end).copied();
            let instructions = program.heads[blocks.start]..end.unwrap_or(program.instructions());
            sequence::directives(spec, function, instructions)
        };
        let directives = directives_of(first..end);
        if let Some(copied) = self.share(function, &directives) {
            to.counters.sequences_shared += 1;
            return set_handlers(program, heads, &copied.entries);
        }
        match write(to, &directives, function.name(), config.count_dispatches) {
            Ok((code, entries)) => {
                to.counters.sequences_copied += 1;
                set_handlers(program, heads, &entries);
                let directives = (directives.len() <= LONGEST_SHARED).then(|| directives.into());
                let copied = Rc::new(Copied {
                    code,
                    entries,
                    directives,
                });
                self.shared.extend(
                    copied
                        .directives
                        .clone()
                        .map(|directives| (directives, Rc::downgrade(&copied))),
                );
                return self.used_by.entry(function).or_default().push(copied);
            }
            Err(error) => to.counters.compile_failure = Some(error.to_string()),
        }
        // A block by itself may equal a sequence that is already there.
        for (block, &head) in (first..).zip(heads) {
            let entries = self.share(function, &directives_of(block..block + 1));
            to.counters.sequences_shared += u64::from(entries.is_some());
            program.set_handler(
                head,
                entries.map_or(interpreter.skipping, |copied| copied.entries[0]),
            );
        }
    }
}

fn set_handlers(program: &Program, heads: &[u32], entries: &[usize]) {
    for (&head, &entry) in heads.iter().zip(entries) {
        program.set_handler(head, entry);
    }
}

/// Gives the code, and the entry of each block. If it `counts`, entering the sequence counts as a dispatch.
fn write(
    to: &mut Destination<'_>,
    directives: &[Directive],
    name: &str,
    counts: bool,
) -> io::Result<(Range<usize>, Vec<usize>)> {
    let mut writer = to.writer(true);
    let mut entries = sequence::write(&mut writer, directives, &mut Writer::copy)?;
    for entry in entries.iter_mut().filter(|_| counts) {
        let join = core::mem::replace(entry, writer.entry(TosState::EMPTY));
        writer.copy(Kind::Probe, 0)?;
        writer.goto(join);
    }
    let start = to.install(&mut writer, name)?;
    let layout = &writer.pipeline.layout;
    let entries = entries.iter().map(|entry| start + layout.offset(*entry));
    Ok((start..start + layout.total_bytes, entries.collect()))
}
