vm_macros::machine!("computed_call_without_unsafe.toml");

fn main() {}
