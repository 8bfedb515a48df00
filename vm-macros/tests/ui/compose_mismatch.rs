vm_macros::machine!("compose_mismatch.toml");

fn main() {}
