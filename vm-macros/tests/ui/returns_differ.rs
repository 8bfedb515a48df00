vm_macros::machine!("returns_differ.toml");

fn main() {}
