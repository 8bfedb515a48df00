//! A machine with records, a cache and facts about them, and a loop to run on it.

use vm_core::{Config, Entry, Error, HostContext, Linkage, Unit, Vm};

vm_macros::machine!("tests/control/records.toml");

#[derive(Default)]
#[repr(C)]
pub struct Record {
    pub shape: u32,
    fields: *mut i64,
    count: i64,
    /// The same as `fields`, but no fact is stated of it.
    alias: *mut i64,
}

#[repr(C)]
pub struct Cache {
    shape: u32,
    position: u32,
}

#[derive(Default)]
pub struct Run {
    next: usize,
    end: usize,
    is_due: bool,
}

/// How many records a run has room for.
const CELLS: usize = 8;

pub struct World {
    run: *mut Run,
    /// The memory of each run so far.
    pub runs: Vec<Vec<u64>>,
    pub attended: usize,
    epoch: u64,
    skipped: u32,
    caches: Vec<*mut Cache>,
}

impl Default for World {
    fn default() -> Self {
        Self {
            run: Box::into_raw(Box::default()),
            runs: Vec::new(),
            attended: 0,
            epoch: 0,
            skipped: 0,
            caches: Vec::new(),
        }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // SAFETY: `default` has leaked it.
        drop(unsafe { Box::from_raw(self.run) });
    }
}

impl Host for World {
    fn allocate(cx: &mut HostContext<'_, Records>, run: *mut Run, bytes: usize) -> usize {
        // SAFETY: it is the world's.
        let run = unsafe { &mut *run };
        if run.next == run.end {
            let mut memory = vec![0u64; CELLS * bytes / 8];
            run.next = memory.as_mut_ptr().expose_provenance();
            (run.end, run.is_due) = (run.next + CELLS * bytes, true);
            cx.host_mut().runs.push(memory);
        }
        run.next += bytes;
        run.next - bytes
    }

    fn attend(cx: &mut HostContext<'_, Records>) {
        let world = cx.host_mut();
        world.attended += 1;
        // SAFETY: the world owns it.
        unsafe { (*world.run).is_due = false };
    }

    fn add_ten(_: &mut HostContext<'_, Records>, record: *mut Record) {
        // SAFETY: the test keeps its records alive.
        unsafe { (*record).count += 10 };
    }

    fn note_cache(cx: &mut HostContext<'_, Records>, cache: *mut Cache) {
        cx.host_mut().caches.push(cache);
    }

    /// It acts at every thirtieth call.
    fn skip_one(cx: &mut HostContext<'_, Records>, record: *mut Record) {
        let world = cx.host_mut();
        // SAFETY: the test keeps its records and its code alive.
        unsafe {
            (*record).count += 1;
            if (*record).count % 30 == 0 {
                world.caches.drain(..).for_each(|it| it.write_bytes(0, 1));
                (world.epoch, world.skipped) = (world.epoch + 1, world.skipped + 1);
            }
        }
    }

    fn double_count(_: &mut HostContext<'_, Records>, record: *mut Record) {
        // SAFETY: the test keeps its records alive.
        unsafe { (*record).count = (*record).count * 2 % 1000 };
    }
}

/// `repeat` runs the body as often as its first argument says, and adds what that gives to its last.
const PROGRAM: &str = "
    .function repeat (Field, Field, Field, Field) -> (Field) | .local Field | .local Field
    again: | count_down 0, done | get 3 | BODY | add | set 3 | jump again | done: | get 3 | return
    .function outer (Field, Field) -> (Field) | get 0 | get 1 | call inner | get 1 | add | return
    .function inner (Field, Field) -> (Field) | get 0 | get 1 | add | return
    .function make (Field) -> (Field) | .local Field
    get 0 | new | set 1 | unless 0, 20, usual | get 1 | bump_in_host | usual: | get 1 | return";

pub const ROUNDS: i64 = 100;

pub struct Loop(pub Vm<Records>, pub Entry);

impl Loop {
    pub fn new(config: &Config, body: &str) -> Self {
        Self::linked(config, "", body, Linkage::new())
    }

    pub fn linked(config: &Config, pools: &str, body: &str, linkage: Linkage<Records>) -> Self {
        let text = pools.to_owned() + &PROGRAM.replace("BODY", body);
        let unit = Unit::assemble(&text.replace('|', "\n")).unwrap();
        let mut vm = Vm::new(World::default(), config).unwrap();
        let repeat = vm
            .load_with(&unit, linkage)
            .unwrap()
            .find("repeat")
            .unwrap();
        Self(vm, repeat)
    }

    pub fn run(&mut self, a: Field, b: Field) -> Result<Field, Error> {
        self.0
            .call(self.1, (Field::Whole(ROUNDS), a, b, Field::Whole(0)))
    }

    /// The sum for new records of this shape, which are one and the same if `are_one`.
    pub fn sum(&mut self, shape: u32, are_one: bool) -> Result<Field, Error> {
        let mut fields = [[1, 2, 3, 4, 5, 6]; 2];
        let mut records = fields.each_mut().map(|fields| {
            let fields = fields.as_mut_ptr();
            Record {
                shape,
                fields,
                count: 1,
                alias: fields,
            }
        });
        let [a, b] = records.each_mut().map(|record| Field::Record(record));
        self.run(a, if are_one { a } else { b })
    }
}
