# `vector` has the kernel library's vector code, and SLEEF except on riscv64, where `vector_sleef`
# adds it. `scalar` has neither. All three have the library's fixes.
paddle_math:
  - vector

# 2.28 is what the official wheel needs; riscv64 starts at 2.39.
c_stdlib_version:
  - "2.28"  # [not riscv64]
  - "2.39"  # [riscv64]

python:
  - 3.12.* *_cpython  # [not riscv64]
  - 3.13.* *_cp313    # [not riscv64]
  # conda-forge's riscv64 packages start at 3.14, and recipe.yaml says why it skips 3.15.
  # The x86-64 build is a cheap trial of what riscv64 needs of that Python.
  - 3.14.* *_cp314    # [not aarch64]
is_python_min:
  - false  # [not riscv64]
  - false  # [x86_64]
  - false

# The global pinning would give riscv64 a compiler and an image that it does not have.
c_compiler_version:        # [riscv64]
  - "15"                   # [riscv64]
cxx_compiler_version:      # [riscv64]
  - "15"                   # [riscv64]
fortran_compiler_version:  # [riscv64]
  - "15"                   # [riscv64]
docker_image:                                     # [riscv64]
  - quay.io/condaforge/linux-anvil-x86_64:alma10  # [riscv64]
