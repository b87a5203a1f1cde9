"""Workers start with OMP_NUM_THREADS=1, while the process that starts them has none."""

import os
import subprocess
import sys
from pathlib import Path


def note_threads():
    # As the process began, before any import could change it.
    variables = Path("/proc/self/environ").read_bytes().split(b"\0")
    Path(f"worker-{os.getpid()}").write_text(str(b"OMP_NUM_THREADS=1" in variables))


if __name__ == "__main__" and sys.argv[1:] == ["worker"]:
    note_threads()
elif __name__ == "__main__":
    import paddle

    paddle.distributed.spawn(note_threads, nprocs=2, backend="gloo")
    assert "OMP_NUM_THREADS" not in os.environ
    launch = [sys.executable, "-m", "paddle.distributed.launch", "--host=127.0.0.1"]
    subprocess.run([*launch, __file__, "worker"], check=True)
    assert [path.read_text() for path in Path().glob("worker-*")] == ["True"] * 3
    print("done")
