//! A copying collector that moves every object at every allocation, and spoils what it leaves.

use std::collections::HashMap;

use vm_core::{Config, ErrorKind, HostContext, Linkage, Root, Unit, Vm};

use crate::common::{on_every_engine, panic_of};

vm_macros::machine!("tests/control/moving.toml");

#[derive(Clone, Copy)]
pub struct Pair {
    head: Item,
    tail: Item,
}

const SPOILED: Pair = Pair {
    head: Item::Number(-1_000_000),
    tail: Item::Empty,
};

pub struct Heap {
    last: Note,
    /// Every object that there has ever been, so that no address is used twice.
    objects: Vec<*mut Pair>,
    /// Where each object has gone in this collection.
    moved: HashMap<*mut Pair, *mut Pair>,
}

impl Heap {
    fn add(&mut self, pair: Pair) -> *mut Pair {
        self.objects.push(Box::into_raw(Box::new(pair)));
        self.objects[self.objects.len() - 1]
    }

    fn evacuate(&mut self, item: Item) -> Item {
        let Item::Pair(old) = item else { return item };
        if !self.moved.contains_key(&old) {
            // SAFETY: no object is freed before the heap is.
            let Pair { head, tail } = unsafe { old.replace(SPOILED) };
            let copy = Pair {
                head: self.evacuate(head),
                tail: self.evacuate(tail),
            };
            let new = self.add(copy);
            self.moved.extend([(old, new), (new, new)]);
        }
        Item::Pair(self.moved[&old])
    }

    fn update(&mut self, mut root: Root<'_>) {
        root.set(self.evacuate(root.get().unwrap()));
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: `add` leaked each one.
        self.objects
            .drain(..)
            .for_each(|pair| drop(unsafe { Box::from_raw(pair) }));
    }
}

impl Host for Heap {
    fn allocate(cx: &mut HostContext<'_, Moving>) -> *mut Pair {
        cx.host_mut().moved.clear();
        cx.visit_roots(Heap::update);
        for fiber in cx.fibers() {
            cx.visit_fiber_roots(fiber, Heap::update).unwrap();
        }
        cx.host_mut().add(SPOILED)
    }
}

pub fn heap() -> Heap {
    Heap {
        last: Note::Loud(true),
        objects: Vec::new(),
        moved: HashMap::new(),
    }
}

/// `list` gives the numbers below its argument.
const LIST: &str = ".function list (Item) -> (Item) | .local Item
    again: | count_down 0, done | get 0 | get 1 | pair | set 1 | jump again | done: | get 1 | return";

#[track_caller]
fn check_sums(text: &str, expected: [i32; 2]) {
    let unit = Unit::assemble(&format!("{LIST} | {text}").replace('|', "\n")).unwrap();
    on_every_engine(|config| {
        let mut vm = Vm::<Moving>::new(heap(), &config.checking(true)).unwrap();
        let main = vm.load(&unit).unwrap().find("main").unwrap();
        for _ in 0..3 {
            assert_eq!(
                <[Item; 2]>::from(vm.call::<(), (Item, Item)>(main, ()).unwrap()),
                expected.map(Item::Number)
            );
        }
    });
}

const MAIN: &str = ".function main () -> (Item, Item) | .local Item, Item, i64";

#[test]
fn locals_and_operands_move() {
    let body = "number 5 | env | call list | set 0 | get 0 | number 100 | get 0 | pair | number 20 | env | call list | set 1 | sum | set 1 | sum | get 1 | return";
    check_sums(&format!("{MAIN} | {body}"), [10, 110]);
    let pending = "number 4 | env | call list | split none | number 1 | env | pair | set 0 | number 7 | get 0 | pair | set 0 | sum | set 1 | set 1 | get 1 | get 0 | sum | return | none: | env | env | return";
    check_sums(&format!("{MAIN} | {pending}"), [0, 8]);
}

#[test]
fn an_environment_moves() {
    let inner = ".function inner () -> (Item, Item) | env | number 3 | env | pair | sum | number 9 | env | call list | set 0 | return".replace("(Item, Item) |", "(Item, Item) | .local Item |");
    check_sums(
        &format!(
            "{} | {MAIN} | number 6 | env | call list | call inner | set 0 | sum | get 0 | return",
            inner
        ),
        [15, 18],
    );
}

#[test]
fn the_variables_of_a_row_that_waits_move() {
    let body = "number 5 | env | call list | number 4 | replace_head list | split none | sum | set 0 | sum | get 0 | return | none: | env | env | return";
    check_sums(&format!("{MAIN} | {body}"), [10, 6]);
}

#[test]
fn the_frames_of_a_fiber_and_an_exception_move() {
    let fiber = ".function keeper (Item) -> (Item) | get 0 | env | yield | pair | split none | set 0 | throw | none: | env | return";
    let body = ".catch start, end, caught, 0 | number 3 | env | call list | spawn keeper | set 2
        get 2 | number 5 | env | call list | resume | set 0 | number 8 | env | call list | set 1
        start: | get 2 | get 1 | resume | end: | env | return
        caught: | number 2 | env | call list | set 1 | sum | get 0 | sum | return";
    check_sums(&format!("{fiber} | {MAIN} | {body}"), [10, 3]);
}

#[test]
fn enums_stand_in_pools_and_host_fields() {
    let text = ".pool note 2 | .function main () -> (Item, Item, Item, Note) | .local Note | play 0 | pitch | play 1 | pitch | get 0 | pitch | play 1 | return";
    let unit = Unit::assemble(&text.replace('|', "\n")).unwrap();
    on_every_engine(|config| {
        let mut vm = Vm::<Moving>::new(heap(), &config).unwrap();
        assert_eq!(
            vm.load_with(&unit, Linkage::new().pool(Pool::Note, [1u64, 2]))
                .unwrap_err()
                .kind(),
            ErrorKind::Link
        );
        let linkage = Linkage::new().pool_of_enums(Pool::Note, [Note::Pitch(200), Note::Rest]);
        let main = vm.load_with(&unit, linkage).unwrap().find("main").unwrap();
        let results: (Item, Item, Item, Note) = vm.call(main, ()).unwrap();
        assert_eq!(
            results,
            (
                Item::Ratio(1.5),
                Item::Number(200),
                Item::Number(60),
                Note::Rest
            )
        );
        assert_eq!(vm.host().last, Note::Rest);
    });
}

#[test]
fn a_root_keeps_its_variant() {
    let unit = Unit::assemble(".function f (Item) -> (Item)\n get 0\n yield\n return").unwrap();
    let mut vm = Vm::<Moving>::new(heap(), &Config::new()).unwrap();
    let f = vm.load(&unit).unwrap().find("f").unwrap();
    let fiber = vm.spawn(f).unwrap();
    vm.resume(fiber, Item::Number(1)).unwrap();
    let clear = || vm.visit_fiber_roots(fiber, |_, mut root| root.set(Item::Empty));
    assert_eq!(panic_of(clear), "a root must keep its variant");
}
