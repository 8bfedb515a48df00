//! Every function of WASI: its WebAssembly parameters, and what serves it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::abi::Snapshot;
use super::errno::{Errno, Result};
use super::memory::{Memory, Span};
use super::metadata::NewTimes;
use super::open::OpenRequest;
use super::paths::GuestPath;
use super::{Exit, Wasi, process};
use crate::{Caller, Error, Linker};

/// A call pays one unit of fuel for this many bytes of guest memory that it reads or writes.
const BYTES_PER_FUEL: u64 = 64;

/// Defines functions that return an errno. A parameter without a type is a `u32`.
macro_rules! define {
    ($linker:ident, $module:expr, $shared:ident, |$wasi:ident, $memory:ident| {
        $($name:ident($($param:ident $(: $type:ty)?),*) => $body:expr;)*
    }) => {$({
        let shared = Arc::clone($shared);
        let function = move |caller: &mut Caller, ($($param),*): ($(define!(@type $($type)?)),*)| {
            serve(&shared, caller, &|mut $wasi, $memory| $body)
        };
        $linker.func($module, stringify!($name), function);
    })*};
    (@type) => { u32 };
    (@type $type:ty) => { $type };
}

impl Wasi {
    /// Defines all of WASI in `linker`, as `wasi_snapshot_preview1` and as the older `wasi_unstable`.
    /// The instances that it makes share this one system.
    pub fn define(self, linker: &mut Linker) {
        #[expect(
            clippy::arc_with_non_send_sync,
            reason = "that of a `SendWasi` is both"
        )]
        let shared = Arc::new(Mutex::new(self));
        for snapshot in [Snapshot::Preview0, Snapshot::Preview1] {
            define_snapshot(linker, snapshot, &shared);
        }
    }
}

#[expect(
    unused_mut,
    unused_parens,
    unused_variables,
    reason = "the functions are written in one form"
)]
fn define_snapshot(linker: &mut Linker, snapshot: Snapshot, shared: &Arc<Mutex<Wasi>>) {
    let module = snapshot.module();
    linker.func(module, "proc_exit", |_: &mut Caller, status: i32| {
        Err::<(), _>(Error::host(Exit(status)))
    });
    define!(linker, module, shared, |wasi, memory| {
        args_get(pointers, text) => wasi.args_get(memory, pointers, text);
        args_sizes_get(count, bytes) => wasi.args_sizes_get(memory, count, bytes);
        environ_get(pointers, text) => wasi.environ_get(memory, pointers, text);
        environ_sizes_get(count, bytes) => wasi.environ_sizes_get(memory, count, bytes);
        random_get(at, len) => process::random_get(memory, Span { at, len });
        sched_yield() => process::sched_yield();
        proc_raise(signal) => Err(Errno::NOSYS);

        clock_res_get(clock, out) => wasi.clock_res_get(memory, clock, out);
        clock_time_get(clock, precision: u64, out) => wasi.clock_time_get(memory, clock, out);
        poll_oneoff(subscriptions, events, count, out) =>
            Wasi::poll_oneoff(wasi, memory, snapshot, subscriptions, events, count, out);

        fd_read(fd, at, len, out) => wasi.fd_read(memory, fd, Span { at, len }, out);
        fd_write(fd, at, len, out) => wasi.fd_write(memory, fd, Span { at, len }, out);
        fd_pread(fd, at, len, offset: u64, out) =>
            wasi.fd_pread(memory, fd, Span { at, len }, offset, out);
        fd_pwrite(fd, at, len, offset: u64, out) =>
            wasi.fd_pwrite(memory, fd, Span { at, len }, offset, out);
        fd_seek(fd, offset: i64, whence, out) =>
            wasi.fd_seek(memory, snapshot, fd, offset, whence, out);
        fd_tell(fd, out) => wasi.fd_tell(memory, fd, out);

        fd_advise(fd, offset: u64, len: u64, advice) => wasi.fd_advise(fd, len, advice);
        fd_allocate(fd, offset: u64, len: u64) => wasi.fd_allocate(fd, offset, len);
        fd_close(fd) => wasi.fd_close(fd);
        fd_datasync(fd) => wasi.fd_datasync(fd);
        fd_sync(fd) => wasi.fd_sync(fd);
        fd_fdstat_get(fd, out) => wasi.fd_fdstat_get(memory, fd, out);
        fd_fdstat_set_flags(fd, flags) => wasi.fd_fdstat_set_flags(fd, flags);
        fd_fdstat_set_rights(fd, base: u64, inheriting: u64) =>
            wasi.fd_fdstat_set_rights(fd, base, inheriting);
        fd_filestat_get(fd, out) => wasi.fd_filestat_get(memory, snapshot, fd, out);
        fd_filestat_set_size(fd, size: u64) => wasi.fd_filestat_set_size(fd, size);
        fd_filestat_set_times(fd, accessed: u64, modified: u64, which) =>
            wasi.fd_filestat_set_times(fd, NewTimes::decode(accessed, modified, which)?);
        fd_prestat_get(fd, out) => wasi.fd_prestat_get(memory, fd, out);
        fd_prestat_dir_name(fd, at, len) =>
            wasi.fd_prestat_dir_name(memory, fd, Span { at, len });
        fd_readdir(fd, at, len, cookie: u64, out) =>
            wasi.fd_readdir(memory, fd, Span { at, len }, cookie, out);
        fd_renumber(from, to) => wasi.fd_renumber(from, to);

        path_open(fd, lookup, at, len, oflags, rights: u64, inheriting: u64, fdflags, out) => {
            let request = OpenRequest { lookup, oflags, rights, fdflags };
            wasi.path_open(memory, GuestPath(fd, at, len), request, out)
        };
        path_create_directory(fd, at, len) =>
            wasi.path_create_directory(memory, GuestPath(fd, at, len));
        path_remove_directory(fd, at, len) =>
            wasi.path_remove_directory(memory, GuestPath(fd, at, len));
        path_unlink_file(fd, at, len) => wasi.path_unlink_file(memory, GuestPath(fd, at, len));
        path_rename(fd, at, len, to_fd, to_at, to_len) =>
            wasi.path_rename(memory, GuestPath(fd, at, len), GuestPath(to_fd, to_at, to_len));
        path_link(fd, lookup, at, len, to_fd, to_at, to_len) => {
            let to = GuestPath(to_fd, to_at, to_len);
            wasi.path_link(memory, lookup, GuestPath(fd, at, len), to)
        };
        path_symlink(at, len, fd, link_at, link_len) =>
            wasi.path_symlink(memory, Span { at, len }, GuestPath(fd, link_at, link_len));
        path_readlink(fd, link_at, link_len, at, len, out) =>
            wasi.path_readlink(memory, GuestPath(fd, link_at, link_len), Span { at, len }, out);
        path_filestat_get(fd, lookup, at, len, out) =>
            wasi.path_filestat_get(memory, snapshot, lookup, GuestPath(fd, at, len), out);
        path_filestat_set_times(fd, lookup, at, len, accessed: u64, modified: u64, which) => {
            let times = NewTimes::decode(accessed, modified, which)?;
            wasi.path_filestat_set_times(memory, lookup, GuestPath(fd, at, len), times)
        };

        sock_recv(fd, at, len, flags, out, out_flags) => wasi.not_a_socket(fd);
        sock_send(fd, at, len, flags, out) => wasi.not_a_socket(fd);
        sock_shutdown(fd, how) => wasi.not_a_socket(fd);
    });
    if snapshot == Snapshot::Preview1 {
        define!(linker, module, shared, |wasi, memory| {
            sock_accept(fd, flags, out) => wasi.not_a_socket(fd);
        });
    }
}

fn serve(
    shared: &Mutex<Wasi>,
    caller: &mut Caller,
    call: &dyn Fn(MutexGuard<'_, Wasi>, &mut Memory) -> Result,
) -> std::result::Result<u32, Error> {
    let mut memory = Memory::new(caller.memory());
    let wasi = shared.lock().unwrap_or_else(PoisonError::into_inner);
    let outcome = call(wasi, &mut memory);
    let fuel = memory.touched() / BYTES_PER_FUEL;
    caller.charge_fuel(fuel)?;
    Ok(outcome.err().map_or(0, |errno| errno.0.into()))
}
