vm_macros::machine!("enum_rows.toml");

fn main() {}
