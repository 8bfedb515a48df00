vm_macros::machine!("no_machine.toml");

fn main() {}
