vm_macros::machine!("stub_must_be_inline.toml");

fn main() {}
