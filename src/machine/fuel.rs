//! Paying for work that has no fixed size.
//!
//! Such work can't pause halfway, so the Vm lets a call that can pause go on without the fuel.
//! What is missing becomes that call's debt, which it pays before it is resumed.

use vm_core::{Error, HostContext, Trap};

use super::Wasm;

/// A block can hold any amount of such work, and the call pauses only at its end.
const MAX_DEBT: u64 = 1 << 24;

#[inline]
pub fn charge(cx: &mut HostContext<'_, Wasm>, fuel: u64) -> Result<(), Error> {
    match cx.fuel() {
        Some(left) if left < fuel => borrow(cx, fuel, fuel - left),
        _ => cx.charge_fuel(fuel),
    }
}

#[cold]
fn borrow(cx: &mut HostContext<'_, Wasm>, fuel: u64, missing: u64) -> Result<(), Error> {
    cx.charge_fuel(fuel)?;
    let debt = &mut cx.host_mut().debt;
    if *debt > MAX_DEBT {
        return Err(Trap::OutOfFuel.into());
    }
    *debt = debt.saturating_add(missing);
    Ok(())
}
