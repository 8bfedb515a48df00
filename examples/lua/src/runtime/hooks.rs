//! The hooks of the debug library, made of the machine's.

use vm_core::{Event, Hooks};

use super::frames::{self, Code, Place};
use super::state::Transfer;
use super::{Cx, Result, State, call};
use crate::compiler::{Arguments, Reason};
use crate::heap::OutOfMemory;
use crate::heap::object::Thread;
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};

/// Each thread's hook function. It keeps no thread alive.
pub fn functions(state: &mut State) -> std::result::Result<Gc<Table>, OutOfMemory> {
    let table = state.registered("_HOOKKEY")?;
    if table.metatable().is_none() {
        let mode = state.string("k")?;
        table.set_named(&mut state.heap, "__mode", mode)?;
        state.set_metatable(table.into(), Some(table));
    }
    Ok(table)
}

/// Asks the machine for the events that a thread's hook needs.
pub fn apply(cx: &mut Cx, thread: Gc<Thread>) -> Result<()> {
    let (hook, mut events) = (thread.hook, Hooks::new());
    if hook.on_call || hook.on_line {
        events = events.calls().lines();
    }
    if hook.on_return || hook.on_line {
        events = events.returns();
    }
    if hook.count != 0 {
        events = events.count(1);
    }
    match thread.fiber() {
        None if thread != cx.host().running() => Ok(()),
        fiber => cx.set_hooks(fiber, events),
    }
}

pub fn on_event(cx: &mut Cx, event: Event) -> Result<()> {
    let mut thread = cx.host().running();
    let hook = &mut thread.hook;
    if event == Event::Count && hook.countdown > 1 {
        hook.countdown -= 1;
        return Ok(());
    }
    let Some(place) =
        frames::innermost(cx).filter(|place| !place.is_hidden() && !cx.host().is_finalizing)
    else {
        return Ok(());
    };
    let is_seen = place.site().is_some_and(|site| site.line != 0);
    match event {
        Event::Call => {
            (hook.owes_call, hook.last_jump) = (hook.on_call, None);
            if place.script().is_none() || is_seen {
                report_call(cx, &place)
            } else {
                Ok(())
            }
        }
        Event::Count if is_seen && hook.count != 0 => {
            hook.countdown = hook.count;
            report(cx, "count", Value::Nil, None)
        }
        Event::Line if is_seen => {
            report_call(cx, &place)?;
            report_line(cx, &place)
        }
        Event::Return => {
            hook.last_jump = None;
            if !hook.on_return {
                return Ok(());
            }
            let first = cx.returned::<Value>().pop().into();
            let values = cx.host_mut().results.starting_with(first).to_vec();
            report(
                cx,
                "return",
                Value::Nil,
                Some(Transfer {
                    values,
                    is_return: true,
                }),
            )
        }
        _ => Ok(()),
    }
}

fn report_call(cx: &mut Cx, place: &Place) -> Result<()> {
    if !std::mem::take(&mut cx.host().running().hook.owes_call) {
        return Ok(());
    }
    let is_listed = matches!(place.code, Code::Native(convention) if convention.arguments != Arguments::InWindow);
    let values = if is_listed {
        cx.host_mut().results.all().to_vec()
    } else {
        Vec::new()
    };
    let is_tail_call = cx.frame(None, 0)?.is_some_and(|frame| frame.is_tail_call());
    report(
        cx,
        if is_tail_call { "tail call" } else { "call" },
        Value::Nil,
        Some(Transfer {
            values,
            is_return: false,
        }),
    )
}

/// An instruction starts a line if the one that ran before it in its call is on another, or has jumped back.
fn report_line(cx: &mut Cx, place: &Place) -> Result<()> {
    let (mut thread, Some((chunk, _, version))) = (cx.host().running(), place.script()) else {
        return Ok(());
    };
    let (sites, site) = (&version.sites, version.sites.all[place.site]);
    let earlier = match thread.hook.last_jump.map(|jump| jump as usize) {
        Some(jump) if jump >= place.site => None,
        Some(jump) => Some(sites.all[jump].line),
        None => sites.line_before(place.site),
    };
    if thread.hook.on_line && earlier.is_none_or(|line| line != site.line && !chunk.is_stripped) {
        report(
            cx,
            "line",
            place.line().map(|line| line as usize).into(),
            None,
        )?;
    }
    thread.hook.last_jump = site.jumps.then_some(place.site as u32);
    Ok(())
}

fn report(cx: &mut Cx, event: &str, line: Value, transfer: Option<Transfer>) -> Result<()> {
    let state = cx.host_mut();
    let Some(function) = functions(state)?.get(state.running().into()).non_nil() else {
        return Ok(());
    };
    let event = state.string(event)?;
    let open_list = state.results.all().to_vec();
    state.transfer = transfer;
    let outcome = call::holding(cx, &open_list, |cx| {
        call::relay(cx, Reason::Hook, &[function, event, line])
    });
    cx.host_mut().transfer = None;
    cx.host_mut().results.set(&open_list);
    outcome.map(drop)
}
