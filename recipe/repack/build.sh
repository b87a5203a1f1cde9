#!/bin/bash
set -euo pipefail

# Of the 00NN patches only 0006 helps here: the others need Paddle compiled again.
patches="${RECIPE_DIR}/patches"
PYTHONPATH="${RECIPE_DIR}" "${PYTHON}" -B -m paddle_recipe.install paddlepaddle-*.whl \
  "${patches}"/0006-*.patch "${patches}"/01*.patch "${RECIPE_DIR}"/repack/{patches/*.patch,runtime/*.py}

cp "${SP_DIR}"/paddlepaddle-*.dist-info/LICENSE .
