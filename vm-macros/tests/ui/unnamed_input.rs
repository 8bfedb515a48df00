vm_macros::machine!("unnamed_input.toml");

fn main() {}
