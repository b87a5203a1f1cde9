name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      # The rehearsal takes its toolchain from the Debian mirror that this image's apt knows.
      image: python:3.12-bookworm
      # The tests mount a private binfmt_misc and tmpfs in user namespaces.
      options: --privileged
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Run the linters, the tests and the rehearsal
        run: |
          git config --global --add safe.directory "$PWD"
          .ci/run
