vm_macros::machine!("rustc_enums.toml");

fn main() {}
