vm_macros::machine!("no_opcodes.toml");

fn main() {}
