//! Compiles the HDF5 file driver that reserves chunks for MPI ranks.

fn main() {
    const SOURCE: &str = "src/h5/reserve.c";
    println!("cargo::rerun-if-changed={SOURCE}");
    #[cfg(feature = "reserve")]
    {
        let headers = std::env::var_os("DEP_HDF5_INCLUDE").expect("HDF5 was found");
        cc::Build::new().file(SOURCE).include(headers).compile("amric_reserve");
    }
}
