"""Tell a damaged archive from a machine that cannot read it."""

import errno
import zipfile
import zlib

from .messages import is_machines_fault

# zipfile raises RuntimeError for encryption and for an unknown compression.
UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(OSError, AttributeError, KeyError, TypeError, ValueError),
)
# A wrong offset or a clash of names inside an archive ends in one of these.
CAUSED_BY_CONTENT = (
    *(None, errno.EINVAL, errno.EOVERFLOW, errno.ENOENT, errno.EEXIST),
    *(errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP),
)


def is_damage(error: Exception) -> bool:
    """Whether an error lies in the archive, and not in the machine that reads it."""
    return getattr(error, "errno", None) in CAUSED_BY_CONTENT and not is_machines_fault(error)
