//! Wrong kernels and launches do not compile. `TRYBUILD=overwrite` renews the expected messages.

#[test]
fn wrong_programs_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
