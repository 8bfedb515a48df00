vm_macros::machine!("bare_addition.toml");

fn main() {}
