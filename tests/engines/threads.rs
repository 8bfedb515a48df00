//! One memory in the stores of several threads.

use std::thread;

use opforge::{Config, Linker, Memory, MemoryType, SharedMemory, Store, Trap};

use crate::support::{Guest, module_v3, on_every_engine};

const MODULE: &str = r#"(import "env" "memory" (memory 1 100 shared))
    (func (export "count") (param i32)
      (loop
        (drop (i32.atomic.rmw.add (i32.const 0) (i32.const 1)))
        (drop (i64.atomic.rmw.xor (i32.const 16) (i64.const 1)))
        (block $locked (loop $lock
          (br_if $locked (i32.eqz (i32.atomic.rmw.cmpxchg (i32.const 4) (i32.const 0) (i32.const 1))))
          (drop (memory.atomic.wait32 (i32.const 4) (i32.const 1) (i64.const -1)))
          (br $lock)))
        (i32.store (i32.const 8) (i32.add (i32.load (i32.const 8)) (i32.const 1)))
        (i32.atomic.store (i32.const 4) (i32.const 0))
        (drop (memory.atomic.notify (i32.const 4) (i32.const 1)))
        (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))
    (func (export "grow") (local $at i32)
      (loop
        (local.set $at (i32.shl (memory.grow (i32.const 1)) (i32.const 16)))
        (i32.store (local.get $at) (local.get $at))
        (i32.atomic.store (i32.const 0) (local.get $at))
        (br_if 0 (i32.lt_u (memory.size) (i32.const 100)))))
    (func (export "follow") (local $at i32)
      (loop
        (drop (i32.load (i32.sub (i32.shl (memory.size) (i32.const 16)) (i32.const 4))))
        (if (local.tee $at (i32.atomic.load (i32.const 0)))
          (then (if (i32.ne (i32.load (local.get $at)) (local.get $at)) (then unreachable))))
        (br_if 0 (i32.lt_u (local.get $at) (i32.const 0x630000)))))
    (func (export "wait") (param i64 i64) (result i32) (memory.atomic.wait64 (i32.const 8) (local.get 0) (local.get 1)))
    (func (export "notify") (param i32) (result i32) (memory.atomic.notify (i32.const 8) (local.get 0)))"#;

fn new_memory(config: &Config) -> SharedMemory {
    let mut store = Store::new(config).unwrap();
    let memory = Memory::of_type(&mut store, MemoryType::new(1, Some(100)).shared());
    memory.unwrap().share(&store).unwrap()
}

fn join(config: &Config, shared: &SharedMemory) -> (Guest, Memory) {
    let mut store = Store::new(config).unwrap();
    // SAFETY: these tests look at the bytes only once the other threads have ended.
    let memory = unsafe { shared.attach(&mut store) }.unwrap();
    let instance = Linker::new()
        .define("env", "memory", memory)
        .instantiate(&mut store, &module_v3(MODULE));
    (
        Guest {
            store,
            instance: instance.unwrap(),
        },
        memory,
    )
}

#[test]
fn no_update_is_lost() {
    on_every_engine(|config| {
        let shared = new_memory(&config);
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    join(&config, &shared)
                        .0
                        .call::<i32, ()>("count", 5001)
                        .unwrap()
                });
            }
        });
        let (guest, memory) = join(&config, &shared);
        let words = memory.bytes(&guest.store).unwrap()[..20].as_chunks().0;
        let words: Vec<_> = words.iter().copied().map(u32::from_le_bytes).collect();
        assert_eq!(words, [15003, 0, 15003, 0, 1]);
    });
}

#[test]
fn a_running_thread_reaches_what_another_adds() {
    on_every_engine(|config| {
        let shared = new_memory(&config);
        let (mut follower, memory) = join(&config, &shared);
        thread::scope(|scope| {
            scope.spawn(|| join(&config, &shared).0.call::<(), ()>("grow", ()).unwrap());
            follower.call::<(), ()>("follow", ()).unwrap();
        });
        assert_eq!(memory.ty(&follower.store).unwrap().pages(), 100);
    });
}

#[test]
fn a_wait_ends_by_a_notice_a_timeout_or_an_interrupt() {
    let config = Config::new().interruptible(true);
    let shared = new_memory(&config);
    let (mut guest, _) = join(&config, &shared);
    let wait = |guest: &mut Guest, expected: i64, timeout: i64| {
        guest.call::<_, i32>("wait", (expected, timeout))
    };
    assert_eq!(wait(&mut guest, 1 << 32, -1).unwrap(), 1);
    assert_eq!(wait(&mut guest, 0, 1_000_000).unwrap(), 2);

    let handle = guest.store.interrupt_handle().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(std::time::Duration::from_millis(30));
            handle.interrupt();
        });
        assert_eq!(
            wait(&mut guest, 0, -1).unwrap_err().trap(),
            Some(&Trap::Interrupted)
        );
    });
    assert_eq!(guest.call::<i32, i32>("notify", -1).unwrap(), 0);

    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                assert_eq!(
                    wait(&mut join(&Config::new(), &shared).0, 0, -1).unwrap(),
                    0
                )
            });
        }
        let mut woken = 0;
        while woken < 2 {
            let now: i32 = guest.call("notify", 1).unwrap();
            assert!(now <= 1);
            woken += now;
        }
    });
}
