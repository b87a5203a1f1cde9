"""The feedstock's driver. The recipe never imports it."""

import sys
from pathlib import Path

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("error: this needs Python 3.10 or newer. Run it with a newer python3.")

PACKAGE = Path(__file__).resolve().parent
# pip installs the recipe inside the package.
IS_CHECKOUT = not (PACKAGE / "_feedstock").is_dir()
FEEDSTOCK = PACKAGE.parent if IS_CHECKOUT else PACKAGE / "_feedstock"
RECIPE = FEEDSTOCK / "recipe"
KERNELS = FEEDSTOCK / "kernels"
# How the user starts the driver, for the commands that it suggests.
COMMAND = "python -m paddle_feedstock" if IS_CHECKOUT else "paddle-feedstock"

# The driver audits packages and checks patches with the recipe's own scripts.
sys.path.append(str(RECIPE))
