#!/bin/sh
# Builds the stand-in libcuda.so and libnvrtc.so into the folder $1. A program run with that folder
# on LD_LIBRARY_PATH finds a simulated GPU.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
out=$(cd "$1" && pwd)
cxx=${CXX:-c++}

build() {
    name=$1
    shift
    # Fortified longjmp refuses to change stacks, which is all that a fiber does.
    $cxx -std=c++17 -O1 -Wall -Werror -U_FORTIFY_SOURCE -fPIC -shared -Wl,-soname,"$name" \
        -o "$out/$name.$$" "$@" -ldl -pthread
    mv "$out/$name.$$" "$out/$name"
}

# Several test programs may ask at once.
exec 9>"$out/lock"
flock 9
stamp=$(echo "$here $out" | cat - "$0" "$here"/*.cpp "$here"/*.h | cksum | cut -d' ' -f1)
[ -e "$out/built-$stamp" ] && exit
rm -f "$out"/built-* "$out"/kernels-*
build libcuda.so "$here/driver.cpp" "$here/memory.cpp" "$here/streams.cpp" "$here/threads.cpp"
build libnvrtc.so "$here/nvrtc.cpp" -DCOMPILER="\"$cxx\"" -DSOURCES="\"$here\"" -DCACHE="\"$out\"" \
    -DSTAMP="$stamp"
touch "$out/built-$stamp"
