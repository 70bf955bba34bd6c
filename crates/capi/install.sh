#!/bin/sh
# Lays out libamric, its headers, its pkg-config file and its CMake package under a prefix, which
# may be moved afterwards.
set -eu
[ $# -eq 2 ] || { echo "usage: $0 BUILD_FOLDER PREFIX   (such as: target/release ~/.local)" >&2; exit 2; }
here=$(dirname "$0") built=$1 lib=$2/lib

mkdir -p "$2/include" "$lib/pkgconfig" "$lib/cmake/amric"
install -m 644 "$here"/include/* "$2/include"
install -m 644 "$built/libamric.a" "$lib"
install -m 755 "$built/libamric.so" "$lib/libamric.so.0"
ln -sf libamric.so.0 "$lib/libamric.so"

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$here/Cargo.toml" "$here/../../Cargo.toml" | head -n 1)
# A static link needs the very HDF5 and MPI that the library was built against.
needed=$(ldd "$built/libamric.so" | awk '$1 ~ /^lib(hdf5|mpi)/ && $3 ~ /^\// { printf "%s ", $3 }')
fill() { sed "s|@VERSION@|$version|; s|@NEEDED@ |$needed|" "$here/package/$1" >"$2/$1"; }
fill amric.pc "$lib/pkgconfig"
fill amric-config.cmake "$lib/cmake/amric"
fill amric-config-version.cmake "$lib/cmake/amric"
