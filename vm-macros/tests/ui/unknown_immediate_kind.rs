vm_macros::machine!("unknown_immediate_kind.toml");

fn main() {}
