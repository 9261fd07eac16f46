//! Checks that invalid kernels and launches fail to compile. Run with `TRYBUILD=overwrite` to
//! regenerate the expected messages.

#[test]
fn wrong_programs_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
