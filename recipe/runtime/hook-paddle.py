"""What PyInstaller cannot find by itself: the files that Paddle opens by name while it runs."""

import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs

binaries = collect_dynamic_libs("paddle", search_patterns=["lib*.so", "lib*.so.*"])
binaries.append((str(Path(sys.base_prefix, "lib/liblapack.so.3")), "."))
# scalars.py reads this header.
datas = collect_data_files("paddle", includes=["include/paddle/phi/api/include/api.h"])
if find_spec("paddle_kernels"):
    binaries += collect_dynamic_libs("paddle_kernels")
    datas += collect_data_files("paddle_kernels", includes=["*.json"])
# to_static reads the source of the functions that it converts.
module_collection_mode = "pyz+py"
