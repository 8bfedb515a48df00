//! Where an access to a memory goes, and whether a guard region or a comparison checks it.

use vm_codegen::build::Place;
use vm_codegen::ir::Value;
use vm_codegen::primitive::{Access, Binary, Condition, Conversion, Width};

use super::state::JitSite;
use crate::Word;
use crate::engines::native::{NativeSite, memories};
use crate::runtime::{Fault, MemoryView};

impl JitSite<'_> {
    /// A fault gives the code no chance to publish operands, or to store what a handler reads.
    fn may_fault_in(&self, view: &MemoryView) -> bool {
        let is_published = !self.code.has_managed
            || !(self.materialized..self.height())
                .any(|depth| self.spec.is_managed(self.type_at(depth)));
        let is_caught =
            self.spec.catches_errors && self.code.handler_at(self.spec, self.index).is_some();
        let is_guarded = view.guarded && self.options.catches_faults;
        is_guarded && is_published && !is_caught && self.callers.is_none()
    }

    /// In the function's own memory.
    pub(super) fn own_place(&mut self, access: Access, address: Value, offset: Value) -> Place {
        let guarded = self.may_fault_in(self.memory());
        if !guarded {
            let start = self.sum_of_unsigned(address, offset);
            let end = self
                .b
                .binary_with(Binary::Add, start, access.bytes().into());
            let len = self.memory_size();
            let is_outside = self.b.compare(Condition::GtUnsigned, end, len);
            self.trap_if(is_outside, Fault::OUT_OF_BOUNDS);
        }
        let is_short = |bits: u64| i32::try_from(bits).is_ok();
        let (index, offset) = match (self.b.bits(address), self.b.bits(offset)) {
            (Some(address), Some(offset)) if is_short(address + offset) => {
                (Value::NONE, address + offset)
            }
            (None, Some(offset)) if is_short(offset) => (address, offset),
            _ => (self.sum_of_unsigned(address, offset), 0),
        };
        Place {
            index,
            guarded,
            ..Place::at(self.base, offset as i32)
        }
    }

    fn sum_of_unsigned(&mut self, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|term| self.b.convert(Conversion::ZeroExtend, Width::I64, term));
        self.b.binary(Binary::Add, a, b)
    }

    /// In the memory that the immediate at `position` names, if the offset is known and small enough for a quick check.
    pub(super) fn near_place(
        &mut self,
        position: usize,
        access: Access,
        [address, offset]: [Value; 2],
        may_fault: bool,
    ) -> Option<Place> {
        let pointer = self.pooled_view(position);
        // SAFETY: a pooled view lives as long as its Vm, and no guest code of this Vm is running.
        let view = unsafe { &*<*const MemoryView>::from_bits(self.b.bits(pointer)?) };
        let reach =
            u64::from(u32::try_from(self.b.bits(offset)?).ok()?) + u64::from(access.bytes());
        let (guarded, narrow) = (
            may_fault && self.may_fault_in(view),
            self.b.unwidened(address),
        );
        let is_outside = if guarded && narrow.is_some() {
            self.b.constant(Width::I32, 0)
        } else if guarded {
            self.b
                .compare_with(Condition::AnyBits, address, !0 << view.address_bits)
        } else {
            // A memory never shrinks, so this never wraps.
            let len = (reach <= view.len()).then(|| memories::view_len(self.b, pointer))?;
            let last = self.b.binary_with(Binary::Sub, len, reach);
            self.b.compare(Condition::GtUnsigned, address, last)
        };
        self.trap_if(is_outside, Fault::OUT_OF_BOUNDS);
        let base = match view.guarded {
            _ if core::ptr::eq(view, self.memory()) => self.base,
            true => self.b.address(view.base),
            false => memories::view_base(self.b, pointer),
        };
        let index = narrow
            .filter(|_| guarded && reach <= i32::MAX as u64)
            .unwrap_or(address);
        Some(Place {
            guarded,
            ..memories::place_at(self.b, base, index, offset)
        })
    }
}
