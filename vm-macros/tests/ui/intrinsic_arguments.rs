vm_macros::machine!("intrinsic_arguments.toml");

fn main() {}
