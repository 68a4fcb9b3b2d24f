//! The `specgen` command, here because cargo builds only a package's own programs for its tests.

fn main() -> std::process::ExitCode {
    specgen::cli::main()
}
