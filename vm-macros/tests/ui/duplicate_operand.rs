vm_macros::machine!("duplicate_operand.toml");

fn main() {}
