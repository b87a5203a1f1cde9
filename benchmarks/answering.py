"""A worker's end of `timing.worker`: a line of JSON asks, and a line of JSON answers."""

import json
import os
import sys
from collections.abc import Callable


def serve(answer: Callable[..., object]) -> None:
    # Paddle prints too, so the answers keep this stream to themselves.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        print(json.dumps(answer(*json.loads(line))), file=answers, flush=True)
