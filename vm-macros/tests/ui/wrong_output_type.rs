vm_macros::machine!("wrong_output_type.toml");

fn main() {}
