vm_macros::machine!("host_question_mark.toml");

fn main() {}
