//! What the interpreters compute and show the host, in each way that they can link.
//!
//! `scripts/options.sh` runs these again under each form of the loop.

mod limits;
mod observing;
mod programs;

use vm_core::{Config, Engine, Entry, Error, HostContext, Unit, Vm, Word};

vm_macros::machine!("rig.toml");

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ref(u64);

impl Word for Ref {
    fn to_bits(self) -> u64 {
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

/// The roots at each collection, sorted.
#[derive(Default)]
pub struct Recorder(Vec<Vec<u64>>);

impl Host for Recorder {
    fn collect(cx: &mut HostContext<'_, Rig>) {
        let mut roots = Vec::new();
        cx.roots(|_, _, bits| roots.push(bits));
        roots.sort_unstable();
        cx.host_mut().0.push(roots);
    }
}

fn on(engine: Engine) -> Config {
    Config::new().engine(engine)
}

fn configs() -> Vec<Config> {
    let mut configs = vec![
        on(Engine::Switch),
        on(Engine::Token),
        on(Engine::Direct),
        on(Engine::Direct).superinstructions(false),
        on(Engine::Direct).fold(false),
        on(Engine::Tiered),
        on(Engine::Tiered).jit_threshold(1),
    ];
    if Engine::Template.is_available() {
        configs.extend([Engine::Template, Engine::Subroutine].map(on));
        configs.extend([0, 1].map(|threshold| on(Engine::Inline).jit_threshold(threshold)));
    }
    configs
}

fn load(config: &Config, text: &str) -> (Vm<Rig>, Entry) {
    let unit = Unit::<Rig>::assemble(text).unwrap();
    let mut vm = Vm::new(Recorder::default(), config).unwrap();
    let main = vm.load(&unit).unwrap().find("main").unwrap();
    (vm, main)
}

/// Assembly text from instructions with `|` between them.
fn lines(text: &str) -> String {
    text.replace('|', "\n")
}

/// Checks what `main` gives for each argument, on every configuration.
#[track_caller]
fn check<P: vm_core::Values + Copy, R: vm_core::Values + PartialEq + std::fmt::Debug>(
    text: &str,
    cases: &[(P, R)],
) {
    for config in configs() {
        let (mut vm, main) = load(&config, &lines(text));
        for (arguments, expected) in cases {
            let result: Result<R, Error> = vm.call(main, *arguments);
            assert_eq!(&result.unwrap(), expected, "{config:?}");
        }
    }
}

/// Counts up to its argument.
const COUNT: &str = ".function main (i32) -> (i32) | .local i32
    again: | get 1 | i32 1 | add | tee 1 | get 0 | less | goto_if again | get 1 | return";

#[test]
fn each_row_agrees_on_every_engine() {
    vm_core::testing::Tester::<Rig>::new(Recorder::default)
        .skip("panic", "it panics on purpose")
        .self_test();
}
