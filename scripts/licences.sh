#!/usr/bin/env bash
# Collects the licences of HIP RT and of all that is linked into the binaries. Fails if one is missing.
# Usage: licences.sh OUTPUT_DIRECTORY HIPRT_HEADER_DIRECTORY
set -euo pipefail
shopt -s nullglob nocaseglob
folder=$(realpath "$1")/licences
hiprt_header=$(realpath "$2")/hiprt_common.h
cd "$(dirname "$0")/.."

rust_docs=$(rustc --print sysroot)/share/doc/rust
status=0

# Usage: keep NAME FILE...
keep() {
    mkdir -p "$folder/$1"
    if (($# == 1)) || ! cp -RL --no-preserve=mode -t "$folder/$1" "${@:2}"; then
        echo "licences: this system lacks the licence of $1" >&2
        status=1
    fi
}

# Usage: standard_texts SPDX_EXPRESSION
standard_texts() {
    local name file
    for name in ${1//[()\/]/ }; do
        for file in "$rust_docs/licenses/$name.txt" "/usr/share/common-licenses/$name"; do
            [[ ! -f $file ]] || echo "$file"
        done
    done
}

# Debian's only copy of BSD-3-Clause names the University of California as the copyright holder.
# Usage: print_bsd_licence COPYRIGHT_HOLDERS
print_bsd_licence() {
    echo "Copyright (c) $1"
    sed '1d; s/University/copyright holder/; s/REGENTS/COPYRIGHT HOLDERS/' /usr/share/common-licenses/BSD
}

keep rust-std "$rust_docs/COPYRIGHT-library.html"
# LLVM is linked statically, and brings the other three.
keep llvm /usr/share/doc/llvm-22-dev/copyright /usr/share/common-licenses/Apache-2.0
keep libstdc++ "/usr/share/doc/libstdc++-$(c++ -dumpversion)-dev/copyright" \
    /usr/share/common-licenses/GPL-3
keep zlib /usr/share/doc/zlib1g-dev/copyright
keep zstd /usr/share/doc/libzstd-dev/copyright

# The wheel has no licence file for HIP RT, but each header starts with the full text as a comment.
mkdir -p "$folder/hiprt"
sed -n 's/\r$//; /^$/q; s|^//  \?||p; s|^//$||p' "$hiprt_header" >"$folder/hiprt/LICENSE"
if ! grep -q 'Permission is hereby granted' "$folder/hiprt/LICENSE"; then
    echo "licences: $hiprt_header does not start with HIP RT's licence" >&2
    status=1
fi

linked=$(cargo tree --quiet --workspace --edges normal,no-proc-macro --prefix none --format '{p}')
crates=$(cargo metadata --quiet --format-version 1 --filter-platform x86_64-unknown-linux-gnu |
    jq -r --arg linked "$linked" '
        ($linked | split("\n")) as $linked | .packages[]
        | select(.source and ("\(.name) v\(.version)" | IN($linked[])))
        | ["\(.name)-\(.version)", .manifest_path, .license, .repository, (.authors | join(", "))]
        | join("|")')
while IFS='|' read -r crate manifest licence repository authors; do
    texts=("${manifest%/*}"/{licen[cs]e,copying,copyright,notice,unlicense}*)
    # Some crates name their licence, and leave its text out.
    ((${#texts[@]} > 0)) || mapfile -t texts < <(standard_texts "$licence")
    if ((${#texts[@]} == 0)) && [[ $licence == BSD-3-Clause && -f /usr/share/common-licenses/BSD ]]; then
        mkdir -p "$folder/$crate"
        print_bsd_licence "$authors" >"$folder/$crate/LICENSE"
    else
        keep "$crate" "${texts[@]}"
    fi
    printf '%s\t%s\t%s\t%s\n' "$crate" "$licence" "$repository" "$authors"
done <<<"$crates" >"$folder/crates.tsv"
exit $status
