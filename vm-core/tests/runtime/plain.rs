//! The statically typed test machine, whose host does whatever a test tells it to.

use std::sync::Arc;

use vm_core::{Config, Entry, Error, HostContext, Instance, Memory, Unit, Vm};

vm_macros::machine!("tests/runtime/plain.toml");

pub type Cx<'a> = HostContext<'a, Plain>;
type Action = dyn Fn(&mut Cx<'_>, i32) -> Result<i32, Error> + Send + Sync;

#[derive(Default)]
pub struct Bench {
    action: Option<Arc<Action>>,
    pub log: Vec<i32>,
}

impl Bench {
    pub fn on_act(
        &mut self,
        action: impl Fn(&mut Cx<'_>, i32) -> Result<i32, Error> + Send + Sync + 'static,
    ) {
        self.action = Some(Arc::new(action));
    }
}

impl Host for Bench {
    fn act(cx: &mut Cx<'_>, argument: i32) -> Result<i32, Error> {
        cx.host_mut().log.push(argument);
        cx.host()
            .action
            .clone()
            .map_or(Ok(argument), |action| action(cx, argument))
    }

    fn act_quietly(cx: &mut Cx<'_>, argument: i32) -> Result<i32, Error> {
        Self::act(cx, argument)
    }

    fn grow(cx: &mut Cx<'_>, pages: u8) -> i32 {
        let grown = cx
            .current_memory()
            .map(|memory| cx.grow_memory(memory, u64::from(pages) * Memory::PAGE));
        grown
            .and_then(Result::ok)
            .map_or(-1, |len| (len / Memory::PAGE) as i32)
    }
}

pub const FIB: &str = "
.function main (i32) -> (i32)
    get 0
    push_i32 2
    less
    jump_if small
    get 0
    push_i32 1
    sub
    call main
    get 0
    push_i32 2
    sub
    call main
    add
    return
small:
    get 0
    return
";

/// Hands its argument to the host.
pub const ACT: &str = ".function main (i32) -> (i32)\n get 0\n act\n return\n";

/// Calls itself as often as its argument says, and gives that number.
pub const DESCEND: &str = "
.function main (i32) -> (i32)
    get 0
    jump_if deeper
    push_i32 0
    return
deeper:
    get 0
    push_i32 1
    sub
    call main
    push_i32 1
    add
    return
";

/// Loops as often as its argument says, and gives the sum from 1 to that.
pub const SUM: &str = "
.function main (i32) -> (i32)
.local i32
again:
    get 1
    get 0
    add
    set 1
    get 0
    push_i32 1
    sub
    dup
    set 0
    jump_if again
    get 1
    return
";

pub fn unit(text: &str) -> Unit<Plain> {
    Unit::assemble(text).unwrap()
}

pub fn vm(config: &Config) -> Vm<Plain> {
    Vm::new(Bench::default(), config).unwrap()
}

pub fn load(config: &Config, text: &str) -> (Vm<Plain>, Instance) {
    let mut vm = vm(config);
    let instance = vm.load(&unit(text)).unwrap();
    (vm, instance)
}

/// A Vm with `text` loaded, and its function `main`.
pub fn start(config: &Config, text: &str) -> (Vm<Plain>, Entry) {
    let (vm, instance) = load(config, text);
    (vm, instance.find("main").unwrap())
}

pub fn call(vm: &mut Cx<'_>, entry: Entry, argument: i32) -> Result<i32, Error> {
    vm.call(entry, argument)
}

/// Shows that a Vm still loads and runs code.
#[track_caller]
pub fn assert_usable(vm: &mut Vm<Plain>) {
    let main = vm.load(&unit(FIB)).unwrap().find("main").unwrap();
    assert_eq!(call(vm, main, 3).unwrap(), 2);
}
