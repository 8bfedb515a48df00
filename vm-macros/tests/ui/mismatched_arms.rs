vm_macros::machine!("mismatched_arms.toml");

fn main() {}
