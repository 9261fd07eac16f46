//! Any bytes as the rules file of a batch.

#![no_main]

libfuzzer_sys::fuzz_target!(init: oxel_fuzz::enter_folder(), |bytes: &[u8]| {
    std::fs::write("rules.toml", bytes).unwrap();
    oxel_fuzz::run("mip in -o out --force --rules rules.toml", [].into_iter());
});
