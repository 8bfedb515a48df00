vm_macros::machine!("same_variant.toml");

fn main() {}
