"""Errors, subprocesses, the cache, locks and YAML files. It knows nothing of Paddle."""
