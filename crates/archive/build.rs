//! Notes the release of HDF5, and compiles the file driver that reserves chunks for MPI ranks.

use std::env::var_os;

fn main() {
    const SOURCE: &str = "src/h5/reserve.c";
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rustc-check-cfg=cfg(hdf5_2)");
    if var_os("DEP_HDF5_VERSION_2_0_0").is_some() {
        println!("cargo::rustc-cfg=hdf5_2");
    }
    #[cfg(feature = "reserve")]
    {
        let mut build = cc::Build::new();
        build.file(SOURCE).include(var_os("DEP_HDF5_INCLUDE").expect("HDF5 was found"));
        // The headers of a parallel HDF5 include `mpi.h`.
        if var_os("DEP_HDF5_HAVE_PARALLEL").is_some() {
            let mpi = build_probe_mpi::probe().expect("a parallel HDF5 needs mpicc on the PATH");
            build.includes(mpi.include_paths);
        }
        build.compile("amric_reserve");
    }
}
