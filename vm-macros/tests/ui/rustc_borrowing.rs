mod only_static {
    vm_macros::machine!("rustc_borrowing.toml");

    pub struct Scene<'w> {
        pub count: i32,
        pub name: &'w str,
    }

    impl Host for Scene<'static> {}
}

mod field_with_a_lifetime {
    vm_macros::machine!("rustc_borrowing_field.toml");

    pub struct Scene<'w> {
        pub name: *const &'w str,
    }

    impl Host for Scene<'_> {}
}

mod outlived {
    vm_macros::machine!("rustc_borrowing.toml");

    pub struct Scene<'w> {
        pub count: i32,
        pub name: &'w str,
    }

    impl Host for Scene<'_> {}
}

fn main() {
    let name = String::new();
    let scene = outlived::Scene { count: 0, name: &name };
    let _vm = vm_core::Vm::<outlived::Calc, _>::borrowing(scene, &vm_core::Config::new());
    drop(name);
}
