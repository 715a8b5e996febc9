fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libcuda.so.1");
}
