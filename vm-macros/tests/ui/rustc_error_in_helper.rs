vm_macros::machine!("rustc_error_in_helper.toml");

fn main() {}
