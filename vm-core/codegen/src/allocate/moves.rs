//! Fills several registers as if at once.

use super::Allocator;
use crate::primitive::Width;
use crate::registers::{Operand, Reg};

#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub to: Reg,
    pub from: Operand,
    pub width: Width,
}

impl Allocator<'_> {
    /// Makes the transfers in `Workspace::passed`, whose targets are distinct.
    pub(super) fn transfer_passed(&mut self) {
        let mut pending = core::mem::take(&mut self.work.passed);
        pending.retain(|transfer| transfer.from != Operand::Reg(transfer.to));
        while !pending.is_empty() {
            let needed = pending
                .iter()
                .fold(0, |set, transfer| set | transfer.from.registers());
            let before = pending.len();
            pending.retain(|&Transfer { to, from, width }| {
                let waits = needed & to.bit() != 0;
                if !waits {
                    self.backend.copy(self.asm, width, to, from);
                }
                waits
            });
            if pending.len() == before {
                // Only cycles are left, and each register in them is read once.
                let Transfer { to, from, width } = pending[0];
                let scratch = self.convention.scratch[usize::from(to.is_float())];
                self.backend.copy(self.asm, width, scratch, from);
                pending[0].from = Operand::Reg(scratch);
            }
        }
        self.work.passed = pending;
    }
}
