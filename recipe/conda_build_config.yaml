# `vector` has the kernel library, and SLEEF except on riscv64, where `vector_sleef` adds it.
# `scalar` has neither.
paddle_math:
  - vector

# 2.28 is what the official wheel needs; riscv64 starts at 2.39.
c_stdlib_version:
  - "2.28"  # [not riscv64]
  - "2.39"  # [riscv64]

python:
  - 3.12.* *_cpython  # [not riscv64]
  - 3.13.* *_cp313    # [not riscv64]
  # On x86-64 this is a cheap trial of all that riscv64's only Python needs.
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
