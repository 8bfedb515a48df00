vm_macros::machine!("missing_unsafe.toml");

fn main() {}
