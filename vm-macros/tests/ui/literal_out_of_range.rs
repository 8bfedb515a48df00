vm_macros::machine!("literal_out_of_range.toml");

fn main() {}
