# A repack of upstream's x86-64 binaries. conda-forge itself takes only recipe.yaml.
schema_version: 1

context:
  version: "3.3.1"
  build_number: 0
  tag: cp${{ python | version_to_buildstring }}

package:
  name: paddlepaddle
  version: ${{ version }}

source:
  - if: tag == "cp311"
    then:
      path: ${{ env.get("PADDLE_WHEELS", default="wheels") }}/paddlepaddle-${{ version }}-cp311-cp311-manylinux1_x86_64.whl
      sha256: bb22396233d807f6957d9c4a6a1edc76693fb589c4ee3d17caf7e39113ca4047
  - if: tag == "cp312"
    then:
      path: ${{ env.get("PADDLE_WHEELS", default="wheels") }}/paddlepaddle-${{ version }}-cp312-cp312-manylinux1_x86_64.whl
      sha256: 9016fc497213e1101261684321fbb31ef5960019ef39cb07ded27bc70e2a9858
  - if: tag == "cp313"
    then:
      path: ${{ env.get("PADDLE_WHEELS", default="wheels") }}/paddlepaddle-${{ version }}-cp313-cp313-manylinux1_x86_64.whl
      sha256: 4f28038427649bb2fcfd4d52efa85ed8311df19122b4ebedc942484a0b57b032

build:
  number: ${{ build_number }}
  string: repack_py${{ python | version_to_buildstring }}h${{ hash }}_${{ build_number }}
  skip: target_platform != "linux-64"
  script:
    file: repack/build.sh
    env:
      c_stdlib_version: ${{ c_stdlib_version }}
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
    - patch
    - patchelf <0.18
  host:
    - python
    - pyelftools
    - python-installer
  run:
    - python
    - httpx
    - networkx
    - numpy >=1.21
    - opt_einsum >=3.3.0
    - pillow
    - protobuf >=3.20.2
    - setuptools
    - typing_extensions
    # Loaded with dlopen, so no link brings it in.
    - liblapack >=3.9
    - safetensors >=0.6.0
    # What a compiler's run exports give the source recipe.
    - __glibc >=${{ c_stdlib_version }}
    - libgcc >=12
    - libstdcxx >=12
    # One OpenMP runtime, under the names libiomp5 and libgomp alike.
    - llvm-openmp
    - _openmp_mutex * *_llvm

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
      - python -m pytest -v -p no:cacheprovider tests

about:
  summary: PaddlePaddle deep learning framework, for CPUs (repack of the official wheel)
  description: |
    Upstream's binaries on the environment's LAPACK and OpenMP runtime, with
    fixes to their Python. It needs a CPU with AVX2.
  homepage: https://www.paddlepaddle.org.cn/en
  repository: https://github.com/PaddlePaddle/Paddle
  documentation: https://www.paddlepaddle.org.cn/documentation/docs/en/guides/index_en.html
  license: >-
    Apache-2.0 AND Apache-2.0 WITH LLVM-exception AND BSD-2-Clause AND BSD-3-Clause
    AND BSL-1.0 AND ISC AND MIT AND MPL-2.0 AND Unicode-DFS-2015 AND Zlib
    AND LicenseRef-IntelSimplifiedSoftwareLicense
  license_file:
    - LICENSE
    - repack/components.md
