#!/usr/bin/env bash
# Lays out what is installed: in $DESTDIR$PREFIX, or as a tarball and a .deb in dist/.
# Usage: package.sh install RELEASE_FOLDER | package RELEASE_FOLDER | uninstall
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

say() { echo "package: $*" >&2; }

# The libraries have a folder of their own, which the loader and ldconfig never search. In lib/ they
# would shadow NVIDIA's.
LIBRARIES=lib/zluda-rt
DOCS=share/doc/zluda-rt
MAN=share/man/man1
# The output of `zluda-rt setup hiprt`.
HIPRT_HEADERS=${XDG_CACHE_HOME:-$HOME/.cache}/zluda-rt/hiprt/hiprt
declare -A COMPLETIONS=(
    [bash]=share/bash-completion/completions/zluda-rt
    [fish]=share/fish/vendor_completions.d/zluda-rt.fish
    [zsh]=share/zsh/site-functions/_zluda-rt
)

# Usage: lay_out RELEASE_FOLDER TOP
lay_out() {
    local release=$1 top=$2 name shell
    install -Ds -t "$top/bin" "$release/zluda-rt"
    install -Ds -m 644 -t "$top/$LIBRARIES" \
        "$release"/lib{optix,optixu,zluda_rt_{cuda,cudart,redirect}}.so
    # For linking, and for LD_LIBRARY_PATH where `zluda-rt run` cannot be used.
    for name in liboptix{,u}.so.{1,51,6.0.0,6.5.0,6.6.0}; do
        ln -s "${name%%.*}.so" "$top/$LIBRARIES/$name"
    done
    install -D -m 644 -t "$top/$LIBRARIES/hiprt/hiprt" "$HIPRT_HEADERS"/*.h
    install -D -m 644 -t "$top/$LIBRARIES/hiprt/hiprt/impl" "$HIPRT_HEADERS"/impl/*.h
    install -D -m 644 -t "$top/$DOCS" README.md CHANGELOG.md LICENSE
    install -D -m 644 -t "$top/$DOCS/docs" docs/*
    mkdir -p "$top/$MAN"
    "$top/bin/zluda-rt" manual "$top/$MAN"
    for shell in "${!COMPLETIONS[@]}"; do
        mkdir -p "$top/${COMPLETIONS[$shell]%/*}"
        "$top/bin/zluda-rt" completions "$shell" >"$top/${COMPLETIONS[$shell]}"
    done
}

remove() {
    local name
    for name in bin/zluda-rt "$LIBRARIES" "$DOCS" "${COMPLETIONS[@]}"; do
        rm -rf "${prefix:?}/$name"
    done
    rm -f "$prefix/$MAN"/zluda-rt{,-*}.1
}

# Usage: write_deb TOP VERSION
write_deb() {
    local root=$work/debian/zluda-rt needs
    mkdir -p "$root/DEBIAN"
    cp -al "$1" "$root/usr"
    mv "$root/usr/share/zsh/"{site-functions,vendor-completions}
    mv "$root/usr/$DOCS/"{LICENSE,copyright}
    ln -s copyright "$root/usr/$DOCS/LICENSE"
    touch "$work/debian/control"
    needs=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "$root"/usr/{bin/*,"$LIBRARIES"/*.so})
    cat >"$root/DEBIAN/control" <<END
Package: zluda-rt
Version: $2
Architecture: amd64
Maintainer: The zluda_rt authors
Installed-Size: $(du -sk "$root" | cut -f 1)
Depends: ${needs#shlibs:Depends=}
Section: graphics
Priority: optional
Description: runs OptiX 3 to 6.5 applications without NVIDIA's software
 "zluda-rt run -- APPLICATION" starts an unmodified application on a
 replacement for liboptix. No other program on the system is affected.
END
    dpkg-deb --root-owner-group -Zzstd --build "$root" "dist/zluda-rt_$2_amd64.deb" >/dev/null
}

prefix=${PREFIX:-}
prefix=${DESTDIR:-}${prefix/#\~/$HOME}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

case ${1:-} in
install)
    lay_out "$2" "$work/top"
    scripts/licences.sh "$work/top/$DOCS" "$HIPRT_HEADERS" || say "so do not pass this copy on"
    # New files, and not new contents, so that running applications keep the old ones.
    remove
    mkdir -p "$prefix"
    cp -RP "$work/top/." "$prefix"
    say "installed $prefix/bin/zluda-rt"
    ;;
uninstall) remove ;;
package)
    version=$("$2/zluda-rt" --version | cut -d ' ' -f 2)
    name=zluda-rt-$version-x86_64-linux
    lay_out "$2" "$work/$name"
    scripts/licences.sh "$work/$name/$DOCS" "$HIPRT_HEADERS"
    mkdir -p dist
    rm -f dist/zluda-rt[-_]*.{tar.gz,deb}
    tar -C "$work" --owner=0 --group=0 --sort=name -czf "dist/$name.tar.gz" "$name"
    write_deb "$work/$name" "$version"
    say wrote dist/zluda-rt[-_]*
    ;;
*)
    say "usage: $0 install RELEASE_FOLDER | package RELEASE_FOLDER | uninstall"
    exit 2
    ;;
esac
