#!/bin/bash
# Like cross-python: the host's Python becomes the build machine's, describing itself as the target.
if [[ ! -d "${BUILD_PREFIX}/cross" ]]; then
  mkdir "${BUILD_PREFIX}/cross"
  cp "${PREFIX}/lib/python${PY_VER}/_sysconfigdata__linux_riscv64-linux-gnu.py" "${BUILD_PREFIX}/cross/_target_config.py"
  cp -rn "${SP_DIR}/." "${BUILD_PREFIX}/lib/python${PY_VER}/site-packages/" 2> /dev/null || true
  rm "${PREFIX}/bin/python"
  cat > "${PREFIX}/bin/python" << END
#!/bin/sh
export _PYTHON_HOST_PLATFORM=linux-riscv64 _PYTHON_SYSCONFIGDATA_NAME=_target_config
PYTHONPATH="${BUILD_PREFIX}/cross:\${PYTHONPATH:-}" exec "${BUILD_PREFIX}/bin/python" "\$@"
END
  chmod +x "${PREFIX}/bin/python"
fi
