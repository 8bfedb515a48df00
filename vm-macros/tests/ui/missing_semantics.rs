vm_macros::machine!("missing_semantics.toml");

fn main() {}
