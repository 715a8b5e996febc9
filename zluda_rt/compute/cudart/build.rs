fn main() {
    println!("cargo::rerun-if-changed=versions.map");
    let folder = env!("CARGO_MANIFEST_DIR");
    // Unlike `-Wl`, this passes a path with a comma in it.
    println!("cargo::rustc-link-arg-cdylib=-Xlinker");
    println!("cargo::rustc-link-arg-cdylib=--version-script={folder}/versions.map");
}
