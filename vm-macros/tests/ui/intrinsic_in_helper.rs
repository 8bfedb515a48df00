vm_macros::machine!("intrinsic_in_helper.toml");

fn main() {}
