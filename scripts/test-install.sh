#!/usr/bin/env bash
# Tries the tarball, the .deb and `make install` as a user would, far from the checkout.
# Usage: test-install.sh RELEASE_FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."

step() { echo "test-install: $*" >&2; }
fail() { step "FAILED: $*"; exit 1; }

# The three functions below run in a mount namespace, so their mounts end with them.

try_tree() {
    local run=("$1/bin/zluda-rt" run --)
    local triangle=$'.......##.......\n.....######.....\n...##########...\n.##############.'
    "${@:2}" "$1/bin/zluda-rt" render --size 80x45 --samples 1 -o "out/${1//\//-}$#.png"
    [[ $("${@:2}" "${run[@]}" ./triangle-c) == "$triangle" ]] || fail "the C example, in $1"
    [[ $("${@:2}" "${run[@]}" ./triangle-rust) == "$triangle" ]] || fail "the Rust example, in $1"
}

# Both versions of control groups, as a container with one processor's worth of time sees them.
try_quota() {
    local group
    mount -t tmpfs none /sys/fs/cgroup
    while IFS=: read -r _ _ group; do
        mkdir -p /sys/fs/cgroup{,/cpu}"$group"
        touch "/sys/fs/cgroup$group/cgroup.controllers"
        echo '100000 100000' >"/sys/fs/cgroup$group/cpu.max"
        tee "/sys/fs/cgroup/cpu$group"/cpu.cfs_{quota,period}_us <<<100000 >/dev/null
    done </proc/self/cgroup
    [[ $("$1/bin/zluda-rt" info) == cpu*', 1 processors'* ]] || fail "the quota was ignored"
}

try_all() {
    local folder tree as_nobody
    read -ra as_nobody <<<"$1"
    for folder in "${@:2}"; do mount -t tmpfs none "$folder"; done
    export HOME=$PWD/home
    unset XDG_CACHE_HOME OPTIX_CACHE_PATH
    for tree in 'unpacked here' deb/usr prefix; do
        step "$tree"
        OPTIX_CACHE_PATH=$PWD/cache try_tree "$tree"
    done
    step "as a user who is not root, with a read-only home"
    try_tree 'unpacked here' "${as_nobody[@]}"
    [[ -z $(ls -A home) ]] || fail "the home folder was not read-only"
    step "under a quota"
    try_quota prefix
}

checkout=$PWD
release=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
mkdir -m 555 "$work/home"
mkdir -m 777 "$work/out"
mkdir "$work"/{'unpacked here',sdk}

tar -xf dist/*.tar.gz -C "$work/unpacked here" --strip-components 1
dpkg-deb --extract dist/*.deb "$work/deb"
make -s -o build install DESTDIR= PREFIX="$work/prefix"
diff -r --no-dereference "$work/unpacked here" "$work/prefix"

step "HIP RT's headers and licence"
for tree in 'unpacked here' deb/usr; do
    diff -r --exclude 'libhiprt*' "${XDG_CACHE_HOME:-$HOME/.cache}/zluda-rt/hiprt" \
        "$work/$tree/lib/zluda-rt/hiprt" || fail "the headers in $tree are not the pinned ones"
    [[ -z $(find "$work/$tree" -name 'libhiprt*') ]] || fail "$tree contains libhiprt"
    grep -q 'Copyright.*Advanced Micro Devices' "$work/$tree/share/doc/zluda-rt/licences/hiprt/LICENSE" ||
        fail "$tree lacks HIP RT's licence"
    [[ $(XDG_CACHE_HOME=$work/empty-cache ZLUDA_RT_DEVICE=hiprt-host "$work/$tree/bin/zluda-rt" info --one) == \
        'HIP RT on'* ]] || fail "the library in $tree does not find its headers"
done

step "what the binaries need and shadow"
binaries=("$work"/prefix/{bin/*,lib/zluda-rt/*.so})
needs=$(objdump -p "${binaries[@]}")
awk '$1 == "NEEDED" && $2 !~ /^(libc|libm|libgcc_s|ld-linux-x86-64)\.so/ { print; exit 1 }' \
    <<<"$needs" || fail "not every system has that library"
newest=$(grep -o 'GLIBC_2[0-9.]*' <<<"$needs" | sort -V | tail -n 1)
# A later glibc than Debian 12's gives old functions new versions.
[[ $newest == GLIBC_2.34 || $(getconf GNU_LIBC_VERSION) != 'glibc 2.36' ]] || fail "$newest is needed"
[[ $(ls "$work/deb/usr/lib") == zluda-rt ]] || fail "a library lies where the loader looks"

# The C program is linked against a liboptix.so.6.5.0 that is not there when it runs.
(cd examples && clang-22 @compile_flags.txt -Wno-unknown-cuda-version -O2 -S \
    programs/minimal/triangle.cu -o "$work/triangle.ptx")
cc examples/minimal/triangle.c -o "$work/triangle-c" -L "$work/prefix/lib/zluda-rt" \
    -l:liboptix.so.6.5.0
cp "$release/examples/triangle" "$work/triangle-rust"

if ((EUID == 0)); then
    apart=(unshare --mount)
    drop_root='setpriv --reuid 65534 --regid 65534 --clear-groups'
else
    apart=(unshare --mount --map-root-user)
    drop_root='unshare --map-user 65534 --map-group 65534'
fi
export -f step fail try_tree try_quota try_all
(cd "$work" && "${apart[@]}" bash -euc 'try_all "$@"' - "$drop_root" "$release" "$checkout")

step "make uninstall"
make -s uninstall DESTDIR= PREFIX="$work/prefix"
[[ -z $(find "$work/prefix" ! -type d) ]] || fail "files were left behind"
