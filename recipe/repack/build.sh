#!/bin/bash
# shellcheck disable=SC2154  # The build tool sets these variables.
set -euo pipefail

# The compiler's temporary files stay with the build, since /tmp may be small.
export TMPDIR="${SRC_DIR}/tmp"
mkdir -p "${TMPDIR}"

python="${BUILD_PREFIX}/bin/python"
if [[ "${build_platform}" == linux-riscv64 ]]; then
  echo "audit: warning: on riscv64, third parties' licences are listed without their texts"
  install -D -m 644 -t third-party "${RECIPE_DIR}/repack/components.md"
else
  "${python}" -B "${RECIPE_DIR}/repack/licenses.py" "${target_platform}" "${BUILD_PREFIX}" third-party
fi

read -ra additions <<< "${WHEEL_ADDITIONS}"
PYTHONPATH="${RECIPE_DIR}" "${python}" -B -m paddle_recipe.install \
  paddlepaddle-*.whl "${additions[@]}"

# Newer releases of setuptools put the licence in a subfolder.
find "${SP_DIR}"/paddlepaddle-*.dist-info -name LICENSE -exec cp {} . \;
