//! Running the collector and finalizers, where every root is known.

use std::io::Write;

use super::{Cx, Result, State, call, frames, threads};
use crate::compiler::Reason;
use crate::heap::OutOfMemory;
use crate::heap::event::Event;
use crate::heap::object::{MAX_NESTING, Resource};
use crate::heap::value::Value;

/// For a host function that re-enters. It leaves one value in the open list.
#[inline(always)]
pub fn poll(cx: &mut Cx) -> Result<()> {
    if cx.host().heap.pace.needs_attention() {
        attend(cx)
    } else {
        Ok(())
    }
}

#[cold]
fn attend(cx: &mut Cx) -> Result<()> {
    if cx.host().heap.pace.is_due() {
        collect(cx, cx.host().heap.wants_major())?;
    }
    finalize(cx)
}

/// Allocates, and tries again after a major collection if it must. It runs no finalizer.
#[inline]
pub fn allocating<T>(
    cx: &mut Cx,
    mut allocate: impl FnMut(&mut State) -> std::result::Result<T, OutOfMemory>,
) -> Result<T> {
    if cx.host().heap.pace.is_due() {
        collect(cx, cx.host().heap.wants_major())?;
    }
    allocate(cx.host_mut()).or_else(|_| {
        collect(cx, true)?;
        Ok(allocate(cx.host_mut())?)
    })
}

fn trace(cx: &mut Cx) {
    loop {
        while let Some(thread) = cx.host_mut().heap.propagate() {
            if let Some(fiber) = thread.fiber() {
                let visited = cx.visit_fiber_roots(fiber, |state, root| {
                    state.heap.mark_root(root.get::<Value>().into())
                });
                visited.expect("a thread's fiber lives as long as the thread has it");
            }
        }
        if !cx.host_mut().heap.mark_ephemerons() {
            return;
        }
    }
}

/// It fails only for lack of fuel, once it is done.
#[inline(never)]
pub fn collect(cx: &mut Cx, is_major: bool) -> Result<()> {
    let state = cx.host_mut();
    state.results.reset();
    state.heap.begin_collection(is_major);
    state.mark_roots();
    cx.visit_roots(|state, root| state.heap.mark_root(root.get::<Value>().into()));
    trace(cx);
    cx.host_mut().heap.clear_weak(false);
    cx.host_mut().heap.resurrect();
    trace(cx);
    cx.host_mut().heap.clear_weak(true);
    let dead = cx.host_mut().heap.end_collection();
    free(cx, dead);

    let stack_bytes = cx.fiber_bytes();
    let state = cx.host_mut();
    // Their stacks go on changing, with no barrier.
    state
        .running()
        .chain()
        .for_each(|thread| state.heap.touch(thread.into()));
    state.heap.pace.has_finalizers =
        !state.heap.to_finalize.is_empty() || !state.to_drop.is_empty();
    state.collections.stack_bytes = stack_bytes;
    *(if is_major {
        &mut state.collections.major
    } else {
        &mut state.collections.minor
    }) += 1;
    let work = if is_major {
        state.heap.used_bytes() / 64
    } else {
        0
    };
    cx.charge_fuel(work as u64)
}

fn free(cx: &mut Cx, dead: Vec<Resource>) {
    // A dead thread may be in the middle of a dead function.
    for resource in &dead {
        if let Resource::Thread(thread) = *resource {
            threads::drop_fiber(cx, thread);
        }
    }
    for resource in dead {
        match resource {
            Resource::Prototype(prototype) => {
                for version in &prototype.versions {
                    cx.unload(&version.instance)
                        .expect("a function that runs is in its frame");
                    cx.host_mut().codes.remove(version.entry);
                }
            }
            Resource::Userdata(userdata) => cx.host_mut().to_drop.push(userdata.data.clone()),
            Resource::Thread(_) => {}
        }
        // SAFETY: nothing reaches it.
        unsafe { resource.free() };
    }
}

/// Lets the embedder's code use the API while `body` runs.
pub fn lending<T>(cx: &mut Cx, body: impl FnOnce() -> T) -> T {
    struct Restore(
        std::rc::Rc<std::cell::Cell<*mut Cx<'static>>>,
        *mut Cx<'static>,
    );
    impl Drop for Restore {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    let context = cx.host().context.clone();
    let outer = context.replace(std::ptr::from_mut(cx).cast());
    let _restore = Restore(context, outer);
    body()
}

/// Runs the finalizers that are due. Their errors are warnings.
pub fn finalize(cx: &mut Cx) -> Result<()> {
    let state = cx.host_mut();
    if state.is_finalizing || state.nesting + 8 > MAX_NESTING {
        return Ok(());
    }
    (state.is_finalizing, state.heap.pace.has_finalizers) = (true, false);
    let dead = std::mem::take(&mut state.to_drop);
    lending(cx, || drop(dead));
    let mut outcome = Ok(());
    while let Some(object) = outcome
        .as_ref()
        .ok()
        .and_then(|()| cx.host_mut().heap.to_finalize.pop_front())
    {
        outcome = finalize_one(cx, object);
    }
    cx.host_mut().is_finalizing = false;
    cx.host_mut().results.reset();
    outcome
}

fn finalize_one(cx: &mut Cx, object: Value) -> Result<()> {
    let Some(method) = cx.host().metamethod(object, Event::Gc) else {
        return Ok(());
    };
    if let Err(problem) = call::protected(cx, Value::Nil, |cx| {
        call::relay(cx, Reason::Finalizer, &[method, object])
    })? {
        let message = problem
            .as_string()
            .map_or(&b"error object is not a string"[..], |text| text.bytes());
        warn(cx.host(), &[b"error in __gc (", message, b")"].concat());
    }
    Ok(())
}

pub fn warn(state: &State, message: &[u8]) {
    if state.warnings_are_on {
        _ = std::io::stderr().write_all(&[b"Lua warning: ", message, b"\n"].concat());
    }
}

/// Empties the slots of variables that have left their scope, in the innermost calls. They keep objects
/// alive, which only a script that asks for a collection can tell.
pub fn clear_dead_slots(cx: &mut Cx) {
    const LEVELS: usize = 64;
    let mut calls = Vec::new();
    frames::visit(cx, cx.host().running(), |frame| {
        calls.push(frame);
        if calls.len() < LEVELS {
            std::ops::ControlFlow::Continue(())
        } else {
            std::ops::ControlFlow::Break(())
        }
    });
    for frame in calls {
        let (Some((.., version)), Some(site)) = (frame.place.script(), frame.place.site()) else {
            continue;
        };
        for &local in &version.sites.slots[site.live.into()..] {
            if cx
                .local::<Value>(None, frame.depth, local)
                .is_ok_and(|value| value.address().is_some())
            {
                // A call in the middle of a row keeps its slots.
                _ = cx.set_local(None, frame.depth, local, Value::Nil);
            }
        }
    }
}

/// Runs every finalizer, as when the state is closed.
pub fn close_state(cx: &mut Cx) -> Result<()> {
    cx.host_mut().heap.finalize_all();
    cx.host_mut().heap.pace.set_running(false);
    cx.host_mut().is_finalizing = false;
    finalize(cx)
}
