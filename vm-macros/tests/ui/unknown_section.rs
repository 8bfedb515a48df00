vm_macros::machine!("unknown_section.toml");

fn main() {}
