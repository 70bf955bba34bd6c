//! Gives the shared library its versioned name, and the place of the HDF5 that it was built with.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=HDF5_DIR");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // It stays loaded, because HDF5 keeps the address of the filter in it.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libamric.so.0,-z,nodelete");
    }
    if let Ok(prefix) = std::env::var("HDF5_DIR") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{prefix}/lib");
    }
}
