#!/usr/bin/env bash
# Installs the system packages that one job lacks, and says so. Does nothing when all is there.
# Usage: setup.sh build | install | package | test | lint | gpu
set -euo pipefail
cd "$(dirname "$0")/.."

say() { echo "setup: $*" >&2; }
fail() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        fail "there is no sudo; run this as root, then try again: $*"
    fi
}

# Usage: need_packages 'PROGRAM...' PACKAGE...
# Without apt the packages cannot be checked, so the programs that they hold stand in for them.
need_packages() {
    local programs name missing=()
    read -ra programs <<<"$1"
    shift
    if ! have apt-get; then
        for name in "${programs[@]}"; do
            have "$name" || fail "$name is not on PATH; install your system's form of Debian's $*"
        done
        return
    fi
    for name in "$@"; do
        if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$name" 2>/dev/null) != installed* ]]; then
            missing+=("$name")
        fi
    done
    ((${#missing[@]} > 0)) || return 0
    say "installing ${missing[*]} with apt-get"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
        fail "could not install ${missing[*]}. Debian 12 has LLVM 22 in bookworm-security;" \
            "for other releases and for Ubuntu, see https://apt.llvm.org"
}

need_rust() {
    local wanted found
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    if ! have cargo; then
        need_packages curl curl ca-certificates
        say "installing Rust with rustup, in ${CARGO_HOME:-$HOME/.cargo}"
        curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
    fi
    found=$(rustc --version | cut -d ' ' -f 2)
    printf '%s\n' "$wanted" "$found" | sort -CV ||
        fail "Rust $wanted or later is needed, and this is $found; see https://rustup.rs"
}

need_rust_linters() {
    if ! cargo fmt --version &>/dev/null || ! cargo clippy --version &>/dev/null; then
        say "installing rustfmt and clippy with rustup"
        rustup component add rustfmt clippy
    fi
}

# `zluda-rt setup` downloads HIP RT with pip.
need_pip() { python3 -m pip --version &>/dev/null || need_packages pip python3-pip; }

case ${1:-} in
build)
    need_packages 'cc c++ clang-22 llvm-config-22' \
        g++ clang-22 llvm-22-dev libpolly-22-dev libffi-dev libxml2-dev libz3-dev libzstd-dev \
        zlib1g-dev
    need_rust
    ;;
install)
    need_packages jq jq
    need_pip
    ;;
package)
    need_packages 'jq dpkg-deb dpkg-shlibdeps' jq dpkg-dev
    need_pip
    ;;
lint)
    need_packages 'clang-format-22 clang-tidy-22 shellcheck' \
        clang-format-22 clang-tidy-22 shellcheck
    need_rust_linters
    ;;
test)
    need_packages '' libegl1 libegl-mesa0 libgl1-mesa-dri
    need_pip
    ;;
gpu) need_pip ;;
*) fail "usage: $0 build | install | package | test | lint | gpu" ;;
esac
