//! Ctrl-C. The first raises an error in the script, and a second ends the process.

use std::sync::OnceLock;

use opforge_lua::{InterruptHandle, Lua};

static HANDLE: OnceLock<Option<InterruptHandle>> = OnceLock::new();

/// Runs Lua code that Ctrl-C can interrupt.
#[cfg(unix)]
pub fn allowing<T>(lua: &Lua, body: impl FnOnce() -> T) -> T {
    extern "C" fn on_signal(_: libc::c_int) {
        // SAFETY: a handler may call `signal`.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
        HANDLE
            .get()
            .into_iter()
            .flatten()
            .for_each(InterruptHandle::interrupt);
    }
    HANDLE.get_or_init(|| lua.interrupt_handle());
    // SAFETY: the handler only stores an atomic flag. With no `SA_RESTART`, it also ends a read that waits.
    unsafe {
        let action = libc::sigaction {
            sa_sigaction: on_signal as *const () as usize,
            ..std::mem::zeroed()
        };
        libc::sigaction(libc::SIGINT, &action, std::ptr::null_mut());
    }
    let outcome = body();
    // SAFETY: that is the default.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
    outcome
}

#[cfg(not(unix))]
pub fn allowing<T>(lua: &Lua, body: impl FnOnce() -> T) -> T {
    HANDLE.get_or_init(|| lua.interrupt_handle());
    body()
}

/// Has a closed pipe end the process quietly, as it ends `lua`. Rust ignores that signal.
pub fn end_on_broken_pipe() {
    #[cfg(unix)]
    // SAFETY: that is the default.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
    }
}
