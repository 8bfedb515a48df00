vm_macros::machine!("attribute.toml");

fn main() {}
