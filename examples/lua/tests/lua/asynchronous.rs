//! Scripts that wait for futures.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use opforge_lua::{Error, Function, Lua, Options, Result};

use crate::support::states;

/// States with `later(n)`, which gives `n` after it has been polled as often, and fails for 0.
fn waiting_states() -> impl Iterator<Item = Lua> {
    states(Options::new().gc_stress(1)).inspect(|lua| {
        let later = lua.create_async_function(|_, polls: u32| async move {
            let mut left = 0..polls;
            poll_fn(|_| left.next().map_or(Poll::Ready(()), |_| Poll::Pending)).await;
            if polls == 0 {
                Err(Error::runtime("too soon"))
            } else {
                Ok(polls)
            }
        });
        lua.globals().set("later", later.unwrap()).unwrap();
    })
}

fn poll<F: Future>(future: std::pin::Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

fn finish<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(outcome) = poll(future.as_mut()) {
            return outcome;
        }
    }
}

#[test]
fn a_script_waits_inside_pcall_metamethods_and_coroutines() {
    let script = "local lazy = setmetatable({}, { __index = function(_, n) return later(n) end })
        local sum = 0
        for n in coroutine.wrap(function() for i = 1, 4 do coroutine.yield(lazy[i]) end end) do sum = sum + n end
        return sum, select(2, pcall(later, 0))";
    for lua in waiting_states() {
        assert_eq!(
            finish(lua.load(script).eval_async::<(i64, String)>()).unwrap(),
            (10, "too soon".into())
        );
    }
}

#[test]
fn calls_take_turns() {
    for lua in waiting_states() {
        let log = Rc::new(RefCell::new(Vec::new()));
        let shared = log.clone();
        let note = lua.create_function(move |_, entry: String| {
            shared.borrow_mut().push(entry);
            Ok(())
        });
        lua.globals().set("note", note.unwrap()).unwrap();
        let work: Function = lua.load("function(name, n) for i = 1, 2 do local t = { name .. i } later(n) note(t[1]) end end").eval().unwrap();
        let (mut slow, mut quick) = (
            pin!(work.call_async::<()>(("slow", 3))),
            pin!(work.call_async::<()>(("quick", 2))),
        );
        while poll(slow.as_mut()).is_pending() & poll(quick.as_mut()).is_pending() {}
        finish(slow).unwrap();
        assert_eq!(*log.borrow(), ["quick1", "slow1", "quick2", "slow2"]);
    }
}

#[test]
fn dropping_a_call_frees_what_it_held() {
    for lua in waiting_states() {
        let script = "local held = setmetatable({}, { __gc = function() freed = true end }) coroutine.wrap(later)(9) reached = true";
        let mut call = Box::pin(lua.load(script).exec_async());
        assert!(poll(call.as_mut()).is_pending());
        lua.gc_collect().unwrap();
        assert!(!lua.globals().get::<bool>("freed").unwrap());
        drop(call);
        lua.gc_collect().unwrap();
        assert_eq!(
            lua.load("freed, reached").eval::<(bool, bool)>().unwrap(),
            (true, false)
        );
    }
}

#[test]
fn waiting_where_it_is_impossible_is_an_error() {
    let refusal = |outcome: Result<()>| {
        outcome
            .unwrap_err()
            .to_string()
            .contains("attempt to wait outside an async call")
    };
    for lua in waiting_states() {
        assert!(refusal(lua.load("later(1)").exec()));
        assert!(refusal(finish(
            lua.load("('1'):gsub('.', later)").eval_async()
        )));
    }
}
