"""What happens once Paddle's core is loaded, before any kernel can have run."""

import logging
from types import ModuleType

from . import cores, library, predictor

_started = False


def start(core: ModuleType) -> None:
    """Never raises: Paddle must import whatever has become of it since the library was built."""
    global _started
    # A conda package that pip has also installed into starts twice.
    if _started:
        return
    _started = True
    try:
        predictor.install(core)
        library.load()
        cores.limit_libraries()
    except Exception as error:
        library.stand_aside(str(error))
        # Unlike a warning, a log record cannot be turned into an exception.
        logging.getLogger(__package__).warning(
            "paddle-kernels stands aside: %s. Rebuild it with: %s", error, library.rebuild_command()
        )
