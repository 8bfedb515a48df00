//! `debug.getlocal` and `debug.setlocal`.

use std::ops::Range;

use vm_core::Local;

use super::subject;
use crate::compiler::Arguments;
use crate::compiler::sites::Varargs;
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::machine::Machine;
use crate::runtime::frames::{self, Code, Frame};
use crate::runtime::native::{Call, Reply};
use crate::runtime::{Cx, Result};

#[derive(Clone, Copy)]
enum Home {
    Local(Local),
    Operand(usize),
    Item(Gc<Table>, usize),
    /// It can't be changed.
    Copy(Value),
}

type Variable<'a> = (&'a [u8], Home);

const TEMPORARY: &[u8] = b"(temporary)";

fn stored(cx: &Cx, frame: &Frame, home: Home) -> Value {
    match home {
        Home::Local(local) => cx
            .local(frame.fiber, frame.depth, local)
            .unwrap_or(Value::Nil),
        Home::Operand(index) => cx
            .operand(frame.fiber, frame.depth, index)
            .unwrap_or(Value::Nil),
        Home::Item(table, index) => table.item_list()[index],
        Home::Copy(value) => value,
    }
}

fn contents(cx: &Cx, frame: &Frame, home: Home) -> Value {
    let value = stored(cx, frame, home);
    value.as_cell().map_or(value, |cell| cell.value)
}

/// A call's variables and temporaries, and then any values that a hook is being told of.
fn variables<'a>(cx: &Cx, frame: &'a Frame) -> Vec<Variable<'a>> {
    let (mut all, mut temporary) = (Vec::new(), &b"(C temporary)"[..]);
    if let Some((chunk, function, version)) = frame.place.script() {
        let sites = &version.sites;
        for lifetime in sites
            .variables
            .iter()
            .filter(|lifetime| lifetime.sites.contains(&(frame.place.site as u32)))
        {
            let name = if chunk.is_stripped {
                TEMPORARY
            } else {
                chunk.text(function.variables[lifetime.variable as usize].name)
            };
            all.push((
                name,
                lifetime.slot.map_or(Home::Copy(Value::Nil), |slot| {
                    Home::Local(sites.slots[usize::from(slot)])
                }),
            ));
        }
        let info = cx.frame(frame.fiber, frame.depth).ok().flatten();
        let operands = info
            .iter()
            .flat_map(|info| info.operands())
            .enumerate()
            .filter(|operand| *operand.1 == Machine::VALUE);
        all.extend(operands.map(|(index, _)| (TEMPORARY, Home::Operand(index))));
        if frame.is_hooked {
            let unused = sites.slots.len() - usize::from(sites.all[frame.place.site].live);
            all.extend(std::iter::repeat_n(
                (TEMPORARY, Home::Copy(Value::Nil)),
                unused,
            ));
        }
        temporary = TEMPORARY;
    } else if let Code::Native(convention) = frame.place.code
        && convention.arguments == Arguments::InWindow
    {
        all.extend((1..=convention.window).map(|index| {
            (
                temporary,
                Home::Copy(stored(cx, frame, Home::Local(Local::new(index.into())))),
            )
        }));
    }
    let transfer = cx.host().transfer.iter().filter(|_| frame.is_hooked);
    all.extend(
        transfer
            .flat_map(|transfer| &transfer.values)
            .map(|&value| (temporary, Home::Copy(value))),
    );
    all
}

#[cfg(feature = "dap")]
pub fn values<'a>(cx: &'a Cx, frame: &'a Frame) -> impl Iterator<Item = (&'a [u8], Value)> {
    let all = variables(cx, frame).into_iter();
    all.map(|(name, home)| (name, contents(cx, frame, home)))
}

/// The numbers of the variables that a hooked call has been given, or returns.
pub fn transferred(cx: &Cx, frame: &Frame) -> Range<usize> {
    let Some(transfer) = cx.host().transfer.as_ref().filter(|_| frame.is_hooked) else {
        return 0..0;
    };
    let end = variables(cx, frame).len() + 1;
    match frame.place.script() {
        _ if transfer.is_return => end - transfer.values.len()..end,
        Some((_, function, _)) => 1..function.parameters as usize + 1,
        None => 1..end,
    }
}

fn vararg(cx: &Cx, frame: &Frame, index: usize) -> Option<Home> {
    let sites = &frame.place.script()?.2.sites;
    let home = |slot: u16| Home::Local(sites.slots[usize::from(slot)]);
    match sites.varargs.clone() {
        Varargs::InSlots(mut slots) => slots.nth(index).map(home),
        Varargs::Packed(slot) => stored(cx, frame, home(slot))
            .as_table()
            .filter(|list| index < list.item_list().len())
            .map(|list| Home::Item(list, index)),
    }
}

fn find<'a>(cx: &Cx, frame: &'a Frame, number: i64) -> Option<Variable<'a>> {
    let index = usize::try_from(number.unsigned_abs().checked_sub(1)?).ok()?;
    if number < 0 {
        Some((b"(vararg)", vararg(cx, frame, index)?))
    } else {
        variables(cx, frame).get(index).copied()
    }
}

fn frame(call: &mut Call) -> Result<Frame> {
    let (thread, at) = subject(call);
    let frame = usize::try_from(call.int(at)?)
        .ok()
        .and_then(|level| frames::at_level(call.cx, thread, level));
    frame.ok_or_else(|| call.bad(at, "level out of range"))
}

pub fn getlocal(call: &mut Call) -> Result<Reply> {
    let (_, at) = subject(call);
    let number = call.int(at + 1)?;
    if let Some(prototype) = call.arg(at).as_function().map(Gc::prototype) {
        return match prototype.script().filter(|(chunk, function)| {
            !chunk.is_stripped && (1..=function.parameters.into()).contains(&number)
        }) {
            Some((chunk, function)) => {
                call.give_string(chunk.text(function.variables[number as usize - 1].name))
            }
            None => call.give(Value::Nil),
        };
    }
    let frame = frame(call)?;
    let Some((name, home)) = find(call.cx, &frame, number) else {
        return call.give(Value::Nil);
    };
    let (name, value) = (call.state().string(name)?, contents(call.cx, &frame, home));
    call.give_all(&[name, value])
}

pub fn setlocal(call: &mut Call) -> Result<Reply> {
    let (thread, at) = subject(call);
    let (number, frame, value) = (call.int(at + 1)?, frame(call)?, call.any(at + 2)?);
    let Some((name, home)) = find(call.cx, &frame, number) else {
        return call.give(Value::Nil);
    };
    let (owner, outcome) = match (stored(call.cx, &frame, home).as_cell(), home) {
        (Some(mut cell), _) => {
            cell.value = value;
            (cell.into(), Ok(()))
        }
        (_, Home::Item(list, index)) => {
            list.item_list()[index] = value;
            (list.into(), Ok(()))
        }
        (_, Home::Local(local)) => (
            thread.into(),
            call.cx.set_local(frame.fiber, frame.depth, local, value),
        ),
        (_, Home::Operand(index)) => (
            thread.into(),
            call.cx.set_operand(frame.fiber, frame.depth, index, value),
        ),
        (_, Home::Copy(_)) => return call.give(Value::Nil),
    };
    outcome.map_err(|error| call.error(error.to_string()))?;
    call.state().heap.touch(owner);
    call.give_string(name)
}
