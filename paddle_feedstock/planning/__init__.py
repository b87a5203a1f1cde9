"""Decide what to build, and find all that would stop it, before anything is built."""
