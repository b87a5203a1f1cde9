#!/bin/bash
# shellcheck disable=SC2154  # The build tool sets these variables.
# Does what conda-forge's cross-python does: $PYTHON becomes the build machine's Python,
# which crossenv makes describe itself as the target's.
build_site="${BUILD_PREFIX}/lib/python${PY_VER}/site-packages"
unset _CONDA_PYTHON_SYSCONFIGDATA_NAME
if [[ ! -d "${BUILD_PREFIX}/venv" ]]; then
  # conda's Python has a file for its own compilers, and Debian's has only the second one.
  target_config="$(find "${PREFIX}/lib/python${PY_VER}" -maxdepth 1 \
    -name '_sysconfigdata_*_conda_linux_gnu.py' -o -name '_sysconfigdata__linux_riscv64*.py')"
  "${BUILD_PREFIX}/bin/python" -m crossenv "${PREFIX}/bin/python" "${BUILD_PREFIX}/venv" \
    --without-pip --sysconfigdata-file "${target_config}" --sysroot "${CONDA_BUILD_SYSROOT}" \
    --machine "${target_platform#linux-}" --cc "${CC}" --cxx "${CXX}"

  # The host's files overwrite the build environment's, but its compiled modules do not.
  rsync --archive --ignore-times --exclude '*.so' "${SP_DIR}/" "${build_site}/"

  # The launcher takes the interpreter's place, so that sys.executable names it too.
  interpreter="$(realpath "${PREFIX}/bin/python")"
  rm "${interpreter}"
  cp "${BUILD_PREFIX}/venv/cross/bin/python" "${interpreter}"
  sed -i '/^executable = /d' "${BUILD_PREFIX}/venv/lib/sys-patch.py"
fi
export PYTHONPATH="${build_site}"
