vm_macros::machine!("duplicate_row.toml");

fn main() {}
