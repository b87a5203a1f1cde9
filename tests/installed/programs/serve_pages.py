"""serve_pages.py COUNT OPTION...: start gunicorn on ./service.py, and send it that many images."""

import http.client
import io
import json
import os
import random
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import pages

LARGEST = (480, 200)
ALLOWED_GROWTH_MIB = 40
MOST_MISREAD = 0.05


def request_for(seed, size=None):
    """A body, and the status and text that it should get. One in ten is bad or blank."""
    chance = random.Random(seed)
    page = pages.draw(
        seed, size or (chance.randint(240, LARGEST[0]), chance.randint(90, LARGEST[1]))
    )
    image, file = page.image, io.BytesIO()
    if seed % 40 == 39:
        image, page = image.crop((0, 0, 9, 5)), page._replace(lines=[])
    image.save(file, "PNG")
    body = file.getvalue()
    if (
        bad := {9: b"", 19: b"not an image", 29: body[: len(body) // 2]}.get(seed % 40)
    ) is not None:
        return bad, 400, None
    return body, 200, page.text


def ask(request):
    body, status, text = request
    connection = http.client.HTTPConnection(*address, timeout=200)
    connection.request("POST", "/", body, {"Connection": "close"})
    with connection.getresponse() as response:
        assert response.status == status, response.read()
        answer = json.load(response)
    if status == 200 and "".join(answer).replace(" ", "") != text:
        unlike_the_page.append((body, answer))


def check_without_our_code(answers):
    """The models misread a letter now and then. Paddle's own kernels must then misread it too."""
    os.environ["PADDLE_KERNELS"] = "0"
    from service import readers

    reader = readers.get()
    for body, answer in answers:
        assert answer == [text for _, text, _ in reader(body)[0] or []]


def usage():
    """For each worker: its resident MiB, and its counts of threads and of open files."""
    workers = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    rows = {}
    for folder in (Path("/proc", worker) for worker in workers):
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        memory = int(status["VmRSS"].split()[0]) // 1024
        rows[folder.name] = memory, int(status["Threads"]), len(list(folder.glob("fd/*")))
    return rows


count, options, unlike_the_page = int(sys.argv[1]), sys.argv[2:], []
with socket.create_server(("127.0.0.1", 0)) as listener:
    address, descriptor = listener.getsockname(), listener.fileno()
    command = ["-m", "gunicorn", f"--bind=fd://{descriptor}", "--timeout=200", *options]
    server = subprocess.Popen([sys.executable, *command, "service:app"], pass_fds=[descriptor])
try:
    samples = []
    with ThreadPoolExecutor(4) as clients:
        list(clients.map(ask, [request_for(seed, LARGEST) for seed in range(20)]))
        for seeds in np.array_split(range(count), 20):
            list(clients.map(ask, [request_for(int(seed)) for seed in seeds]))
            samples.append(usage())
            print(samples[-1], flush=True)
finally:
    server.terminate()
    server.wait()

assert samples[0] and all(sample.keys() == samples[0].keys() for sample in samples), "one has died"
for worker in samples[0]:
    rows = np.array([sample[worker] for sample in samples])
    # A sample may catch a connection that is still closing, or memory that malloc will give back.
    memory, threads, files = rows[-5:].min(0) - rows[2:7].max(0)
    assert memory < ALLOWED_GROWTH_MIB and threads <= 0 and files <= 0, rows
assert server.returncode == 0
print(len(unlike_the_page), "answers differ from the drawn text")
assert len(unlike_the_page) < MOST_MISREAD * count
sys.path.insert(0, ".")
check_without_our_code(unlike_the_page)
print("done")
