name: build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  configs:
    runs-on: ubuntu-24.04
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v5
      - id: list
        shell: python
        run: |
          import json, os, pathlib
          names = sorted(path.stem for path in pathlib.Path(".ci_support").glob("*.yaml"))
          with open(os.environ["GITHUB_OUTPUT"], "a") as output:
              print(f"names={json.dumps(names)}", file=output)

  build:
    name: ${{ matrix.config }} (${{ matrix.route }})
    needs: configs
    runs-on: ${{ vars.BUILD_RUNNER || 'ubuntu-24.04' }}
    # The build step has the real limit, so that the steps after it still run.
    timeout-minutes: 4320
    strategy:
      fail-fast: false
      matrix:
        config: ${{ fromJSON(needs.configs.outputs.names) }}
        route: [source]
        include:
          - config: linux_64
            route: wheel
    env:
      CCACHE_DIR: ${{ github.workspace }}/build_artifacts/ccache
      # All configs share the repository's 10 GB of cache.
      CCACHE_MAXSIZE: ${{ vars.CCACHE_MAXSIZE || '2G' }}
      HAS_TOKEN: ${{ secrets.ANACONDA_API_KEY != '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Free disk space
        if: runner.environment == 'github-hosted' && matrix.route == 'source'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup

      - name: Register binfmt
        if: ${{ !startsWith(matrix.config, 'linux_64') }}
        uses: docker/setup-qemu-action@v3
        with:
          platforms: arm64,riscv64

      - name: Restore the compiler cache
        id: restore
        if: matrix.route == 'source'
        uses: actions/cache/restore@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          # A saved cache cannot change, so each attempt saves its own and restores the newest.
          key: ccache-${{ matrix.config }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ccache-${{ matrix.config }}-

      - name: Build and test
        timeout-minutes: ${{ fromJSON(vars.BUILD_MINUTES || '330') }}
        env:
          CONFIG: ${{ matrix.config }}
          ROUTE: ${{ matrix.route == 'wheel' && '--from-wheel' || '' }}
        # With exec, the runner's signal reaches the driver, which stops the compilers.
        run: exec python3 build-locally.py "$CONFIG" ${ROUTE:+"$ROUTE"}

      - name: Save the compiler cache
        if: always() && steps.restore.outcome == 'success'
        uses: actions/cache/save@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ${{ steps.restore.outputs.cache-primary-key }}

      - name: Keep the packages and logs
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.config }}-${{ matrix.route }}-${{ github.run_attempt }}
          path: |
            build_artifacts/linux-*/
            build_artifacts/noarch/
            build_artifacts/logs/

      - name: Upload to the channel
        if: github.ref == 'refs/heads/main' && env.HAS_TOKEN == 'true'
        env:
          ANACONDA_API_KEY: ${{ secrets.ANACONDA_API_KEY }}
          OWNER: ${{ vars.ANACONDA_OWNER || github.repository_owner }}
        run: python3 -m paddle_feedstock upload "$OWNER"
