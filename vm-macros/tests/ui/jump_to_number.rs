vm_macros::machine!("jump_to_number.toml");

fn main() {}
