"""Cures for Paddle's wrong results, crashes and hangs. table.py lists them all."""
