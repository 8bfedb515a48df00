//! How time and memory grow when each shape of program gets ten times as large.

#[path = "../tests/engines/shapes.rs"]
mod shapes;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use opforge::{Config, Engine, Linker, Module, Store};

use shapes::{SHAPES, Shape};

const RUNS: usize = 3;

const UNEVEN_TARGETS: Shape = Shape {
    name: "br_table heights and values",
    full_size: 3_000,
    generate: uneven_targets,
};

/// Each target has one more operand beneath it than the next, and the jump carries a third as many
/// values as there are targets. The middle one adds them to the operand beneath.
fn uneven_targets(targets: u32) -> (String, u32) {
    let (values, taken) = (targets / 3, targets / 2);
    let each =
        |count, text: &dyn Fn(u32) -> String| (0..count).map(text).collect::<Vec<_>>().join("\n");
    let results = " i32".repeat(values as usize);
    let opens = each(targets, &|n| format!("i32.const {n} block (type $values)"));
    let pushes = each(values, &|n| format!("local.get 0 i32.const {n} i32.mul"));
    let depths = each(targets, &|depth| depth.to_string());
    let closes = each(targets, &|depth| {
        if depth == taken {
            format!("end {} return", "i32.add ".repeat(values as usize))
        } else {
            format!("end i32.const {depth} return")
        }
    });
    let text = format!(
        "(type $values (func (result{results})))
         (func (export \"run\") (param i32) (result i32)
           {opens} {pushes} local.get 0 i32.const {taken} i32.mul br_table {depths} {closes})"
    );
    (text, (0..values).sum::<u32>() + targets - 1 - taken)
}

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

impl Counting {
    fn count(freed: usize, allocated: usize) {
        LIVE.fetch_sub(freed, Relaxed);
        PEAK.fetch_max(LIVE.fetch_add(allocated, Relaxed) + allocated, Relaxed);
    }
}

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        Self::count(0, layout.size());
        // SAFETY: the caller's contract is the system's.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        Self::count(layout.size(), 0);
        // SAFETY: as for `alloc`.
        unsafe { System.dealloc(address, layout) }
    }

    unsafe fn realloc(&self, address: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        Self::count(layout.size(), size);
        // SAFETY: as for `alloc`.
        unsafe { System.realloc(address, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Program {
    binary: Vec<u8>,
    result: u32,
}

impl Program {
    fn new(shape: &Shape, size: u32) -> Self {
        let (text, result) = (shape.generate)(size);
        let tokens = wast::parser::ParseBuffer::new(&text).unwrap();
        let binary = wast::parser::parse::<wast::Wat<'_>>(&tokens)
            .unwrap()
            .encode()
            .unwrap();
        Self { binary, result }
    }

    /// The least milliseconds from the binary to the result, and the most bytes of heap and code.
    fn measure(&self, engine: Engine) -> (f64, f64) {
        let run = || {
            let before = LIVE.load(Relaxed);
            PEAK.store(before, Relaxed);
            let started = Instant::now();
            let module = Module::new(&*self.binary).unwrap();
            let mut store = Store::new(&Config::new().engine(engine)).unwrap();
            let run = Linker::new()
                .instantiate(&mut store, &module)
                .unwrap()
                .func("run")
                .unwrap();
            assert_eq!(store.call::<u32, u32>(run, 1).unwrap(), self.result);
            let time = started.elapsed().as_secs_f64() * 1e3;
            (
                time,
                (PEAK.load(Relaxed) - before) as f64 + store.stats().machine_code_bytes as f64,
            )
        };
        // A thread keeps the JIT's buffers, so a later run on it would seem to need no memory.
        (0..RUNS)
            .map(|_| thread::scope(|scope| scope.spawn(run).join().unwrap()))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap()
    }
}

fn main() {
    let engines: Vec<_> = Engine::ALL
        .iter()
        .copied()
        .filter(|engine| engine.is_available())
        .collect();
    println!(
        "Time to load and run each shape at full size, and (time, peak memory) as multiples of those at a tenth of it.\n"
    );
    let names: Vec<_> = engines.iter().map(|engine| engine.name()).collect();
    println!("| shape | size | {} |", names.join(" | "));
    println!("|---|--:|{}", "--:|".repeat(engines.len()));
    for shape in SHAPES.iter().chain([&UNEVEN_TARGETS]) {
        let (small, large) = (
            Program::new(shape, shape.full_size / 10),
            Program::new(shape, shape.full_size),
        );
        print!("| {} | {} |", shape.name, shape.full_size);
        for &engine in &engines {
            let (small, large) = (small.measure(engine), large.measure(engine));
            print!(
                " {:.0} ms ({:.0}, {:.0}) |",
                large.0,
                large.0 / small.0,
                large.1 / small.1
            );
        }
        println!();
    }
}
