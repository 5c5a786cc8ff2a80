#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    coalmine::__unstable::read_script(text);
});
