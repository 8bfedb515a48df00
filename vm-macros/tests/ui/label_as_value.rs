vm_macros::machine!("label_as_value.toml");

fn main() {}
