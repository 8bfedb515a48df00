vm_macros::machine!("unknown_intrinsic.toml");

fn main() {}
