# Packages a finished wheel. conda-forge builds from source, so a submission leaves this file out.
#
# The wheel_* variables describe the wheel. The driver takes them from repack/wheels.yaml, or from
# the wheel that the user brings.
schema_version: 1

context:
  build_number: 3
  # The build string says where the binaries came from, and the solver prefers the higher number.
  # A wheel that the source route kept ranks as that route's own package would.
  origin: ${{ paddle_math ~ "_kept" if wheel_origin == "kept" else "wheel_" ~ wheel_sha256[:8] if wheel_origin == "wheel" else "repack" }}
  rank: ${{ 0 if "scalar" in paddle_math else 100 if wheel_origin == "kept" else 200 if wheel_origin == "wheel" else 300 }}
  build: ${{ build_number + rank | int }}

package:
  name: paddlepaddle
  version: ${{ wheel_release }}

source:
  - path: ${{ env.get("PADDLE_WHEELS", default="wheels") }}/${{ wheel_file }}
    sha256: ${{ wheel_sha256 }}
  - path: ../kernels
    target_directory: paddle-kernels
    use_gitignore: false

build:
  number: ${{ build }}
  string: ${{ origin }}_py${{ python | version_to_buildstring }}h${{ hash }}_${{ build }}
  script:
    file: repack/build.sh
    env:
      PADDLE_MATH: ${{ paddle_math }}
      WHEEL_ADDITIONS: ${{ wheel_additions }}
      c_stdlib_version: ${{ c_stdlib_version }}
      MAX_JOBS: ${{ env.get("MAX_JOBS", default="auto") }}
    secrets:
      - PADDLE_HIGHWAY
  python:
    entry_points:
      - fleetrun = paddle.distributed.launch.main:launch
    # install.py writes bytecode that stays valid when conda changes the files' times.
    skip_pyc_compilation:
      - "**/*.py"
  dynamic_linking:
    # install.py sets relative rpaths, and audit.py checks them.
    binary_relocation: false

requirements:
  build:
    # For the kernel library, which is the only thing that this recipe compiles.
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - make
    # Only Highway's headers are used. On a riscv64 machine PADDLE_HIGHWAY names a copy.
    - if: build_platform != "linux-riscv64"
      then: libhwy >=1.4
    - patch
    # 0.18 writes misaligned libraries: https://github.com/NixOS/patchelf/issues/492
    - patchelf !=0.18.*
    # The install step runs on this Python, so a cross build needs no cross-python.
    - python
    - pyelftools
    - python-installer
    # These are here only for their licence texts. repack/components.md says what each stands for.
    - if: target_platform == "linux-64"
      then: [libopenvino, libuv, onednn, onemkl-license, sleef, tbb, xbyak]
    - if: target_platform == "linux-aarch64"
      then: libopenblas
    # Few of them are known to exist for riscv64, so a build on a board goes without the texts.
    - if: build_platform != "linux-riscv64"
      then:
        - cryptopp
        - dlpack
        - eigen
        - gflags
        - glog
        - libcxx
        - libprotobuf
        - libutf8proc
        - libzlib
        - nlohmann_json
        - pybind11-global
        - xxhash
        - yaml-cpp
  host:
    - python
  run:
    - python
    # Paddle compiles in private layouts of CPython, which a patch release can extend.
    - if: wheel_origin == "kept" or match(python, ">=3.14")
      then: ${{ pin_compatible("python", lower_bound="x.x.x", upper_bound="x.x") }}
    - httpx
    - networkx
    - numpy >=1.21
    - opt_einsum >=3.3.0
    - pillow
    - protobuf >=3.20.2
    - setuptools
    - threadpoolctl
    - typing_extensions
    # Loaded with dlopen, so no link brings it in.
    - liblapack >=3.9
    - if: target_platform == "linux-64"
      then: safetensors >=0.6.0
    # The rest follows from what the wheel links. The compiler brings libgcc and libstdcxx.
    - if: '"libiomp5.so" in wheel_links'
      then:
        # One OpenMP runtime serves under the names libiomp5 and libgomp alike.
        - llvm-openmp
        - _openmp_mutex * *_llvm
    - if: '"libblas.so.3" in wheel_links'
      then: libblas >=3.9
    - if: '"libcblas.so.3" in wheel_links'
      then: libcblas >=3.9
    - if: '"libgfortran.so.5" in wheel_links'
      then: libgfortran5
    - if: '"libopenblas.so.0" in wheel_links'
      then: libopenblas
    - if: '"libsleef.so.3" in wheel_links'
      then: sleef >=3.6.1,<4
    - if: '"libtbb.so.12" in wheel_links'
      # The wheel's copy is this release, and would hide a newer one from other libraries.
      then: tbb >=2021.13
    - if: '"libz.so.1" in wheel_links'
      then: libzlib
  run_constraints:
    - if: target_platform != "linux-64"
      then: safetensors >=0.6.0
    - if: riscv64
      # 0.3.29's vector GEMV keeps a NaN in its output when beta is 0; 0.3.34 does not.
      then: libopenblas >=0.3.34
  run_exports:
    # Custom ops link Paddle's C++ libraries, whose ABI changes with each minor release.
    - ${{ pin_subpackage("paddlepaddle", upper_bound="x.x") }}

tests:
  - python:
      imports:
        - paddle
      pip_check: true
  - files:
      recipe:
        - tests/
    requirements:
      run:
        - pytest
    script:
      - python -m pytest -v -p no:cacheprovider --basetemp=scratch tests

about:
  summary: PaddlePaddle deep learning framework, for CPUs (repack of a wheel)
  description: |
    A wheel's binaries on the environment's LAPACK and OpenMP runtime, with fixes
    to their Python. Upstream's x86-64 binaries need a CPU with AVX2.
  homepage: https://www.paddlepaddle.org.cn/en
  repository: https://github.com/PaddlePaddle/Paddle
  documentation: https://www.paddlepaddle.org.cn/documentation/docs/en/guides/index_en.html
  license: >-
    Apache-2.0 AND Apache-2.0 WITH LLVM-exception AND BSD-2-Clause AND BSD-3-Clause
    AND BSL-1.0 AND ISC AND MIT AND MPL-2.0 AND Unicode-DFS-2015 AND Zlib${{ " AND LicenseRef-IntelSimplifiedSoftwareLicense" if "libiomp5.so" in wheel_links else "" }}
  license_file:
    - LICENSE
    - third-party/
    - added-licenses/*.txt
