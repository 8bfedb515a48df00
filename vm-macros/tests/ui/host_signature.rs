vm_macros::machine!("host_signature.toml");

fn main() {}
