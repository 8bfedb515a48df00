//! Lays out one region of threaded code, in the format that `format` describes.
//!
//! The end of a micro-op is the `Frame::position` of a frame that is running it. A label is an address.
//! After the last group come the label tables, the edges that move values, and a stub for each
//! jump to code that is not linked yet.

use alloc::boxed::Box;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::fold::{self, OBSERVABLE};
use super::fuse::fuse;
use super::item::{Extent, Folded, Glue, Homes, Item, Pending, Source, Work};
use crate::Word;
use crate::engines::direct::catalogue::Catalogue;
use crate::engines::direct::format::{self, FOLDED_INPUTS, Form, LONGEST_GROUP, Mode};
use crate::engines::interpreter::buffer::{Buffer, Bytes};
use crate::engines::interpreter::{
    Header, Instrumentation, Windows, has_output_window, lasting_properties,
};

use crate::engines::direct::action::spec_of;
use crate::engines::direct::glue;
use crate::engines::direct::handlers::Group;
use crate::engines::direct::registers::Handler;
use crate::program::{Code, Edge};
use crate::runtime::{Context, Function};
use crate::spec::{ImmediateKind, OpSpec, Operand, Properties};

/// For each instruction that is linked and is a target, where a jump to it lands.
pub type Landings = HashMap<u32, *const u8>;

/// A place where the host can see a frame.
struct Position {
    offset: u32,
    instruction: u32,
    /// Its part of `Region::absent`.
    absent_start: u32,
    absent_end: u32,
}

pub struct Region {
    pub bytes: Bytes,
    positions: Box<[Position]>,
    absent: Box<[Pending]>,
}

impl Region {
    /// The instruction that a frame at `position` is running, and its absent operands.
    pub fn at(&self, position: *const u8) -> Option<(u32, &[Pending])> {
        let offset = self.bytes.offset_of(position);
        let found = self
            .positions
            .binary_search_by_key(&offset, |position| position.offset);
        let position = &self.positions[found.ok()?];
        Some((
            position.instruction,
            &self.absent[position.absent_start as usize..position.absent_end as usize],
        ))
    }
}

/// Links `instructions` and adds their targets to `known`. It is `None` if they are too large.
pub fn link(
    context: &mut Context,
    catalogue: &Catalogue,
    longest_run: u32,
    function: &Function,
    instructions: Extent,
    known: &mut Landings,
) -> Option<Region> {
    let is_entry = instructions.instructions.start == 0 && !instructions.is_side;
    let instrumentation = Instrumentation::of(context);
    let settings = fold::Settings {
        fold: context.config.fold && !instrumentation.probes,
        tiering: context.is_tiering(),
        is_debuggable: context.is_debuggable,
        instrumentation,
    };
    let Folded {
        items,
        landings,
        absent,
    } = fold::fold(
        context.generated.spec,
        catalogue,
        function,
        instructions,
        settings,
    );
    let longest = if settings.fold && context.config.superinstructions {
        LONGEST_GROUP
    } else {
        1
    };
    let groups = fuse(catalogue, &items, longest);
    let code = function.code();
    let mut writer = Writer {
        context,
        function,
        code,
        buffer: Buffer::new(function, code, 24 * items.len() + 64),
        positions: Vec::with_capacity(items.len() / 2),
        absent_end: 0,
        jumps: Vec::new(),
        tables: Vec::new(),
        run: 0,
        longest_run,
    };
    if is_entry {
        writer.mark_entry();
    }
    let mut offsets = Vec::with_capacity(items.len());
    while let Some(item) = items.get(offsets.len()) {
        let (start, offset) = (offsets.len(), writer.buffer.offset() as u32);
        writer.begin_dispatch(item);
        let len = match (groups[start], item.work) {
            (Some(group), _) => writer.group(group, &items[start..]),
            (None, Work::Glue(glue)) => writer.glue(glue, item),
            (None, Work::MicroOp { .. }) => {
                unreachable!("`fold` picks only forms that have a handler")
            }
        };
        offsets.resize(start + len, offset);
    }
    let inside = |instruction| {
        let found = landings.binary_search_by_key(&instruction, |landing| landing.instruction);
        Some(offsets[landings[found.ok()?].item as usize] as usize)
    };
    let labels = writer.resolve_jumps(inside, known);
    let bytes = writer.buffer.finish()?;
    let address = |offset: usize| bytes.entry().wrapping_add(offset - size_of::<Header>());
    for (field, target) in labels {
        // SAFETY: the writer left room for a label at `field`.
        unsafe { glue::set_label(address(field), address(target)) };
    }
    let landings = landings.iter().map(|landing| {
        (
            landing.instruction,
            address(offsets[landing.item as usize] as usize),
        )
    });
    known.extend(landings);
    Some(Region {
        bytes,
        positions: writer.positions.into(),
        absent: absent.into(),
    })
}

/// A field that is yet to be written: a label, or the distance from it to a table of labels.
struct Jump<T> {
    field: usize,
    to: T,
    /// The slot above the stack that the jump brings.
    top: u32,
}

struct Writer<'a> {
    context: &'a mut Context,
    function: &'a Function,
    code: &'a Code,
    buffer: Buffer,
    positions: Vec<Position>,
    absent_end: u32,
    jumps: Vec<Jump<Edge>>,
    tables: Vec<Jump<&'a [Edge]>>,
    /// The handlers since the last that is sure to look at the native stack.
    run: u32,
    longest_run: u32,
}

fn byte_offset(slot: u32) -> u32 {
    slot * size_of::<u64>() as u32
}

impl Writer<'_> {
    fn handler(&mut self, handler: Handler) {
        self.buffer.put(handler);
        self.run += 1;
    }

    fn begin_dispatch(&mut self, item: &Item) {
        if self.run >= self.longest_run {
            self.handler(glue::pause);
            self.run = 0;
        }
        if self.context.config.count_dispatches && !matches!(item.work, Work::Glue(Glue::Probe)) {
            self.handler(glue::count);
        }
    }

    /// A new frame stands here, with no operands.
    fn mark_entry(&mut self) {
        self.positions.push(Position {
            offset: self.buffer.offset() as u32,
            instruction: 0,
            absent_start: 0,
            absent_end: 0,
        });
    }

    fn mark_position(&mut self, item: &Item) {
        self.positions.push(Position {
            offset: self.buffer.offset() as u32,
            instruction: item.instruction,
            absent_start: core::mem::replace(&mut self.absent_end, item.absent_end),
            absent_end: item.absent_end,
        });
    }

    fn glue(&mut self, glue: Glue, item: &Item) -> usize {
        match glue {
            Glue::Fill { slot, count, bits } => {
                self.handler(glue::fill);
                self.buffer.put(glue::Fill { slot, count, bits });
            }
            Glue::Enter {
                slot,
                count,
                counts,
                polls,
            } => {
                self.handler(glue::ENTER[usize::from(counts)][usize::from(polls)]);
                let call_info = byte_offset(self.code.call_info_slot());
                self.buffer.put(glue::Enter {
                    start: byte_offset(slot),
                    end: byte_offset(slot + count),
                    call_info,
                });
                // It skips these when they have nothing to do.
                #[cfg(native)]
                if counts {
                    self.glue(Glue::CountCall, item);
                }
                if polls {
                    self.glue(Glue::Poll, item);
                }
                return 1;
            }
            Glue::TakeCallInfo => {
                self.handler(glue::take_call_info);
                self.buffer.put(byte_offset(self.code.call_info_slot()));
            }
            Glue::CopyEnum { from, to, ty } => {
                self.handler(glue::copy_enum);
                self.buffer.put(glue::CopiedEnum {
                    from: byte_offset(from),
                    to: byte_offset(to),
                    ty: ty.into(),
                });
            }
            Glue::Jump(target) => {
                self.handler(glue::jump);
                self.jumps.push(Jump {
                    field: self.buffer.offset(),
                    to: Edge {
                        target,
                        keep: 0,
                        drop: 0,
                    },
                    top: 0,
                });
                self.buffer.put(0u64);
            }
            Glue::Fuel(amount) => {
                self.handler(glue::fuel);
                self.buffer.put(amount);
            }
            Glue::Poll => self.handler(glue::poll),
            Glue::Probe => {
                self.handler(glue::probe);
                self.buffer.put(item.instruction);
            }
            #[cfg(native)]
            Glue::CountCall => self.handler(crate::engines::direct::counters::count_call),
            #[cfg(native)]
            Glue::CountIteration => {
                use crate::engines::direct::counters::{LoopHead, count_iteration};
                self.handler(count_iteration);
                let left = self.context.config.hot_iterations();
                self.buffer.put(LoopHead {
                    left,
                    instruction: item.instruction,
                });
            }
        }
        self.mark_position(item);
        1
    }

    fn group(&mut self, group: &Group, items: &[Item]) -> usize {
        self.handler(group.handler);
        let ops = self.context.generated.spec.ops;
        for (variant, item) in group.variants().iter().zip(items) {
            let op = spec_of(ops, variant.opcode);
            self.micro_op(op, variant.form, item);
            let properties = lasting_properties(ops, op);
            if properties.intersects(OBSERVABLE) {
                self.mark_position(item);
            }
            if !properties.contains(Properties::FALLS_THROUGH) {
                self.run = 0;
            }
        }
        group.variants().len()
    }

    fn micro_op(&mut self, op: &OpSpec, form: Form, item: &Item) {
        let Work::MicroOp {
            inputs,
            base,
            output,
            ownership,
            ..
        } = item.work
        else {
            unreachable!("a group covers only micro-ops")
        };
        let instruction = &self.code.instructions[item.instruction as usize];
        let homes = Homes::new(op, instruction, base);
        let start = self.buffer.offset();
        for (position, immediate) in op.immediates.iter().enumerate() {
            let mut word = self.function.linked_immediate(instruction, position);
            let field = self.buffer.offset();
            match immediate.kind {
                ImmediateKind::Local(_) => word = byte_offset(word as u32).into(),
                ImmediateKind::Label => {
                    let to = self.code.edges[word as usize];
                    self.jumps.push(Jump {
                        field,
                        to,
                        top: base + u32::from(op.kept_on_jump),
                    });
                }
                ImmediateKind::LabelTable => {
                    let to = self.code.table_edges(word);
                    self.tables.push(Jump {
                        field,
                        to,
                        top: base + u32::from(op.kept_on_jump),
                    });
                    self.buffer.put([0, to.len() as u32 - 1]);
                    continue;
                }
                _ => {}
            }
            self.number(word, format::is_long_immediate(immediate.kind));
        }
        for (position, &input) in op.input_values().iter().enumerate() {
            let source = if position < FOLDED_INPUTS {
                inputs[position]
            } else {
                Source::Slot(homes.of(position))
            };
            match (form.mode(position), source) {
                (Mode::Cache, _) => {}
                (Mode::Slot, _) if !matches!(input, Operand::One(_)) => {}
                (_, Source::Slot(slot)) => self.buffer.put(byte_offset(slot)),
                (_, Source::Constant(bits)) => self.number(bits, format::is_long_constant(input)),
                (_, Source::Enum(tag, payload)) => {
                    self.buffer.put(payload);
                    self.buffer.put(tag);
                }
            }
        }
        if format::keeps_windows(op, form) {
            self.buffer
                .put(byte_offset(homes.of(homes.window.unwrap_or(0))));
            self.buffer
                .put(Windows::of(self.context, self.function, item.instruction));
        }
        if !form.is_transient() && !has_output_window(op) {
            let mut slot = output;
            for position in 0..op.output_values().len() {
                self.buffer.put(byte_offset(slot));
                slot += 1 + u32::from(format::pairs(op).pair_outputs >> position & 1);
            }
        }
        if format::has_ownership(op, form) {
            self.buffer.put(ownership);
        }
        if op.can(Properties::QUICKENS) {
            let word = self
                .function
                .current_opcode(instruction)
                .expect("it can quicken");
            self.buffer.put(word.as_ptr().to_bits());
        }
        if format::predicts_callee(op) {
            self.buffer.put(0u64);
        }
        if self.buffer.offset() == start {
            self.buffer.put(0u32);
        }
        debug_assert_eq!(
            self.buffer.offset() - start,
            format::Layout::of(op, form).size
        );
    }

    fn number(&mut self, bits: u64, long: bool) {
        if long {
            self.buffer.put(bits)
        } else {
            self.buffer.put(bits as u32)
        }
    }

    /// Gives the labels that lead into this region, each as its field and its target.
    fn resolve_jumps(
        &mut self,
        inside: impl Fn(u32) -> Option<usize>,
        known: &Landings,
    ) -> Vec<(usize, usize)> {
        for Jump { field, to, top } in core::mem::take(&mut self.tables) {
            self.buffer
                .patch(field, ((self.buffer.offset() - field) as u32).to_ne_bytes());
            for &edge in to {
                self.jumps.push(Jump {
                    field: self.buffer.offset(),
                    to: edge,
                    top,
                });
                self.buffer.put(0u64);
            }
        }
        let mut labels = Vec::with_capacity(self.jumps.len());
        for Jump {
            mut field,
            to: Edge { target, keep, drop },
            top,
        } in core::mem::take(&mut self.jumps)
        {
            if keep != 0 && drop != 0 {
                labels.push((field, self.buffer.offset()));
                self.handler(glue::edge);
                self.buffer.put(glue::KeptValues {
                    from: top - keep,
                    to: top - keep - drop,
                    keep,
                });
                field = self.buffer.offset();
                self.buffer.put(0u64);
            }
            if let Some(offset) = inside(target) {
                labels.push((field, offset));
            } else if let Some(address) = known.get(&target) {
                self.buffer.patch(field, address.to_bits().to_ne_bytes());
            } else {
                labels.push((field, self.buffer.offset()));
                self.handler(glue::link_target);
                self.buffer.put(glue::Unlinked {
                    target,
                    label_before: (self.buffer.offset() - field) as u32,
                });
            }
        }
        labels
    }
}
