#!/bin/bash
# What conda-forge's riscv64 compilers export, for the stand-in channel.
host=riscv64-conda-linux-gnu
export CC="${host}-gcc" CXX="${host}-g++" AR="${host}-ar" NM="${host}-nm" STRIP="${host}-strip"
export CONDA_BUILD_SYSROOT="${BUILD_PREFIX}/${host}/sysroot"
export QEMU_LD_PREFIX="${QEMU_LD_PREFIX:-${CONDA_BUILD_SYSROOT}}"
export CFLAGS="-march=rv64imafdc -mabi=lp64d -ftree-vectorize -fPIC -fstack-protector-strong -O3 -isystem ${PREFIX}/include"
export CXXFLAGS="-fvisibility-inlines-hidden ${CFLAGS}"
export LDFLAGS="-Wl,--as-needed -Wl,-z,now -Wl,--allow-shlib-undefined -Wl,-rpath,${PREFIX}/lib -Wl,-rpath-link,${PREFIX}/lib -L${PREFIX}/lib"
export CMAKE_ARGS="-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=riscv64 -DCMAKE_INSTALL_PREFIX=${PREFIX} -DCMAKE_FIND_ROOT_PATH=${PREFIX};${CONDA_BUILD_SYSROOT}"
