vm_macros::machine!("missing_output.toml");

fn main() {}
