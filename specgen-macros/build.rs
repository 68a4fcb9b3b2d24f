//! Gives the macro an `OUT_DIR`, where it keeps the files that stand for folders.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}
