vm_macros::machine!("dynamic_call_without_unsafe.toml");

fn main() {}
