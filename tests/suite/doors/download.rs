//! The build script's download, from mirrors on the loopback interface and stand-ins for npm.

#[path = "../../../specgen/crates/duck/build/fetch.rs"]
mod fetch;
#[path = "../../../specgen/crates/duck/build/place.rs"]
mod place;
#[path = "../../../specgen/crates/duck/build/platform.rs"]
mod platform;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::{fs, thread};

use flate2::Compression;
use flate2::write::GzEncoder;
use platform::{Platform, Route};
use sha2::{Digest, Sha256};

const RELEASE: &str = "/duckdb-shared-libs-linux-amd64.tar.gz";
const IN_REGISTRY: &str =
    "/@duckdb/node-bindings-linux-x64/-/node-bindings-linux-x64-2.0.0-r.1.tgz";

/// A library of our own making, and a platform that has its hash pinned.
fn pinned() -> (Vec<u8>, Platform) {
    let mut library = vec![0; 100_000];
    fastrand::Rng::with_seed(1).fill(&mut library);
    let mut platform = Platform::of("x86_64-unknown-linux-gnu").unwrap();
    platform.hash = specgen_duck::digest::hex(Sha256::new_with_prefix(&library)).leak();
    (library, platform)
}

fn archive(name: &str, contents: &[u8]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut header = tar::Header::new_gnu();
    header.set_size(contents.len() as u64);
    builder.append_data(&mut header, name, contents).unwrap();
    builder.into_inner().unwrap().finish().unwrap()
}

/// The address of a server that has this one file.
fn serve(path: &'static str, body: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let is_found = head[0].starts_with(&format!("GET {path} "));
            let (status, body) = if is_found { (200, &body[..]) } else { (404, &[][..]) };
            write!(stream, "HTTP/1.0 {status} -\r\n\r\n").unwrap();
            stream.write_all(body).unwrap();
        }
    });
    address
}

fn routes(platform: &Platform, variables: &[(&str, &str)]) -> Vec<Route> {
    platform.routes(|name| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned()))
}

fn install_from(platform: &Platform, folder: &Path, mirror: &str) -> Result<(), String> {
    let routes = routes(platform, &[("SPECGEN_DUCKDB_URL", mirror)]);
    fetch::install(platform, &[folder.to_owned()], &routes).map(drop).map_err(|it| it.to_string())
}

#[test]
fn only_the_pinned_library_arrives_and_only_once() {
    let ((library, platform), folder) = (pinned(), tempfile::tempdir().unwrap());
    let install = |path, body| install_from(&platform, folder.path(), &serve(path, body));
    let whole = archive("libduckdb.so", &library);
    for (path, body, cause) in [
        ("/other", Vec::new(), "404"),
        (RELEASE, whole[..whole.len() / 2].to_vec(), RELEASE),
        (RELEASE, archive("duckdb.h", b""), "holds no libduckdb.so"),
        (RELEASE, archive("libduckdb.so", b"junk\n"), "SHA-256"),
    ] {
        let said = install(path, body).unwrap_err();
        assert!(said.contains(cause), "{said}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
    install(RELEASE, whole).unwrap();
    install("/other", Vec::new()).unwrap();
    assert!(fs::read(folder.path().join(platform.file)).unwrap() == library);
}

#[test]
fn a_library_that_is_there_counts_only_if_it_is_the_pinned_one() {
    let ((library, platform), folder) = (pinned(), tempfile::tempdir().unwrap());
    let (file, empty) = (folder.path().join(platform.file), serve("/other", Vec::new()));
    fs::write(&file, &library).unwrap();
    install_from(&platform, folder.path(), &empty).unwrap();
    fs::write(&file, "junk\n").unwrap();
    let said = install_from(&platform, folder.path(), &empty.replace("//", "//me:secret@"));
    let said = said.unwrap_err();
    assert!(said.contains(&empty) && !said.contains("secret"), "{said}");
    let registry = serve(IN_REGISTRY, archive("package/libduckdb.so", &library));
    install_from(&platform, folder.path(), &registry).unwrap();
    assert!(fs::read(file).unwrap() == library);
}

#[cfg(unix)]
#[test]
fn curl_asks_npms_registry_if_npm_is_missing_or_fails() {
    let ((library, platform), home) = (pinned(), tempfile::tempdir().unwrap());
    let registry = serve(IN_REGISTRY, archive("package/libduckdb.so", &library));
    fs::write(home.path().join(".npmrc"), format!("fund=false\r\nregistry = {registry}\r\n"))
        .unwrap();
    for (npm, variable) in [
        ("no-such-npm", ("HOME", home.path().to_str().unwrap())),
        ("false", ("npm_config_registry", &registry)),
        ("true", ("NPM_CONFIG_REGISTRY", &registry)),
    ] {
        let mut routes = routes(&platform, &[variable]);
        // The last is DuckDB's own release, which no test may ask for.
        assert!(matches!(routes.pop(), Some(Route::Curl(url)) if url.ends_with(RELEASE)));
        let Route::Npm { program, .. } = &mut routes[0] else { panic!("{routes:?}") };
        *program = npm.into();
        let folder = fetch::install(&platform, &[home.path().join(npm)], &routes).unwrap();
        assert!(fs::read(folder.join(platform.file)).unwrap() == library);
    }
}

#[test]
fn windows_has_npm_as_a_script() {
    let routes = routes(&Platform::of("x86_64-pc-windows-msvc").unwrap(), &[]);
    assert!(matches!(&routes[0], Route::Npm { program, .. } if program == Path::new("npm.cmd")));
}

#[test]
fn the_library_is_kept_where_an_installation_will_find_it() {
    let ((library, platform), root) = (pinned(), tempfile::tempdir().unwrap());
    let mirror = serve(RELEASE, archive("libduckdb.so", &library));
    let routes = routes(&platform, &[("SPECGEN_DUCKDB_URL", &mirror)]);
    let at = |path: &str| root.path().join(path);
    fs::write(at("unwritable"), "").unwrap();
    let install = |cargo_home: Option<&str>, out| {
        let lasting = [Some(at("unwritable")), cargo_home.map(at)];
        fetch::install(&platform, &place::folders(lasting, &at(out), "lib"), &routes).ok()
    };
    assert_eq!(install(Some("cargo"), "cargo-installAb/out"), Some(at("cargo/specgen/lib")));
    assert_eq!(install(None, "cargo-installAb/out"), None);
    assert_eq!(install(None, "target/out"), Some(at("target/out/lib")));
}

#[test]
fn an_empty_library_folder_is_no_setting() {
    let project = super::Project::new(&[("q.sql", "FROM __THIS__")]);
    let mut command = project.command("explain q.sql --input n INTEGER");
    let output = super::Output::from(command.env("DUCKDB_LIB_DIR", "").output().unwrap());
    assert_eq!(output.code, 0, "{}", output.err);
}
