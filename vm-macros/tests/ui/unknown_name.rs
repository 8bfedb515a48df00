vm_macros::machine!("unknown_name.toml");

fn main() {}
