//! What one Vm's interpreter keeps outside its registers.

use core::mem::MaybeUninit;
use core::ptr::null_mut;

use super::direct::Registers;
use super::observe::Observer;
use super::stack::Cpu;
use crate::runtime::Frame;

/// `Context::interpreter`.
pub struct State {
    /// The length of the running function's memory, and for the stack engines its base.
    pub(super) memory_len: u64,
    pub(super) memory_base: *mut u8,
    /// The record beneath those that the innermost run of the interpreter pushed.
    pub(super) base: *mut Frame,
    /// Where handlers leave their registers when they return to their trampoline.
    pub(super) parked_cpu: MaybeUninit<Cpu>,
    pub(super) parked_registers: MaybeUninit<(*const u8, Registers)>,
    pub(super) observer: Observer,
}

impl Default for State {
    fn default() -> Self {
        Self {
            memory_len: 0,
            memory_base: null_mut(),
            base: null_mut(),
            parked_cpu: MaybeUninit::uninit(),
            parked_registers: MaybeUninit::uninit(),
            observer: Observer::default(),
        }
    }
}
