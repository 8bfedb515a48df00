vm_macros::machine!("call_arguments.toml");

fn main() {}
