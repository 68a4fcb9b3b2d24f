# Sourced after environment.sh. `add_target TRIPLE [check]` lets cargo build for that target, or only
# check code for it.
#
# Where rustup cannot fetch the standard library, it is built from conda-forge's copy of its source.

sysroot="$CARGO_TARGET_DIR/tmp/sysroot-$(rustc -V | cut -d ' ' -f 2)"

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu

add_target() {
    libraries="$sysroot/lib/rustlib/$1/lib"
    if [ ! -d "$libraries" ]; then
        if [ -d "$(rustc --print target-libdir --target "$1")" ] ||
            RUSTUP_MAX_RETRIES=0 rustup target add "$1" > /dev/null 2>&1; then
            return
        fi
        build_std "$1" "${2:-build}"
    fi
    export "CARGO_TARGET_$(echo "$1" | tr a-z- A-Z_)_RUSTFLAGS=--sysroot=$sysroot"
}

build_std() {
    [ -d "$sysroot/source" ] || micromamba create --quiet --yes --no-deps --prefix "$sysroot/source" \
        --channel conda-forge "rust-src=${sysroot##*-}"
    case $1 in
        wasm*) features=compiler-builtins-mem ;;
        *) features=backtrace,panic-unwind ;;
    esac
    (
        cd "$sysroot/source/lib/rustlib/src/rust/library"
        RUSTC_BOOTSTRAP=1 RUSTFLAGS="-Zforce-unstable-if-unmarked -Cembed-bitcode=yes --cap-lints=warn" \
            cargo "$2" --quiet --release --package sysroot --features "$features" --target "$1" \
            --target-dir "$work/std"
    )
    [ "$2" = check ] && kind=rmeta || kind=rlib
    mkdir -p "$libraries.part"
    cp "$work/std/$1/release/deps/"*".$kind" "$libraries.part"
    mv "$libraries.part" "$libraries"
}
