vm_macros::machine!("compose_with_stack.toml");

fn main() {}
