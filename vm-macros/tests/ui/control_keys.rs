mod missing {
    vm_macros::machine!("control_keys_missing.toml");
}

mod taken {
    vm_macros::machine!("control_keys_taken.toml");
}

fn main() {}
