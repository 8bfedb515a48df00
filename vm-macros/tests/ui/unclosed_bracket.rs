vm_macros::machine!("unclosed_bracket.toml");

fn main() {}
