"""What each command does once its options are parsed. `verify` has a folder of its own."""
