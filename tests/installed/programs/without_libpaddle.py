"""without_libpaddle.py PADDLE: run the parts of Paddle that lean on Python's internals alone."""

import ast
import multiprocessing
import runpy
import sys
from pathlib import Path

paddle = Path(sys.argv[1])
context = runpy.run_path(paddle / "_conda/processes.py")["context"]
assert context().get_start_method() == "fork"
assert multiprocessing.get_start_method() == "forkserver"
assert context().get_start_method() == "fork"
multiprocessing.set_start_method("spawn", force=True)
assert context().get_start_method() == "spawn"

# to_static passes every function through this copy of gast.
sys.path.append(str(paddle / "utils"))
import gast  # noqa: E402

sources = sorted((paddle / "vision/models").glob("*.py"))
assert sources
for source in sources:
    tree = ast.parse(source.read_bytes())
    expected = ast.unparse(tree)
    again = gast.gast_to_ast(gast.ast_to_gast(tree))
    assert ast.unparse(again) == expected, source
    compile(ast.fix_missing_locations(again), source, "exec")
print("done")
