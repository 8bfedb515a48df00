//! Moves a call's arguments and result between slots and the save area.

use vm_codegen::primitive::Width;
use vm_codegen::registers::Convention;

use crate::Word;
use crate::engines::native::width_of;
use crate::runtime::{Context, Function};

/// Each parameter that travels in a register: its slot, its register's index, and its width.
#[inline]
pub fn register_params(
    convention: &Convention,
    function: &Function,
) -> impl Iterator<Item = (usize, usize, Width)> {
    let widths = function
        .signature()
        .params()
        .iter()
        .map(|ty| width_of(function.spec(), *ty));
    let registers = convention
        .argument_registers(widths.clone())
        .zip(widths)
        .enumerate();
    registers.filter_map(|(slot, (reg, width))| Some((slot, reg?.index(), width)))
}

/// The index and the width of the register that holds a function's only result.
#[inline]
pub fn register_result(convention: &Convention, function: &Function) -> Option<(usize, Width)> {
    let [ty] = *function.signature().results() else {
        return None;
    };
    let width = width_of(function.spec(), ty);
    Some((
        convention.results[usize::from(width.is_float())].index(),
        width,
    ))
}

/// # Safety
///
/// `context` is the function's, and `slots` holds its arguments.
#[inline]
pub unsafe fn load_arguments(
    context: *mut Context,
    convention: &Convention,
    function: &Function,
    slots: *mut u64,
    env: u64,
) {
    // SAFETY: the caller vouches for the context and the arguments.
    unsafe {
        let registers = &mut (*context).save_area.registers;
        if let Some(count) = function.word_params {
            for (slot, register) in convention.arguments[0]
                .iter()
                .take(count.into())
                .enumerate()
            {
                let mask = u64::MAX >> (32 * (function.narrow_params >> slot & 1));
                registers[register.index()] = slots.add(slot).read() & mask;
            }
        } else {
            for (slot, register, width) in register_params(convention, function) {
                registers[register] = slots.add(slot).read() & width.mask();
            }
        }
        registers[convention.env.index()] = env;
    }
}

/// What the base register must hold in `function`.
///
/// # Safety
///
/// `context` is the function's.
#[inline]
pub unsafe fn set_base(context: *mut Context, convention: &Convention, function: &Function) {
    // SAFETY: the context is live, and so is the memory view of its function.
    unsafe {
        let has_memory = (*context).generated.spec.uses_memory;
        let base = if has_memory {
            function.memory.as_ref().base.to_bits()
        } else {
            context.to_bits()
        };
        (*context).save_area.registers[convention.base.index()] = base;
    }
}
