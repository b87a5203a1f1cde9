schema_version: 1

context:
  version: "3.3.1"
  build_number: 3
  # The solver prefers the higher number, and so `vector` to `scalar`.
  build: ${{ build_number if "scalar" in paddle_math else build_number + 100 }}
  # conda-forge may have no SLEEF for riscv64, and the one build known to work there uses none.
  with_sleef: ${{ "sleef" in paddle_math or not (riscv64 or "scalar" in paddle_math) }}

package:
  name: paddlepaddle
  version: ${{ version }}

source:
  - url: https://github.com/PaddlePaddle/Paddle/archive/refs/tags/v${{ version }}.tar.gz
    sha256: c3ffd836335fc4f95ffd990b1556cef5d1c39fcfd0bdca46f02e799a3ec870aa
    patches:
      # These let Paddle build, on riscv64 and in a conda environment.
      - patches/0001-add-with-riscv.patch
      - patches/0002-guard-x86-intrinsics.patch
      - patches/0003-use-environment-lapack.patch
      - patches/0004-need-only-python-headers.patch
      - patches/0005-never-vendor-openblas.patch
      - patches/0006-include-cstdint.patch
      - patches/0007-skip-gloo.patch
      - patches/0008-strip-at-link-time.patch
      - patches/0009-fix-float16-underflow.patch
      - patches/0010-fix-sse-axpy-step.patch
      - patches/0011-use-environment-sleef.patch
      - patches/0012-declare-sleef-on-riscv64.patch
      - patches/0013-keep-libphi-dependencies.patch
      # These change the installed files. Some call runtime/, which becomes paddle/_conda/.
      - patches/0101-import-safetensors-lazily.patch
      - patches/0102-convert-one-element-arrays.patch
      - patches/0104-leave-thread-counts-alone.patch
      - patches/0105-leave-root-logger-alone.patch
      - patches/0106-import-silently.patch
      - patches/0107-survive-read-only-home.patch
      - patches/0108-quote-paths-for-the-shell.patch
      - patches/0109-compile-in-a-prefix-with-spaces.patch
      - patches/0111-restore-sse2-macro.patch
      - patches/0112-fork-helpers-on-python-314.patch
      - patches/0117-leave-sigterm-alone.patch

  # The fixes for wrong results, the vector kernels and the inference engine.
  - path: ../kernels
    target_directory: paddle-kernels
    # Many users tell git to ignore *.pth, which would drop the file that starts the fixes.
    use_gitignore: false

  # These are the submodules that a CPU build reads, at the commits of the release.
  # Paddle's CMake builds each one itself. conda-forge's copies of those marked "replaceable"
  # should do, but each needs a CMake module that no real build has tried. Until one has, they
  # stay vendored, as they are in RISE's wheels: the build that is known to work on riscv64.

  # Replaceable.
  - url: https://github.com/madler/zlib/archive/51b7f2abdade71cd9bb0e7a373ef2610ec6f9daf.tar.gz
    sha256: d9e270d46252734aa49770fbc544125391617956266f220bd63216c834f3a522
    target_directory: third_party/zlib
  # Replaceable.
  - url: https://github.com/gflags/gflags/archive/e171aa2d15ed9eb17054558e0b3a6a413bb01067.tar.gz
    sha256: b20f58e7f210ceb0e768eb1476073d0748af9b19dfbbf53f4fd16e3fb49c5ac8
    target_directory: third_party/gflags
  # Paddle patches glog 0.4 and uses a flag that the patch adds.
  - url: https://github.com/google/glog/archive/96a2f23dca4cc7180821ca5f32e526314395d26a.tar.gz
    sha256: a72da1c10f4f1f678ec3e77aeaf9b3026ec0d2f66d20ded33753ab5940ed218e
    target_directory: third_party/glog
  # This is a single header, which Paddle's CMake takes from this folder.
  - url: https://github.com/progschj/ThreadPool/archive/9a42ec1329f259a5f4881a291db1dcb8f2ad9040.tar.gz
    sha256: 954e0ecdac1aa0da1e0fa78577ff0d352e53094df43762fbc1884f76a7e1dcd2
    target_directory: third_party/threadpool
  # This is a single header, whose version fixes the structs that Paddle exchanges.
  - url: https://github.com/dmlc/dlpack/archive/84d107bf416c6bab9ae68ad285876600d230490d.tar.gz
    sha256: 9978ddb7f533fcee7e0c0ab81a978257d3f8dc475eb83319a5e632738cafb271
    target_directory: third_party/dlpack
  # Paddle orders its code generation through this library's sub-build.
  - url: https://github.com/Cyan4973/xxHash/archive/7cc9639699f64b750c0b82333dced9ea77e8436e.tar.gz
    sha256: 0d1e2b4ae15f98acc49084e23ba94853dba2b0f654865ecedb1072b3959421bf
    target_directory: third_party/xxhash
  # Paddle ships this as a shared library of its own, and loads it by its path.
  - url: https://github.com/baidu-research/warp-ctc/archive/bdc2b4550453e0ef2d3b5190f9c6103a84eff184.tar.gz
    sha256: b027fac9f431c3378b6ec1500b401507c1eef43f16ae819090e76bc7f63bced0
    target_directory: third_party/warpctc
  # This is Paddle's own fork, shipped in the same way.
  - url: https://github.com/PaddlePaddle/warp-transducer/archive/7ea6bfe748779c245a0fcaa5dd9383826273eff2.tar.gz
    sha256: 2c176e823d0f7049b274169a0c1f705cd85ce1d128b0f9f2f8946afdb15bb46b
    target_directory: third_party/warprnnt
  # Paddle merges the static library into its inference library.
  - url: https://github.com/JuliaStrings/utf8proc/archive/3203baa7374d67132384e2830b2183c92351bffc.tar.gz
    sha256: 20f8806a3169ad4664e2fe65833b8963dfaaf83bc914e46a72749ffae80a08af
    target_directory: third_party/utf8proc
  # Paddle needs protobuf 21. Newer releases bring in Abseil, and need patches to Paddle.
  - url: https://github.com/protocolbuffers/protobuf/archive/f0dc78d7e6e331b8c6bb2d5283e06aa26883ca7c.tar.gz
    sha256: d594b561fb41bf243233d8f411c7f2b7d913e5c9c1be4ca439baf7e48384c893
    target_directory: third_party/protobuf
  # Replaceable.
  - url: https://github.com/nlohmann/json/archive/199dea11b17c533721b26249e2dcaee6ca1d51d3.tar.gz
    sha256: 56dc877297c069724a4b4ba929afa0e4123805b6f81c5f5b74906f9a5450ee8d
    target_directory: third_party/nlohmann_json
  # Replaceable.
  - url: https://github.com/jbeder/yaml-cpp/archive/1d8ca1f35eb3a9c9142462b28282a848e5d29a91.tar.gz
    sha256: 836da8ce5b6d8a5b25aa1ad0a63b31d4ddd13d8aa176c4d8dbad5ac5ed49e140
    target_directory: third_party/yaml-cpp
  # The package ships these headers, since custom ops must use the same version.
  - url: https://github.com/pybind/pybind11/archive/a2e59f0e7065404b44dfe92a28aca47ba1378dc4.tar.gz
    sha256: 1da0a5c38950e4f49329e9de10c59b2527840a1b963113f1c53b455971cd6aef
    target_directory: third_party/pybind
  # Replaceable.
  - url: https://github.com/libuv/libuv/archive/2e7c07f4d10c1b391a7138471c49f4aae3c47d8d.tar.gz
    sha256: 2359ac7bbb9406bf383faca39701a8480e361334c510d0d4c69a94d9d3fdd06d
    target_directory: third_party/libuv
  # Paddle patches this commit, and does not compile with Eigen 5.
  - url: https://gitlab.com/libeigen/eigen/-/archive/f612df273689a19d25b45ca4f8269463207c4fee.tar.gz
    sha256: e3fe5cac59763b7419af2de39840b5342d77624ddf8b181fb9f9f532615ec518
    target_directory: third_party/eigen3
  # This is a single header, which Paddle includes by its path in the build tree.
  - url: https://gitlab.mpcdf.mpg.de/mtr/pocketfft/-/archive/ea778e37710c07723435b1be58235996d1d43a5a.tar.gz
    sha256: 73beae824c4824450168829ea05307db59dce9f6cb6aa6099eca7628b8377de0
    target_directory: third_party/pocketfft

build:
  number: ${{ build }}
  string: ${{ paddle_math }}_py${{ python | version_to_buildstring }}h${{ hash }}_${{ build }}
  skip:
    - not linux
    # Paddle reads CPython's bytecode and frames, and 3.3.1 knows them up to 3.14. On 3.15,
    # jit/sot/opcode_translator/instruction_utils/opcode_info.py raises NotImplementedError.
    - match(python, ">=3.15")
  script:
    file: build.sh
    env:
      PADDLE_MATH: ${{ paddle_math }}
      PADDLE_SLEEF: ${{ "ON" if with_sleef else "OFF" }}
      c_stdlib_version: ${{ c_stdlib_version }}
      # The rest is optional. rattler-build hides every variable that is not named here.
      PADDLE_GATE: ${{ env.get("PADDLE_GATE", default="stop") }}
      MAX_JOBS: ${{ env.get("MAX_JOBS", default="auto") }}
    # These pass through without being recorded, since they hold local paths or passwords.
    secrets:
      - CCACHE_CONFIGPATH
      - CCACHE_REMOTE_STORAGE
      - DISTCC_HOSTS
      - PADDLE_CCACHE
      - PADDLE_HIGHWAY
      - PADDLE_KEEP_WHEEL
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
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.29
    - git
    - patch
    # 0.18 writes misaligned libraries: https://github.com/NixOS/patchelf/issues/492
    - patchelf !=0.18.*
    # None of these is known to exist for riscv64, so a build on a board takes the system's.
    - if: build_platform != "linux-riscv64"
      then:
        - ccache
        - make
        - sed
    # The kernel library uses only its headers. On a board, PADDLE_HIGHWAY names a copy.
    - if: build_platform != "linux-riscv64"
      then: libhwy >=1.4
    - if: build_platform != target_platform
      then:
        - python
        - cross-python_${{ target_platform }}
        # cross-python copies host's other packages here, and they work without their compiled
        # parts. numpy does not, and build.sh does not rely on it: the two versions may differ.
        - numpy
        # Paddle's code generators import these, and run on the build machine.
        - jinja2
        - pyyaml
  host:
    - python
    - pip
    - setuptools
    - wheel
    - libblas
    - libcblas
    - liblapack
    # Without this, the vendored protobuf would look for zlib on the build machine.
    - zlib
    - if: with_sleef
      # SLEEF 4 changes its soname.
      then: sleef >=3.6.1,<4
    - if: build_platform == target_platform
      then:
        - jinja2
        - pyyaml
    # setup.py refuses to start without the run requirements.
    - httpx
    - networkx
    - numpy
    - opt_einsum
    - pillow
    - protobuf
    - typing_extensions
    - if: not riscv64
      then: safetensors
    # The scripts in paddle_recipe/ import these.
    - packaging
    - pyelftools
    - python-installer
  run:
    - python
    # Paddle compiles in private layouts of CPython, which a patch release can extend.
    - ${{ pin_compatible("python", lower_bound="x.x.x", upper_bound="x.x") }}
    - httpx
    - networkx
    - numpy >=1.21
    - opt_einsum >=3.3.0
    - pillow
    - protobuf >=3.20.2
    - setuptools
    # DataLoader's workers use it to keep to one thread.
    - threadpoolctl
    - typing_extensions
    # Paddle loads it with dlopen, so no link brings it in.
    - liblapack >=3.9
    - if: not riscv64
      then: safetensors >=0.6.0
  run_exports:
    # Custom ops link Paddle's C++ libraries, whose ABI changes with each minor release.
    - ${{ pin_subpackage("paddlepaddle", upper_bound="x.x") }}
  run_constraints:
    - if: riscv64
      then:
        - safetensors >=0.6.0
        # 0.3.29's vector GEMV keeps a NaN in its output when beta is 0; 0.3.34 does not.
        - libopenblas >=0.3.34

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
  summary: PaddlePaddle deep learning framework, for CPUs
  description: |
    PaddlePaddle built from source, on the environment's BLAS and LAPACK.
    On riscv64 it runs on any rv64gc CPU and uses vectors where there are any.
  homepage: https://www.paddlepaddle.org.cn/en
  repository: https://github.com/PaddlePaddle/Paddle
  documentation: https://www.paddlepaddle.org.cn/documentation/docs/en/guides/index_en.html
  license: >-
    Apache-2.0 AND Apache-2.0 WITH LLVM-exception AND BSD-2-Clause AND BSD-3-Clause
    AND BSL-1.0 AND ISC AND MIT AND MPL-2.0 AND Unicode-DFS-2015 AND Zlib
  license_file:
    - LICENSE
    # install.py gathers the texts for what it adds to the wheel.
    - added-licenses/*.txt
    - third_party/dlpack/LICENSE
    - third_party/eigen3/COPYING.*
    - third_party/gflags/COPYING.txt
    - third_party/glog/COPYING
    - third_party/libuv/LICENSE*
    - third_party/nlohmann_json/LICENSE.MIT
    - third_party/pocketfft/LICENSE.md
    - third_party/protobuf/LICENSE
    - third_party/pybind/LICENSE
    - third_party/threadpool/COPYING
    - third_party/utf8proc/LICENSE.md
    - third_party/warpctc/LICENSE
    - third_party/warprnnt/LICENSE
    - third_party/xxhash/LICENSE
    - third_party/yaml-cpp/LICENSE
    - third_party/zlib/LICENSE

extra:
  recipe-maintainers:
    - conda-forge/paddlepaddle
