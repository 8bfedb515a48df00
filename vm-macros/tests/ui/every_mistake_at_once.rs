mod machine {
    vm_macros::machine!("every_mistake_at_once.toml");

    pub struct World;

    impl Host for World {
        fn print(_: &mut vm_core::HostContext<'_, Calc>, _: i32) {}
    }
}

use machine::{Builder, Calc, Op, World};

fn main() {
    Builder::new().push(1).print();
    let _ = (Op::Add, vm_core::Vm::<Calc>::new(World, &vm_core::Config::new()));
}
