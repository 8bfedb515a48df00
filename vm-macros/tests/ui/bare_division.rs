vm_macros::machine!("bare_division.toml");

fn main() {}
