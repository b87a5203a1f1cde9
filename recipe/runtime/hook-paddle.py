"""What PyInstaller cannot find by itself: the files that Paddle opens by name while it runs."""

import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_dynamic_libs

binaries = collect_dynamic_libs("paddle", search_patterns=["lib*.so", "lib*.so.*"])
binaries.append((str(Path(sys.base_prefix, "lib/liblapack.so.3")), "."))
# to_static reads the source of the functions that it converts.
module_collection_mode = "pyz+py"
