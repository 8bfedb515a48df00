//! A guest that forwards each call to WASI, and the specification's numbers.

use std::fmt::Write;
use std::path::Path;

use opforge::wasi::Wasi;
use opforge::{Config, Error, Instance, Linker, Module, Store};

pub mod errno {
    pub const SUCCESS: u32 = 0;
    pub const BADF: u32 = 8;
    pub const EXIST: u32 = 20;
    pub const FAULT: u32 = 21;
    pub const FBIG: u32 = 22;
    pub const ILSEQ: u32 = 25;
    pub const INVAL: u32 = 28;
    pub const ISDIR: u32 = 31;
    pub const LOOP: u32 = 32;
    pub const NAMETOOLONG: u32 = 37;
    pub const NOENT: u32 = 44;
    pub const NOSYS: u32 = 52;
    pub const NOTDIR: u32 = 54;
    pub const NOTEMPTY: u32 = 55;
    pub const NOTSOCK: u32 = 57;
    pub const SPIPE: u32 = 70;
    pub const NOTCAPABLE: u32 = 76;
}

pub const PREVIEW_1: &str = "wasi_snapshot_preview1";
pub const UNSTABLE: &str = "wasi_unstable";

pub const MEMORY_BYTES: u64 = 65_536;
/// Where calls put their results.
pub const OUT: u64 = 0;
/// The first directory that a guest is given.
pub const ROOT: u64 = 3;

pub const FOLLOW: u64 = 1;
pub const CREATE: u64 = 1;
pub const DIRECTORY: u64 = 2;
pub const EXCLUSIVE: u64 = 4;
pub const TRUNCATE: u64 = 8;
pub const READ: u64 = 1 << 1;
pub const WRITE: u64 = 1 << 6;
pub const APPEND: u64 = 1;
pub const NONBLOCK: u64 = 4;

/// Every function of the specification, with `i` for an `i32` parameter and `l` for an `i64`.
const FUNCTIONS: &str = "
    args_get:ii args_sizes_get:ii environ_get:ii environ_sizes_get:ii clock_res_get:ii
    clock_time_get:ili fd_advise:illi fd_allocate:ill fd_close:i fd_datasync:i fd_fdstat_get:ii
    fd_fdstat_set_flags:ii fd_fdstat_set_rights:ill fd_filestat_get:ii fd_filestat_set_size:il
    fd_filestat_set_times:illi fd_pread:iiili fd_prestat_get:ii fd_prestat_dir_name:iii
    fd_pwrite:iiili fd_read:iiii fd_readdir:iiili fd_renumber:ii fd_seek:ilii fd_sync:i fd_tell:ii
    fd_write:iiii path_create_directory:iii path_filestat_get:iiiii path_filestat_set_times:iiiilli
    path_link:iiiiiii path_open:iiiiillii path_readlink:iiiiii path_remove_directory:iii
    path_rename:iiiiii path_symlink:iiiii path_unlink_file:iii poll_oneoff:iiii proc_exit:i
    proc_raise:i sched_yield: random_get:ii sock_accept:iii sock_recv:iiiiii sock_send:iiiii
    sock_shutdown:ii";

/// Each function's name, and the letters of its parameters.
pub fn functions() -> impl Iterator<Item = (&'static str, &'static str)> {
    let entries = FUNCTIONS.split_whitespace();
    entries.map(|entry| entry.split_once(':').unwrap())
}

/// Exports each import behind a function of nine `i64`s, so that one typed call serves for all.
fn module_text(module: &str) -> String {
    let (mut imports, mut exports) = (String::new(), String::new());
    for (name, parameters) in functions() {
        if (module, name) == (UNSTABLE, "sock_accept") {
            continue;
        }
        let (mut types, mut arguments) = (String::new(), String::new());
        for (index, letter) in parameters.chars().enumerate() {
            let (ty, narrow) = if letter == 'i' {
                ("i32", "i32.wrap_i64")
            } else {
                ("i64", "")
            };
            write!(types, " {ty}").unwrap();
            write!(arguments, " local.get {index} {narrow}").unwrap();
        }
        let (result, rest) = if name == "proc_exit" {
            ("", "unreachable")
        } else {
            ("i32", "")
        };
        imports += &format!(
            r#"(import "{module}" "{name}" (func ${name} (param{types}) (result {result})))"#
        );
        exports +=
            &format!(r#"(func (export "{name}") (type $forward) {arguments} call ${name} {rest})"#);
    }
    format!(
        r#"(module
            (type $forward (func (param i64 i64 i64 i64 i64 i64 i64 i64 i64) (result i32)))
            {imports}
            (memory (export "memory") 1 1)
            {exports})"#
    )
}

pub struct Guest {
    store: Store,
    instance: Instance,
    unused: u64,
}

impl Guest {
    pub fn new(wasi: Wasi) -> Self {
        Self::with_config(wasi, &Config::new())
    }

    pub fn with_config(wasi: Wasi, config: &Config) -> Self {
        Self::importing(PREVIEW_1, wasi, config)
    }

    pub fn importing(module: &str, wasi: Wasi, config: &Config) -> Self {
        let module = Module::new(module_text(module)).unwrap();
        let mut store = Store::new(config).unwrap();
        let mut linker = Linker::new();
        wasi.define(&mut linker);
        let instance = linker.instantiate(&mut store, &module).unwrap();
        Self {
            store,
            instance,
            unused: 1024,
        }
    }

    /// A guest whose descriptor [`ROOT`] is `folder`.
    pub fn inside(folder: &Path) -> Self {
        let mut wasi = Wasi::new();
        wasi.dir(folder, "/sandbox").unwrap();
        Self::new(wasi)
    }

    pub fn try_call(&mut self, name: &str, arguments: &[u64]) -> Result<u32, Error> {
        let padded: [u64; 9] = std::array::from_fn(|i| arguments.get(i).copied().unwrap_or(0));
        let function = self.instance.func(name)?;
        self.store
            .call::<(u64, u64, u64, u64, u64, u64, u64, u64, u64), u32>(function, padded.into())
    }

    pub fn call(&mut self, name: &str, arguments: &[u64]) -> u32 {
        self.try_call(name, arguments).unwrap()
    }

    #[track_caller]
    pub fn succeed(&mut self, name: &str, arguments: &[u64]) {
        assert_eq!(
            self.call(name, arguments),
            errno::SUCCESS,
            "{name}{arguments:?}"
        );
    }

    pub fn memory(&mut self) -> &mut [u8] {
        self.instance
            .memory("memory")
            .unwrap()
            .bytes_mut(&mut self.store)
            .unwrap()
    }

    pub fn bytes(&mut self, at: u64, len: u64) -> Vec<u8> {
        self.memory()[at as usize..][..len as usize].to_vec()
    }

    /// The little-endian integer of `len` bytes at `at`.
    pub fn number(&mut self, at: u64, len: u64) -> u64 {
        let bytes = self.bytes(at, len).into_iter().rev();
        bytes.fold(0, |number, byte| number << 8 | u64::from(byte))
    }

    /// Copies `bytes` to unused memory, and returns their address and length.
    pub fn put(&mut self, bytes: impl AsRef<[u8]>) -> [u64; 2] {
        let (at, bytes) = (self.unused, bytes.as_ref());
        self.memory()[at as usize..][..bytes.len()].copy_from_slice(bytes);
        self.unused += (bytes.len() as u64).next_multiple_of(8);
        [at, bytes.len() as u64]
    }

    /// Makes an `iovec` array, and returns its address and length.
    pub fn vectors(&mut self, buffers: &[[u64; 2]]) -> [u64; 2] {
        let fields = buffers.iter().flatten().map(|&field| field as u32);
        let [at, _] = self.put(fields.flat_map(u32::to_le_bytes).collect::<Vec<_>>());
        [at, buffers.len() as u64]
    }

    /// Calls a function whose parameters are `before`, a path's address and length, and `after`.
    pub fn with_path(&mut self, name: &str, before: &[u64], path: &str, after: &[u64]) -> u32 {
        let path = self.put(path);
        self.call(name, &[before, &path, after].concat())
    }

    pub fn open_at(&mut self, dir: u64, path: &str, how: u64, rights: u64) -> Result<u64, u32> {
        match self.with_path("path_open", &[dir, FOLLOW], path, &[how, rights, 0, 0, OUT]) {
            errno::SUCCESS => Ok(self.number(OUT, 4)),
            errno => Err(errno),
        }
    }

    pub fn open(&mut self, path: &str, how: u64, rights: u64) -> Result<u64, u32> {
        self.open_at(ROOT, path, how, rights)
    }

    /// A descriptor's flags, its own rights, and those that it passes on.
    pub fn fdstat(&mut self, fd: u64) -> [u64; 3] {
        self.succeed("fd_fdstat_get", &[fd, OUT]);
        [(2, 2), (8, 8), (16, 8)].map(|(offset, len)| self.number(OUT + offset, len))
    }

    /// Polls subscriptions of `N` words. An event is its user data, errno, bytes and flags.
    pub fn poll<const N: usize>(&mut self, subscriptions: &[[u64; N]]) -> Vec<[u64; 4]> {
        let words = subscriptions.as_flattened().iter();
        let [at, _] = self.put(
            words
                .flat_map(|word| word.to_le_bytes())
                .collect::<Vec<_>>(),
        );
        let [events, _] = self.put(vec![0xff; 32 * subscriptions.len()]);
        self.succeed(
            "poll_oneoff",
            &[at, events, subscriptions.len() as u64, OUT],
        );
        let fields = [(0, 8), (8, 2), (16, 8), (24, 2)];
        (0..self.number(OUT, 4))
            .map(|index| fields.map(|(offset, len)| self.number(events + 32 * index + offset, len)))
            .collect()
    }

    pub fn read(&mut self, fd: u64, most: usize) -> Result<String, u32> {
        let buffer = self.put(vec![0; most]);
        let [at, count] = self.vectors(&[buffer]);
        match self.call("fd_read", &[fd, at, count, OUT]) {
            errno::SUCCESS => Ok(self.counted_text(buffer[0])),
            errno => Err(errno),
        }
    }

    pub fn write(&mut self, fd: u64, text: &str) -> u32 {
        let buffer = self.put(text);
        let [at, count] = self.vectors(&[buffer]);
        self.call("fd_write", &[fd, at, count, OUT])
    }

    /// The text at `at`, whose length the last call stored at [`OUT`].
    pub fn counted_text(&mut self, at: u64) -> String {
        let len = self.number(OUT, 4);
        String::from_utf8(self.bytes(at, len)).unwrap()
    }

    pub fn rename(&mut self, from: &str, to: &str) -> u32 {
        let [at, len] = self.put(to);
        self.with_path("path_rename", &[ROOT], from, &[ROOT, at, len])
    }

    pub fn hard_link(&mut self, lookup: u64, from: &str, to: &str) -> u32 {
        let [at, len] = self.put(to);
        self.with_path("path_link", &[ROOT, lookup], from, &[ROOT, at, len])
    }

    pub fn symlink(&mut self, target: &str, link: &str) -> u32 {
        let [at, len] = self.put(link);
        self.with_path("path_symlink", &[], target, &[ROOT, at, len])
    }
}
