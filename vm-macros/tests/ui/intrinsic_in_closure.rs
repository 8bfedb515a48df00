vm_macros::machine!("intrinsic_in_closure.toml");

fn main() {}
