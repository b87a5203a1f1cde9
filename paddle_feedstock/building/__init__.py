"""The stages of a build: run the tool, keep what it made, test, publish and report."""
