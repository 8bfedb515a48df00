vm_macros::machine!("constant_without_type.toml");

fn main() {}
