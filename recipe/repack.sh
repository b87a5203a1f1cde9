#!/bin/bash
set -euo pipefail

# Of the 00NN patches only 0006 helps here: the others need Paddle compiled again.
patches="${RECIPE_DIR}/patches"
"${PYTHON}" -B "${RECIPE_DIR}/scripts/install.py" paddlepaddle-*.whl \
  "${patches}"/0006-*.patch "${patches}"/0[12]*.patch "${RECIPE_DIR}"/runtime/repack/*.py

cp "${SP_DIR}"/paddlepaddle-*.dist-info/LICENSE .
