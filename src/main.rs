//! The `befc` command. It lives in the library, so that its tools can use what the public API leaves out.

fn main() -> std::process::ExitCode {
    befc::main()
}
