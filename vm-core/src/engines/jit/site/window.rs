//! An opcode's input window. Its entries are variables, so that a call passes them in registers,
//! and go to memory only on a path that needs their address.

use super::state::{JitSite, Staged};
use crate::spec::Operand;
use vm_codegen::build::Place;
use vm_codegen::ir::{Storage, Value};
use vm_codegen::primitive::{Access, Width};

impl JitSite<'_> {
    #[inline]
    pub(super) fn stage_window(&mut self) {
        self.work.window.clear();
        self.work.window.start = self.floor;
        if self.instruction.window() != 0 {
            self.stage_entries();
        }
    }

    fn stage_entries(&mut self) {
        let is_window = |operand: &Operand| !matches!(operand, Operand::One(_));
        let before = self.op.inputs.iter().position(is_window).unwrap_or(0);
        self.work.window.start += before as u32;
        for depth in (self.work.window.start..).take(self.instruction.window() as usize) {
            let value = self.operand(depth);
            let variable = match self.b.storage(value) {
                Some(Storage::Slot(slot) | Storage::Root(slot)) if slot == self.slot_at(depth) => {
                    value
                }
                _ => self.staging_variable(depth, value.width()),
            };
            self.b.set(variable, value);
            self.work.window.entries.push(Staged { variable, value });
        }
    }

    /// Unlike an operand, an entry need not be in its slot for a debugger.
    fn staging_variable(&mut self, depth: u32, width: Width) -> Value {
        let slot = self.slot_at(depth);
        if !self.options.is_debuggable || slot >= self.first_memory_slot {
            return self.variable_at(slot, width, false);
        }
        *self
            .shared
            .staging
            .entry((slot, width as u8))
            .or_insert_with(|| self.b.var(Storage::Slot(slot), width))
    }

    #[inline]
    pub(super) fn has_output_window(&self) -> bool {
        !matches!(self.op.outputs, [] | [Operand::One(_), ..])
    }

    pub(super) fn window_slot(&self) -> u32 {
        self.slot_at(self.work.window.start)
    }

    pub(super) fn flush_window(&mut self) {
        self.b.expose_objects();
        for index in 0..self.work.window.len() {
            self.store_slot(
                self.window_slot() + index as u32,
                self.work.window.value(index),
            );
        }
    }

    pub(super) fn reload_window(&mut self) {
        for index in 0..self.work.window.len() {
            let variable = self.work.window.variable(index);
            let value = self.load_slot(self.window_slot() + index as u32, variable.width());
            self.assign_entry(index, value);
        }
    }

    fn assign_entry(&mut self, index: usize, value: Value) {
        if !self.b.is_reachable() {
            return;
        }
        let entry = &mut self.work.window.entries[index];
        self.b.set(entry.variable, value);
        entry.value = entry.variable;
    }

    pub(super) fn expose_window(&mut self) -> Value {
        if !self.b.is_reachable() {
            return self.frame;
        }
        self.flush_window();
        // The host may read whole words.
        for index in 0..self.work.window.len() {
            if matches!(
                self.work.window.variable(index).width(),
                Width::I32 | Width::F32
            ) {
                let slot = self.place(self.window_slot() + index as u32);
                let upper_half = Place {
                    offset: slot.offset + 4,
                    ..slot
                };
                let zero = self.b.constant(Width::I32, 0);
                self.b.store(Access::I32, upper_half, zero);
            }
        }
        self.work.window.exposed = true;
        self.slot_address(self.window_slot())
    }

    /// Takes back what a host function may have written.
    pub(super) fn reclaim_window(&mut self) {
        if core::mem::take(&mut self.work.window.exposed) {
            self.reload_window();
        }
    }

    /// The position of an entry that has a variable of this width.
    fn entry_index(&self, index: Value, width: Width) -> Option<usize> {
        let index = usize::try_from(self.b.bits(index)?).ok()?;
        let entry = self.work.window.entries.get(index)?;
        (entry.variable.width() == width && !self.has_output_window()).then_some(index)
    }

    fn entry_place(&self, index: Value) -> Place {
        Place {
            index,
            shift: 3,
            ..self.place(self.window_slot())
        }
    }

    pub(super) fn read_entry(&mut self, index: Value, width: Width) -> Value {
        if let Some(index) = self.entry_index(index, width) {
            let Staged { variable, value } = self.work.window.entries[index];
            return if value == variable {
                self.b.snapshot(value)
            } else {
                value
            };
        }
        self.flush_window();
        self.b.load(width.access(), self.entry_place(index))
    }

    pub(super) fn write_entry(&mut self, index: Value, value: Value) {
        if let Some(index) = self.entry_index(index, value.width()) {
            return self.assign_entry(index, value);
        }
        self.flush_window();
        self.b
            .store(value.width().access(), self.entry_place(index), value);
        self.reload_window();
    }
}
