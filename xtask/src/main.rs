//! The `lenslet` command. Inside the checkout, `cargo xtask` runs it.

fn main() -> std::process::ExitCode {
    xtask::cli::main()
}
