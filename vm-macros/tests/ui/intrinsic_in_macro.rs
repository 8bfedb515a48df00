vm_macros::machine!("intrinsic_in_macro.toml");

fn main() {}
