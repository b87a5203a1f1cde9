#!/bin/bash
set -euo pipefail

# Of the C++ patches only 0006 helps here: the others need Paddle compiled again.
patches="${RECIPE_DIR}/patches"
"${PYTHON}" -B "${RECIPE_DIR}/scripts/install.py" paddlepaddle-*.whl \
  "${patches}"/0006-*.patch "${patches}"/0[12]*.patch

cp "${SP_DIR}"/paddlepaddle-*.dist-info/LICENSE .
