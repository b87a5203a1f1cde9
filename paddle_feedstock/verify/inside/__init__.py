"""The part of verify that runs on the Python of the build under test."""
