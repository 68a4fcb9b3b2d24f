# Sourced by the scripts beside it. `prepare PACKAGE...` makes a virtual environment outside the
# checkout, installs the packages and a freshly built wheel of specgen there, and activates it.

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The unoptimised compiler gives the same code, and `cargo test` has built most of it.
export SPECGEN_WHEEL_PROFILE=dev CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}"
export PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1

install() {
    python -m pip install --quiet --no-compile "$@"
}

prepare() {
    python3 -m venv "$work/venv"
    . "$work/venv/bin/activate"
    python -m pip wheel --quiet --no-deps --wheel-dir "$work/dist" "$root/specgen"
    install "$work"/dist/*.whl "$@"
}
