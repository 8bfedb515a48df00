//! How a body throws, waits, and passes any number of values.
//!
//! Each function needs its site to stand at an instruction whose properties allow what it does, and
//! the types that it is given to be those of the table.

#![allow(
    clippy::undocumented_unsafe_blocks,
    clippy::missing_safety_doc,
    reason = "the module states it once"
)]

use crate::engines::{Body, Flow, Site, Wait, awaited_outputs};
use crate::ids::{Entry, Fiber};
use crate::runtime::{Context, Status, Transfer, known_place};
use crate::spec::Type;
use crate::value::SlotValue;
use crate::word::Word;

/// Runs a function of the runtime that looks at the frame.
#[inline(always)]
unsafe fn published<R>(site: &mut impl Site, work: impl FnOnce(*mut Context) -> R) -> R {
    unsafe {
        site.publish(false);
        let result = work(site.context());
        site.resume(false);
        result
    }
}

/// What the runtime has left in the first argument, unless it failed.
#[inline(always)]
unsafe fn answer<T: Word>(
    site: &mut impl Site,
    ask: impl FnOnce(*mut Context) -> Status,
) -> Option<T> {
    unsafe {
        (published(site, ask) == Status::Done).then(|| T::from_bits((*site.context()).arguments[0]))
    }
}

/// Fails unless `entry` is a function of the running Vm.
#[inline(always)]
pub unsafe fn check_entry(site: &mut impl Site, entry: Entry) -> bool {
    unsafe {
        (*site.context()).known_entries[known_place(entry.to_bits())] == entry.to_bits()
            || published(site, |context| Context::check_entry(context, entry)) == Status::Done
    }
}

#[inline(always)]
pub unsafe fn set_call_info(site: &impl Site, info: u64) {
    unsafe { (*site.context()).call_info = info };
}

/// Hands an enum to the next callee, and gives its environment word.
#[inline(always)]
pub unsafe fn pass_enum_env<V: SlotValue>(site: &impl Site, env: V, mark: u64) -> u64 {
    let [tag, payload] = env.into_slots();
    unsafe { ((*site.context()).call_info, (*site.context()).call_env) = (tag | mark, payload) };
    payload
}

#[inline(always)]
pub unsafe fn send<V: SlotValue>(site: &impl Site, types: &[Type], value: V) {
    for (&ty, bits) in types.iter().zip(value.into_slots()) {
        unsafe { Context::send_slot(site.context(), ty, bits) };
    }
}

/// See `Context::transfer`.
#[inline(always)]
pub unsafe fn transfer(
    site: &mut impl Site,
    to: Transfer,
    sends_window: bool,
    continuation: u16,
    target: u64,
    env: u64,
) -> Flow {
    unsafe {
        site.publish(true);
        let context = site.context();
        match to {
            _ if sends_window || continuation != 0 => {
                let _failed =
                    Context::transfer(context, to, sends_window, continuation, target, env);
            }
            Transfer::Call => Context::begin_call(context, target, env),
            Transfer::Resume => Context::begin_resume(context, target),
            Transfer::Suspend => Context::begin_suspend(context),
            _ => _ = Context::transfer(context, to, false, 0, target, env),
        }
    }
    Flow::Failed
}

/// The slots of a value that is being sent.
#[inline(always)]
pub fn sent_slots<V: SlotValue>(value: V) -> [u64; 2] {
    value.into_slots()
}

/// As `send` and `transfer`, for a wait that the site may serve itself.
#[inline(always)]
pub unsafe fn wait(site: &mut impl Site, wait: Wait, values: &[u64]) -> Flow {
    unsafe {
        site.publish(true);
        if site.begin_wait(wait, values) {
            return Flow::Failed;
        }
        let context = site.context();
        for (&ty, &bits) in wait.types()[0].iter().zip(values) {
            Context::send_slot(context, ty, bits);
        }
        match wait {
            Wait::Call { callee, env, .. } => Context::begin_call(context, callee.to_bits(), env),
            Wait::Resume(fiber, _) => Context::begin_resume(context, fiber.to_bits()),
            Wait::Suspend(_) => Context::begin_suspend(context),
        }
    }
    Flow::Failed
}

/// `core::hint::cold_path`, which is newer than the oldest Rust that we support.
#[cold]
#[inline(always)]
pub fn cold_path() {}

/// Ends a body that can wait, once it has dropped its own values.
#[inline(always)]
pub unsafe fn settle<B: Body>(site: &mut impl Site, flow: Flow) -> Flow {
    unsafe {
        if !matches!(flow, Flow::Failed) {
            return flow;
        }
        let (context, served) = (site.context(), site.finish_wait());
        if served.is_none() && !(*context).is_awaiting() {
            return flow;
        }
        let Some(types) = (const { &awaited_outputs(B::SPEC) }) else {
            let _failed = Context::park_for_await(context);
            return Flow::Failed;
        };
        let types = &types[..B::SPEC.outputs.len()];
        let results = match served {
            Some(results) => results,
            None => {
                let (function, slots) = site.frame();
                Context::await_in_place(context, &*function, slots, types)
            }
        };
        if results.is_null() {
            return Flow::Failed;
        }
        site.resume(true);
        for (position, ty) in types.iter().enumerate() {
            let bits = *results.add(position);
            match ty {
                Type::F32 => site.output(position, <f32 as Word>::from_bits(bits)),
                Type::F64 => site.output(position, f64::from_bits(bits)),
                _ => site.output(position, ty.canonical(bits)),
            }
        }
        Flow::Next
    }
}

#[inline(always)]
pub unsafe fn throw<E: SlotValue>(site: &mut impl Site, exception: E, is_rethrow: bool) -> Flow {
    unsafe {
        site.publish(true);
        Context::begin_throw(site.context(), exception.into_slots(), is_rethrow);
    }
    Flow::Failed
}

#[inline(always)]
pub unsafe fn release_frame(site: &mut impl Site) {
    unsafe {
        let (function, slots) = site.frame();
        if (*function).may_release(slots) {
            let _done = published(site, |context| Context::release_frame(context));
        }
    }
}

#[inline(always)]
pub unsafe fn release_edge(site: &mut impl Site, position: usize, index: u32) {
    unsafe {
        published(site, |context| {
            Context::release_edge(context, position, index)
        })
    };
}

#[inline(always)]
pub unsafe fn extras(site: &impl Site) -> i32 {
    unsafe { (*site.context()).surplus }
}

/// Whether the window is all that the row sends, and is just what the running function returns.
#[inline(always)]
pub unsafe fn returns_exactly(site: &impl Site) -> bool {
    unsafe { extras(site) == 0 && site.window().1 == (*site.frame().0).signature().results().len() }
}

#[inline(always)]
pub unsafe fn vararg_count(site: &mut impl Site) -> u32 {
    unsafe { published(site, |context| Context::vararg_count(context)) }
}

#[inline(always)]
pub unsafe fn vararg<V: SlotValue>(site: &mut impl Site, index: u32) -> V {
    unsafe { V::from_slots(published(site, |context| Context::vararg(context, index)).into()) }
}

#[inline(always)]
pub unsafe fn spread_varargs(site: &mut impl Site, first: u32) {
    unsafe { published(site, |context| Context::spread_varargs(context, first)) };
}

#[inline(always)]
pub unsafe fn spawn<V: SlotValue>(site: &mut impl Site, entry: Entry, env: V) -> Option<Fiber> {
    let [first, second] = env.into_slots();
    unsafe {
        answer(site, |context| {
            Context::spawn_for_row(context, entry, first, second)
        })
    }
}

#[inline(always)]
pub unsafe fn is_finished(site: &mut impl Site, fiber: Fiber) -> Option<bool> {
    unsafe { answer(site, |context| Context::is_finished(context, fiber)) }
}
