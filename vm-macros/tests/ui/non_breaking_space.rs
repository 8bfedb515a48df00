vm_macros::machine!("non_breaking_space.toml");

fn main() {}
