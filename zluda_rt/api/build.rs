fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,liboptix.so.6.5.0");
}
