#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    opforge_fuzz::lua::check_chunk(bytes);
});
