//! The platform tag of a wheel, by which pip tells whether the module can run on a machine.

use crate::host::Platform;

/// The oldest glibc that Rust builds for is 2.17.
const OLDEST_GLIBC: u32 = 17;
/// The type of the ELF section that lists the versions which a library needs of others.
const VERSIONS_NEEDED: usize = 0x6fff_fffe;

/// With the oldest macOS that Rust builds for, or the oldest glibc that `module` runs on.
pub fn of(platform: Platform, module: &[u8]) -> String {
    let (processor, is_arm) = (processor(platform), platform.is("aarch64"));
    match glibc(module) {
        _ if platform.is("darwin") => {
            if is_arm { "macosx_11_0_arm64" } else { "macosx_10_12_x86_64" }.to_owned()
        }
        _ if platform.is("windows") && platform.is("i686") => "win32".to_owned(),
        _ if platform.is("windows") => if is_arm { "win_arm64" } else { "win_amd64" }.to_owned(),
        _ if platform.is("musl") => format!("musllinux_1_2_{processor}"),
        Some(minor) if platform.is("linux") => format!("manylinux_2_{minor}_{processor}"),
        _ => format!("{}_{processor}", platform.triple.split('-').nth(2).unwrap_or("linux")),
    }
}

/// As Python names it.
fn processor(platform: Platform<'_>) -> &str {
    match platform.processor() {
        "armv7" => "armv7l",
        "powerpc64le" => "ppc64le",
        "riscv64gc" => "riscv64",
        other => other,
    }
}

/// Whether a tag is for that system and processor, in any version.
pub fn is_for(platform: Platform, found: &str) -> bool {
    let is_glibc = platform.is("linux") && platform.is("gnu");
    found == of(platform, &[])
        || is_glibc
            && found.starts_with("manylinux_")
            && found.ends_with(&format!("_{}", processor(platform)))
}

/// The minor version of the glibc that a library needs.
fn glibc(library: &[u8]) -> Option<u32> {
    let minor = |name: &[u8]| match str::from_utf8(name).ok()?.strip_prefix("GLIBC_")? {
        "ABI_DT_RELR" => Some(36),
        version => version.split('.').nth(1)?.parse().ok(),
    };
    let names = version_names(library)?.split(|&byte| byte == 0);
    Some(names.filter_map(minor).fold(OLDEST_GLIBC, u32::max))
}

/// The strings that name the versions, in a 64-bit little-endian ELF file. The rest of the file
/// holds users' text, which may look like them.
fn version_names(elf: &[u8]) -> Option<&[u8]> {
    elf.strip_prefix(b"\x7fELF\x02\x01")?;
    let number = |at: usize, len: usize| {
        Some(elf.get(at..)?.get(..len)?.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    };
    let (table, size, count) = (number(0x28, 8)?, number(0x3a, 2)?, number(0x3c, 2)?);
    let header = |section: usize| table + section * size;
    let needs = (0..count).map(header).find(|at| number(at + 4, 4) == Some(VERSIONS_NEEDED))?;
    let strings = header(number(needs + 0x28, 4)?);
    elf.get(number(strings + 0x18, 8)?..)?.get(..number(strings + 0x20, 8)?)
}
