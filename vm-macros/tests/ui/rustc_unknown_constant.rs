vm_macros::machine!("rustc_unknown_constant.toml");

fn main() {}
