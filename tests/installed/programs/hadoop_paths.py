"""Use HDFSClient with awkward paths, against a script that answers as hadoop would."""

import json
import os
import time
from pathlib import Path

from paddle.distributed.fleet.utils import HDFSClient

HADOOP = """#!/bin/sh
printf '%s\\0' "$@" >> "$CALLS"
echo >> "$CALLS"
case "$2" in
  -ls) echo 'Found 1 items'; echo "-rw-r--r-- 3 user group 5 2026-01-01 00:00 $3/a file" ;;
  -cat) echo content ;;
  -test) [ "$3" = -e ] ;;
esac
"""
home, calls = Path("hadoop é 3").resolve(), Path("calls").resolve()
(home / "bin").mkdir(parents=True)
(home / "bin/hadoop").write_text(HADOOP)
(home / "bin/hadoop").chmod(0o755)
os.environ.update(HADOOP_HOME=str(home), CALLS=str(calls))
# The client waits for seconds after each status but 0.
time.sleep = lambda seconds: None

remote, local = "/it's (1) $x", "my file"
Path(local).touch()
client = HDFSClient("$HADOOP_HOME", {}, time_out=100)
assert client.ls_dir(remote) == ([], ["a file"])
assert client.list_files_info([remote]) == [{"path": f"{remote}/a file", "size": 5}]
assert client.cat(remote) == "content"
client.upload(local, remote, multi_processes=1)
client.mv(remote, f"{remote} 2", test_exists=False)
client.delete(remote)

made = [line.split("\0")[1:-1] for line in calls.read_text().splitlines()]
for call in (["-put", local, remote], ["-mv", remote, f"{remote} 2"], ["-rm", remote]):
    assert call in made, json.dumps(made)
print("done")
