#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    coalmine_dev::stages::read_shell(text);
});
