vm_macros::machine!("bare_shift.toml");

fn main() {}
