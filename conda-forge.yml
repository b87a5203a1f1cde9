build_platform:
  linux_aarch64: linux_64
  linux_riscv64: linux_64
conda_build_tool: rattler-build
conda_forge_output_validation: true
provider:
  linux_64: github_actions
skip_render:
  - .gitattributes
  - .gitignore
  - LICENSE
  - LICENSE.txt
  - README.md
  - build-locally.py
test: native_and_emulated
