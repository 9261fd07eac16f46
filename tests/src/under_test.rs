//! The `oxel` command, as the tests run it.

fn main() -> std::process::ExitCode {
    oxel_command::main()
}
