vm_macros::machine!("compose_jump.toml");

fn main() {}
