vm_macros::machine!("return_in_semantics.toml");

fn main() {}
