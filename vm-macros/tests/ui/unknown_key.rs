vm_macros::machine!("unknown_key.toml");

fn main() {}
