vm_macros::machine!("question_mark.toml");

fn main() {}
