vm_macros::machine!("unknown_field.toml");

fn main() {}
