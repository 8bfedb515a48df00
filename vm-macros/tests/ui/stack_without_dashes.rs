vm_macros::machine!("stack_without_dashes.toml");

fn main() {}
