vm_macros::machine!("wrong_tos.toml");

fn main() {}
