//! calc where there is no operating system and no executable memory.
//!
//! `scripts/cross.sh no-std` builds it as a WebAssembly module, and runs that inside opforge.

#![no_std]

use vm_core::{Config, Engine, Error, Unit, Vm};

vm_macros::machine!("../calc/opcodes.toml");

const PROGRAM: &str = "const1\nconst3\nadd\nconst3\nmult\nhalt";

/// Computes (1 + 3) * 3 on every engine that needs no machine code.
#[unsafe(no_mangle)]
pub extern "C" fn answer() -> i32 {
    let engines = [
        Engine::Switch,
        Engine::Token,
        Engine::Direct,
        Engine::Tiered,
    ];
    let answers = engines.map(|engine| run(engine).expect("the program is valid"));
    assert_eq!(answers, [answers[0]; 4]);
    answers[0]
}

fn run(engine: Engine) -> Result<i32, Error> {
    let mut vm = Vm::<Calc>::new((), &Config::new().engine(engine))?;
    let instance = vm.load(&Unit::assemble(PROGRAM)?)?;
    vm.call(
        instance
            .find("main")
            .expect("text with no header is `main`"),
        (),
    )
}

/// All that a machine needs from its platform.
#[cfg(target_family = "wasm")]
mod platform {
    #[global_allocator]
    static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo) -> ! {
        core::arch::wasm32::unreachable()
    }
}
