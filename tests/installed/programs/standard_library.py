"""standard_library.py PADDLE: print what Paddle's code takes from this Python, but cannot find.

It reads the code and does not run it, so it works on a Python that libpaddle was not built for.
"""

import ast
import pkgutil
import sys
from pathlib import Path


def dotted_names(tree):
    """Each name that a module imports, and each attribute that it reads from one of them."""
    imported, attributes = {}, []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.name
                top = alias.name.partition(".")[0]
                imported[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            attributes.append((node.value.id, node.attr))
    yield from imported.values()
    yield from (f"{imported[owner]}.{name}" for owner, name in attributes if owner in imported)


for file in Path(sys.argv[1]).rglob("*.py"):
    for name in set(dotted_names(ast.parse(file.read_bytes()))):
        if name.partition(".")[0] in sys.stdlib_module_names:
            try:
                pkgutil.resolve_name(name)
            except (AttributeError, ImportError, ValueError):
                print(f"missing {file.name} {name}")
print("done")
