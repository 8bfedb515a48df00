vm_macros::machine!("keeps.toml");

fn main() {}
