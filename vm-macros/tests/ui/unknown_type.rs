vm_macros::machine!("unknown_type.toml");

fn main() {}
