vm_macros::machine!("bad_option.toml");

fn main() {}
