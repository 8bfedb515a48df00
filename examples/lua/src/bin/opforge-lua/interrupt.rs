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

#[cfg(windows)]
pub fn allowing<T>(lua: &Lua, body: impl FnOnce() -> T) -> T {
    use std::sync::atomic::{AtomicBool, Ordering};

    use windows_sys::Win32::System::Console::{CTRL_C_EVENT, SetConsoleCtrlHandler};

    static IS_FIRST: AtomicBool = AtomicBool::new(true);
    /// With 0, the next handler ends the process.
    extern "system" fn on_event(event: u32) -> i32 {
        let handle = HANDLE.get().and_then(Option::as_ref);
        let handle =
            handle.filter(|_| event == CTRL_C_EVENT && IS_FIRST.swap(false, Ordering::Relaxed));
        handle.map(InterruptHandle::interrupt).is_some().into()
    }
    HANDLE.get_or_init(|| lua.interrupt_handle());
    IS_FIRST.store(true, Ordering::Relaxed);
    // SAFETY: the handler, which gets a thread of its own, only stores atomic flags.
    unsafe { SetConsoleCtrlHandler(Some(on_event), 1) };
    let outcome = body();
    // SAFETY: this removes it.
    unsafe { SetConsoleCtrlHandler(Some(on_event), 0) };
    outcome
}

#[cfg(not(any(unix, windows)))]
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
