//! Finding the code for a call, and compiling it the first time.

use std::rc::Rc;

use vm_core::{Entry, Word};

use super::frames::Code;
use super::names::Operand;
use super::results::MAX_VALUES;
use super::{Cx, Result, fail};
use crate::compiler::{self, Arguments, Convention, MAX_COUNTED, Reason};
use crate::heap::event::Event;
use crate::heap::object::{Closure, ENTRIES, Prototype};
use crate::heap::value::{Gc, Value};
use crate::syntax::dump::library_function;

/// The longest chain of `__call`, `__index` or `__newindex`.
pub const MAX_CHAIN: usize = 2000;
/// About what the machine keeps for an instruction.
const BYTES_PER_SITE: usize = 100;

/// The entry for a call whose window is `args`. If it is open, its last value starts the open list.
pub fn link(cx: &mut Cx, args: &mut [Value], is_open: bool) -> Result<Entry> {
    let (window, state) = (args.len() - 1, cx.host_mut());
    let is_open = is_open && state.results.count != 1;
    if let Some(function) = args[0]
        .as_function()
        .filter(|_| !is_open && window <= MAX_COUNTED)
    {
        return in_window(cx, function, window);
    } else if !is_open && let Some(Value::Function(method)) = state.metamethod(args[0], Event::Call)
    {
        state.results.set(args);
        args[0] = Value::Function(method);
        return listed(cx, Gc::new(method), window);
    } else if is_open {
        state.results.starting_with(args[window]);
        state.results.prepend(&args[1..window]);
    } else {
        state.results.set(&args[1..]);
    }
    for _ in 0..MAX_CHAIN {
        let state = cx.host_mut();
        if state.results.count as usize > MAX_VALUES {
            return Err(fail::here(cx, "stack overflow"));
        } else if let Some(function) = args[0].as_function() {
            return listed(cx, function, window);
        }
        let Some(method) = state.metamethod(args[0], Event::Call) else {
            return Err(fail::wrong_type(cx, "call", args[0], Some(Operand::Callee)));
        };
        state
            .results
            .prepend(&[std::mem::replace(&mut args[0], method)]);
    }
    Err(fail::here(cx, "'__call' chain too long; possible loop"))
}

/// The entry for a call with all its arguments in its window.
#[inline]
pub fn in_window(cx: &mut Cx, function: Gc<Closure>, argc: usize) -> Result<Entry> {
    if let Some(entry) = known(function, argc) {
        return Ok(entry);
    }
    let mut prototype = function.prototype();
    let entry = version(cx, prototype, argc, None)?;
    if argc < ENTRIES {
        prototype.entries[argc] = entry.to_bits();
    }
    Ok(entry)
}

/// The same, if rows can find it.
#[inline(always)]
pub fn known(function: Gc<Closure>, argc: usize) -> Option<Entry> {
    let bits = *function.prototype().entries.get(argc)?;
    (bits != 0).then(|| Entry::from_bits(bits))
}

/// The entry for a call with all its arguments in the open list.
pub fn listed(cx: &mut Cx, function: Gc<Closure>, window: usize) -> Result<Entry> {
    let count = cx.host().results.count;
    cx.charge_fuel((count / 4).into())?;
    let (mut prototype, shape) = (function.prototype(), (window as u16, count));
    if let Some((_, entry)) = prototype.last_listed.filter(|last| last.0 == shape) {
        return Ok(entry);
    }
    let entry = version(cx, prototype, window, Some(count as usize))?;
    prototype.last_listed = Some((shape, entry));
    Ok(entry)
}

fn version(
    cx: &mut Cx,
    mut prototype: Gc<Prototype>,
    window: usize,
    listed: Option<usize>,
) -> Result<Entry> {
    let mut convention = Convention {
        window: window as u16,
        arguments: listed.map_or(Arguments::InWindow, |_| Arguments::Any),
    };
    if let Some(native) = prototype.native {
        let Some(script) = native
            .script
            .filter(|_| listed.unwrap_or(window) >= native.least_arguments)
        else {
            return native_entry(cx, convention, native.stops);
        };
        if prototype.source.is_none() {
            let chunk =
                library_function(script, native.upvalues).expect("the library's functions parse");
            let main = chunk.main();
            prototype.source = Some((Rc::new(chunk), main));
        }
    }
    let (chunk, id) = prototype
        .source
        .as_ref()
        .expect("any other function has source");
    convention.arguments = match listed {
        Some(_) if !chunk[*id].is_vararg => Arguments::Counted(0),
        Some(count @ ..=MAX_COUNTED) => Arguments::Counted(count as u8),
        _ => convention.arguments,
    };
    match prototype
        .versions
        .iter()
        .find(|version| version.convention == convention)
    {
        Some(version) => Ok(version.entry),
        None => compile(cx, prototype, convention),
    }
}

#[inline(never)]
fn compile(cx: &mut Cx, mut prototype: Gc<Prototype>, convention: Convention) -> Result<Entry> {
    let (chunk, id) = prototype.source.clone().expect("it has been parsed");
    let heap = &mut cx.host_mut().heap;
    heap.touch_prototype(prototype);
    for &child in &chunk[id].children[prototype.children.len()..] {
        let child = heap.prototype(
            None,
            Some((Rc::clone(&chunk), child)),
            chunk[child].upvalues.len() as u8,
        )?;
        prototype.children.push(child);
    }
    let version = Rc::new(compiler::compile(cx, &chunk, id, prototype, convention)?);
    let (entry, sites) = (version.entry, version.sites.all.len());
    prototype.versions.push(Rc::clone(&version));
    prototype.bytes += sites * BYTES_PER_SITE;
    cx.host_mut()
        .codes
        .add(entry, Code::Compiled(prototype, version));
    cx.host_mut().heap.charge(sites * BYTES_PER_SITE)?;
    cx.charge_fuel(sites as u64)?;
    Ok(entry)
}

fn native_entry(cx: &mut Cx, convention: Convention, stops: bool) -> Result<Entry> {
    if let Some(&entry) = cx.host().codes.natives.get(&(convention, stops)) {
        return Ok(entry);
    }
    let entry = compiler::compile_native(cx, convention, stops)?;
    let codes = &mut cx.host_mut().codes;
    codes.natives.insert((convention, stops), entry);
    codes.add(entry, Code::Native(convention));
    Ok(entry)
}

/// Code that takes a callee and `argc` arguments, which must be the same for each reason.
#[inline]
pub fn relay(cx: &mut Cx, reason: Reason, argc: u16) -> Result<Entry> {
    if let Some(entry) = cx.host().codes.relays[reason as usize] {
        return Ok(entry);
    }
    let entry = compiler::compile_relay(cx, reason, argc)?;
    let state = cx.host_mut();
    match reason {
        Reason::Test => state.test_relay = entry.to_bits(),
        Reason::Assignment => state.assignment_relay = entry.to_bits(),
        _ => {}
    }
    let codes = &mut state.codes;
    codes.relays[reason as usize] = Some(entry);
    codes.add(entry, Code::Relay(reason));
    Ok(entry)
}
