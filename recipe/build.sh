#!/bin/bash
# shellcheck disable=SC2153,SC2154  # The build tool sets these variables.
set -euo pipefail

scripts="${RECIPE_DIR}/paddle_recipe"
run_script() {
  PYTHONPATH="${RECIPE_DIR}${PYTHONPATH:+:${PYTHONPATH}}" "${PYTHON}" -B -m "paddle_recipe.$1" "${@:2}"
}

# Sub-builds send their output to stamp files. Show those that did not finish.
show_hidden_logs() {
  local log
  for log in build/third_party/*/src/*-stamp/*.log; do
    if [[ -s "${log}" && ! -e "${log%-*}" ]]; then
      echo "--- hidden log ${log}"
      tail -n 60 "${log}"
    fi
  done
}
trap show_hidden_logs ERR

# The compilers' temporary files stay with the build, since /tmp may be small.
export TMPDIR="${SRC_DIR}/tmp"
mkdir -p "${TMPDIR}"

# Paddle is known to link in 15 GB with four jobs. A container may have less than the machine.
if [[ "${MAX_JOBS}" == auto ]]; then
  MAX_JOBS="$(run_script memory "${CPU_COUNT}")"
fi
export MAX_JOBS

# Paddle calls git and nm by those plain names.
install -D -m 755 "${scripts}/git-shim.sh" shims/git
ln -sf "$(command -v "${NM}")" shims/nm
REAL_GIT="$(command -v git)"
export REAL_GIT PATH="${SRC_DIR}/shims:${PATH}"
# Inside another checkout, `git apply` would succeed and change nothing.
export GIT_CEILING_DIRECTORIES="${SRC_DIR%/*}"
# setup.py fetches every submodule named here, needed or not.
: > .gitmodules

# Without this, CMake takes the version from git's history.
export PADDLE_VERSION="${PKG_VERSION}"
export PY_VERSION="${PY_VER}"
# setup.py reads this variable, to which rattler-build has given another meaning.
export BUILD_DIR=build
# Generating type stubs would import the new library, which a cross build cannot do.
export SKIP_STUB_GEN=1
# CMake runs `pip install`, which must not reach the network.
export PIP_NO_INDEX=1
# The compiler cache can only resume a build if the generators write the same code each time.
export PYTHONHASHSEED=0
# CMake 4 would reject the older third parties.
export CMAKE_POLICY_VERSION_MINIMUM=3.5
export CMAKE_TOOLCHAIN_FILE="${scripts}/search-roots.cmake"
unset DESTDIR GENERATOR

# -w wins over any later -Werror. Paddle's error messages quote source paths, so the map keeps
# this machine's folders out of them.
common_flags="-w -ffile-prefix-map=${SRC_DIR}=."
if [[ "${target_platform}" == linux-riscv64 ]]; then
  # Paddle is developed where char is signed.
  common_flags+=" -fsigned-char"
  # safetensors may not exist here, and patch 0101 makes it optional.
  sed -i '/^safetensors/d' python/requirements.txt
fi
if [[ "${build_platform}" == linux-riscv64 ]]; then
  # ld has been seen to crash linking libpaddle on riscv64 machines.
  export LDFLAGS="${LDFLAGS} -Wl,--no-keep-memory -Wl,--reduce-memory-overheads"
fi
# The C files have only met older compilers. GCC 14 made errors of incompatible pointers,
# which -w does not silence, and GCC 15 moved to C23.
export CFLAGS="${CFLAGS} ${common_flags} -std=gnu17 -fpermissive"
# Paddle's libraries and custom ops share inline functions, so those must stay visible.
# GCC 15 needs <cstdint> in .cc files and in yaml-cpp, which no patch here can reach.
export CXXFLAGS="${CXXFLAGS//-fvisibility-inlines-hidden/} ${common_flags} -include cstdint"

# The launcher is set in the environment, so that it reaches the sub-builds too.
if [[ -n "${CCACHE_CONFIGPATH:-}" ]]; then
  export CMAKE_C_COMPILER_LAUNCHER="${PADDLE_CCACHE:-ccache}"
  export CMAKE_CXX_COMPILER_LAUNCHER="${CMAKE_C_COMPILER_LAUNCHER}"
fi

modules="${SRC_DIR}/cmake/conda"
early_modules=("${modules}"/{riscv,strip,environment_sleef,libphi}.cmake)
options=(
  # The patches add CMake modules. These run before Paddle reads its options.
  -DCMAKE_PROJECT_paddle_INCLUDE="$(IFS=';' && echo "${early_modules[*]}")"
  # The others take the place of Paddle's modules of the same names.
  -DCMAKE_MODULE_PATH="${modules}"
  -DENVIRONMENT_PREFIX="${PREFIX}"
  -DCMAKE_BUILD_TYPE=Release
  # CMake would prefer the build machine's gmake to the recipe's make.
  -DCMAKE_MAKE_PROGRAM="$(command -v make)"
  # setup.py builds the install target, whose files are not the package's.
  -DCMAKE_INSTALL_PREFIX="${SRC_DIR}/build/unused-install"
  # With this, CMake neither fetches the submodules nor packs the wheel.
  -DWITH_SETUP_INSTALL=ON
  -DWITH_PYTHON=ON -DWITH_SHARED_PHI=ON -DWITH_SHARED_IR=ON
  -DPY_VERSION="${PY_VER}"
  -DPYTHON_EXECUTABLE="${PYTHON}"
  -DPYTHON_INCLUDE_DIR="${PREFIX}/include/python${PY_VER}"
  # This stops CMake from importing numpy, which cross-python can leave half overwritten.
  -DPY_NUMPY="${SP_DIR}/numpy"
  -DPYTHON_NUMPY_INCLUDE_DIR="${SP_DIR}/numpy/_core/include"
  # ON would force a static IR library, which no port has built.
  -DON_INFER=OFF
  # These follow the build machine's hardware unless told.
  -DWITH_GPU=OFF -DWITH_AVX=OFF -DAVX512F_FOUND=OFF -DWITH_MKL=OFF -DWITH_ONEDNN=OFF
  # These need third parties that the recipe does not fetch. Patch 0011 brings SLEEF back.
  -DWITH_XBYAK=OFF -DWITH_CRYPTO=OFF -DWITH_SLEEF=OFF -DWITH_DISTRIBUTE=OFF -DWITH_CINN=OFF
  -DWITH_TESTING=OFF -DWITH_CPP_TEST=OFF
  # strip.cmake and the launcher above take the place of these.
  -DWITH_STRIP=OFF -DCCACHE_PATH=OFF
  -DWITH_ENVIRONMENT_SLEEF="${PADDLE_SLEEF}"
)
case "${target_platform}" in
  linux-riscv64) options+=(-DWITH_RISCV=ON) ;;
  linux-aarch64) options+=(-DWITH_ARM=ON) ;;
esac

echo "==> configure"
mkdir -p build/.cmake/api/v1/query
touch build/.cmake/api/v1/query/{codemodel-v2,cache-v2}
# setup.py would pass CMAKE_ARGS as one word. It does not configure again once a cache exists.
read -ra toolchain_options <<< "${CMAKE_ARGS}"
# CMake's probes compile in folders with random names, so caching them gains nothing.
CCACHE_DISABLE=1 cmake -S . -B build -G "Unix Makefiles" "${toolchain_options[@]}" "${options[@]}"

echo "==> gate"
run_script gate configuration

# Left to make, some third parties would be built hours later. The gate also needs their headers.
echo "==> dependencies"
cmake --build build -j "${MAX_JOBS}" --target third_party -- --keep-going

echo "==> gate"
run_script gate headers
run_script gate kernels

echo "==> compile"
echo "jobs: ${MAX_JOBS}"
# pip would first ask for metadata, which setup.py cannot give before it has built.
# After an error, make goes on with the other files, so that one run finds all that it can.
MAKEFLAGS=--keep-going "${PYTHON}" setup.py bdist_wheel
wheel="$(echo dist/paddlepaddle-*.whl)"

# The wheel took hours, so it is put where a failure in a later step cannot lose it.
if [[ -n "${PADDLE_KEEP_WHEEL:-}" ]]; then
  kept="${PADDLE_KEEP_WHEEL}/${wheel##*/}"
  install -D -m 644 "${wheel}" "${kept}.partial"
  sync "${kept}.partial"
  mv "${kept}.partial" "${kept}"
  echo "kept wheel: ${kept}"
fi

run_script install "${wheel}"
