//! Stores that move between threads.

use std::io::{self, Write};
use std::rc::Rc;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use opforge::wasi::SendWasi;
use opforge::{Caller, Config, ErrorKind, Linker, SendLinker, SendStore};

use crate::support::{module, on_every_engine};

#[test]
fn a_store_goes_on_where_it_was_on_another_thread() {
    let module = module(
        r#"(import "host" "double" (func $double (param i32) (result i32)))
        (memory 1) (data (i32.const 0) "\01")
        (func (export "next") (result i32)
            (i32.store (i32.const 0) (call $double (i32.load (i32.const 0))))
            (i32.load (i32.const 0)))"#,
    );
    let mut linker = SendLinker::new();
    linker.func("host", "double", |_: &mut Caller, n: i32| Ok(n * 2));
    on_every_engine(|config| {
        let mut store = SendStore::new(&config).unwrap();
        let instance = linker.instantiate(&mut store, &module).unwrap();
        for expected in [2, 4, 8] {
            let instance = instance.clone();
            let turn = thread::spawn(move || {
                let next = instance.func("next").unwrap();
                assert_eq!(store.call::<(), i32>(next, ()).unwrap(), expected);
                store
            });
            store = turn.join().unwrap();
        }
    });
}

#[test]
fn a_closure_that_may_not_be_send_is_kept_out() {
    let (local, mut linker) = (Rc::new(1), Linker::new());
    linker.func("host", "get", move |_: &mut Caller, (): ()| Ok(*local));
    let mut store = SendStore::new(&Config::new()).unwrap();
    let importer = module(r#"(import "host" "get" (func (result i32)))"#);
    let error = linker.instantiate(&mut store, &importer).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    linker.instantiate(&mut store, &module("(func)")).unwrap();
}

struct Pipe(Sender<Vec<u8>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn wasi_moves_with_the_store() {
    let module = module(
        r#"(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
        (memory 1) (data (i32.const 0) "\08\00\00\00\02\00\00\00hi")
        (func (export "run") (result i32) (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))"#,
    );
    let ((sender, receiver), mut wasi, mut linker) =
        (channel(), SendWasi::new(), SendLinker::new());
    wasi.stdout(Pipe(sender));
    wasi.define(&mut linker);
    let mut store = SendStore::new(&Config::new()).unwrap();
    let run = linker
        .instantiate(&mut store, &module)
        .unwrap()
        .func("run")
        .unwrap();
    let errno = thread::spawn(move || store.call::<(), i32>(run, ()));
    assert_eq!(errno.join().unwrap().unwrap(), 0);
    assert_eq!(receiver.recv().unwrap(), b"hi");
}
