#!/usr/bin/env python3
"""Build a config of this feedstock. Run it without arguments to list them."""

import sys

if __name__ == "__main__":
    from paddle_feedstock.cli import main

    main(["build", *sys.argv[1:]])
