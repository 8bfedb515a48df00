vm_macros::machine!("quicken_mismatch.toml");

fn main() {}
