vm_macros::machine!("curly_quotes.toml");

fn main() {}
