//! Who can read the cache, and when it may serve a program again.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{Output, Project};

fn project() -> Project {
    let mut project = Project::new(&[("q.sql", "FROM __THIS__")]);
    project.cache = project.path("cache");
    project
}

#[test]
fn the_cache_is_the_owners_alone() {
    let (project, emit) = (project(), "emit q.sql --input n INTEGER");
    let folder = project.path("cache/specgen-v1");
    let others = || fs::metadata(&folder).unwrap().permissions().mode() & 0o077;
    project.expect(0, emit);
    assert_eq!(others(), 0);
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    project.expect(0, emit);
    assert_eq!(others(), 0);
}

/// Makes empty libraries, and counts its builds.
const CARGO: &str = r#"
[ "$1" = build ] || exit 0
echo >> "$BUILDS"
for target; do :; done
made="$CARGO_TARGET_DIR/$target/$3"
mkdir -p "$made" && cd "$made" && touch libquery.a libquery.so libquery.dylib"#;

const RUSTC: &str = r#"if [ "$1" = -vV ]; then echo "$RELEASE"; else echo "$PROCESSOR"; fi"#;

#[test]
fn a_program_is_built_again_for_each_setting_that_changes_it() {
    let project = project();
    for (name, script) in [("bin/cargo", CARGO), ("bin/rustc", RUSTC)] {
        project.write(name, &format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let builds = |variables: &[(&str, &str)]| {
        project.write("builds", "");
        let mut command = project.command("build q.sql --target c -o out --input n INTEGER");
        command.env("CARGO", project.path("bin/cargo")).env("RUSTC", project.path("bin/rustc"));
        command.env("CARGO_HOME", project.path("home")).env("BUILDS", project.path("builds"));
        let output = Output::from(command.envs(variables.iter().copied()).output().unwrap());
        assert_eq!(output.code, 0, "{}", output.err);
        !project.read("builds").is_empty()
    };
    let native = ("CARGO_BUILD_RUSTFLAGS", "-Ctarget-cpu=native");
    let settings: [&[_]; 6] = [
        &[native],
        &[],
        &[native, ("PROCESSOR", "older")],
        &[("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUSTFLAGS", "-Ctarget-feature=+avx2")],
        &[("CARGO_PROFILE_RELEASE_PANIC", "abort")],
        &[("RELEASE", "later")],
    ];
    for variables in settings {
        assert!(builds(variables), "{variables:?}");
    }
    assert!(!builds(&[native]) && !builds(&[("PROCESSOR", "older"), ("CARGO_BUILD_JOBS", "1")]));
    for (file, text) in [
        ("home/config.toml", "include = ['more/flags.toml']"),
        ("home/more/flags.toml", "build.rustflags = ['-Ctarget-cpu=x86-64-v3']"),
        (".cargo/config.toml", "profile.release.opt-level = 1"),
    ] {
        project.write(file, text);
        assert!(builds(&[]), "{file}");
    }
    fs::remove_file(project.path("bin/rustc")).unwrap();
    assert!(!builds(&[]));
}
