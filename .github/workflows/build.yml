name: build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      config:
        description: Build only this config, from source
        default: ""
      round:
        description: How many runs this build has had, counting this one
        default: "1"
      objects:
        description: How many objects the last round reached
        default: "0"

permissions:
  contents: read

jobs:
  configs:
    runs-on: ubuntu-24.04
    outputs:
      builds: ${{ steps.list.outputs.builds }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: list
        shell: python
        env:
          ONLY: ${{ inputs.config }}
          PYTHONPATH: .
        run: |
          import json, os
          from paddle_feedstock.fetching import tools
          tools.use_libraries("driver")
          from paddle_feedstock.fetching import wheels
          from paddle_feedstock.planning import configs
          only = os.environ["ONLY"]
          chosen = [configs.find(only)] if only else configs.available()
          builds = [{"config": config.name, "route": "source"} for config in chosen]
          for wheel in [] if only else wheels.Table().current():
              platform = configs.find(wheel.platform).short_name
              builds.append({"config": platform, "route": "wheel", "python": wheel.python})
          with open(os.environ["GITHUB_OUTPUT"], "a") as output:
              print(f"builds={json.dumps(builds)}", file=output)

  build:
    name: ${{ matrix.config }} (${{ matrix.route }}) ${{ matrix.python }}
    needs: configs
    runs-on: ${{ vars.BUILD_RUNNER || 'ubuntu-24.04' }}
    permissions:
      contents: read
      # To delete a superseded compiler cache, and to start the next round.
      actions: write
    # GitHub's own runners stop at 360 minutes, whatever this says.
    timeout-minutes: 4320
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.configs.outputs.builds) }}
    env:
      CONFIG: ${{ matrix.config }}
      CACHE_PREFIX: ccache-${{ matrix.config }}-
      HAS_TOKEN: ${{ secrets.ANACONDA_API_KEY != '' }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - name: Free disk space
        if: runner.environment == 'github-hosted' && matrix.route == 'source'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup

      - name: Register binfmt
        if: ${{ !startsWith(matrix.config, 'linux_64') }}
        uses: docker/setup-qemu-action@v4
        with:
          platforms: arm64,riscv64
          # The repository's cache is needed for the compiler's.
          cache-image: false

      # A runner of your own keeps the compiler cache in its home folder instead.
      - name: Restore the compiler cache
        id: restore
        if: runner.environment == 'github-hosted' && matrix.route == 'source'
        uses: actions/cache/restore@v5
        with:
          path: ~/paddle-ccache
          # A saved cache cannot change, so each run saves its own and restores the newest.
          key: ${{ env.CACHE_PREFIX }}${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ${{ env.CACHE_PREFIX }}

      # A step's timeout-minutes cannot exceed 360, so `timeout` stops the build instead.
      - name: Build and test
        id: build
        env:
          WHEEL_PYTHON: ${{ matrix.python }}
          MINUTES: ${{ vars.BUILD_MINUTES || (runner.environment == 'github-hosted' && '330' || '4260') }}
          # One cache for each of the six configs fits in the repository's 10 GB.
          CCACHE_MAXSIZE: ${{ vars.CCACHE_MAXSIZE || (runner.environment == 'github-hosted' && '1500M' || '20G') }}
        run: |
          export CCACHE_DIR="$HOME/paddle-ccache"
          status=0
          timeout "${MINUTES}m" python3 build-locally.py "$CONFIG" \
            ${WHEEL_PYTHON:+--from-wheel --python "$WHEEL_PYTHON"} || status=$?
          if [[ "$status" == 124 ]]; then echo "out_of_time=true" >> "$GITHUB_OUTPUT"; fi
          exit "$status"

      - name: Save the compiler cache
        id: save
        if: always() && steps.restore.outcome == 'success' && github.event_name != 'pull_request'
        uses: actions/cache/save@v5
        with:
          path: ~/paddle-ccache
          key: ${{ steps.restore.outputs.cache-primary-key }}

      # Left in place, each round's cache would evict those of the other configs.
      - name: Delete the superseded compiler cache
        if: always() && steps.save.outcome == 'success'
        env:
          GH_TOKEN: ${{ github.token }}
          NEW_KEY: ${{ steps.restore.outputs.cache-primary-key }}
        run: |
          keys="$(gh cache list --key "$CACHE_PREFIX" --ref "$GITHUB_REF" --json key --jq '.[].key')"
          # A save that fails is only a warning, so look for its result.
          if ! grep --quiet --line-regexp --fixed-strings "$NEW_KEY" <<< "$keys"; then
            echo "::warning::The new compiler cache was not saved, so the old one stays."
            exit 0
          fi
          for key in $keys; do
            if [[ "$key" != "$NEW_KEY" ]]; then gh cache delete "$key"; fi
          done

      - name: Keep the packages and logs
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.config }}-${{ matrix.route }}${{ matrix.python }}-${{ github.run_attempt }}
          path: |
            build_artifacts/linux-*/
            build_artifacts/noarch/
            build_artifacts/kept/
            build_artifacts/logs/

      - name: Continue in another run
        if: failure() && steps.build.outputs.out_of_time && matrix.route == 'source' && github.event_name != 'pull_request'
        env:
          GH_TOKEN: ${{ github.token }}
          ROUND: ${{ inputs.round || '1' }}
          BEFORE: ${{ inputs.objects || '0' }}
        run: |
          # bash would evaluate any other text in the sums below.
          [[ "$ROUND $BEFORE" =~ ^[0-9]+\ [0-9]+$ ]] || { echo "::error::round and objects must be numbers."; exit 1; }
          counts="$(sed -n 's/^- ccache: \([0-9]*\) hits.* \([0-9]*\) misses$/\1 \2/p' build_artifacts/logs/*.md)"
          read -r hits misses <<< "$counts"
          objects=$((hits + misses))
          # A cache that is too small evicts the first objects just before the next round wants them.
          if (( objects <= BEFORE || 2 * hits < BEFORE )); then
            echo "::error::This round made no progress: it reached $objects objects, $hits of them" \
              "from the cache, and the last round reached $BEFORE. Raise CCACHE_MAXSIZE, or set BUILD_RUNNER."
            exit 1
          fi
          if (( ROUND >= 6 )); then
            echo "::error::Six rounds did not finish the build. Start it again, or set BUILD_RUNNER."
            exit 1
          fi
          gh workflow run build.yml --ref "$GITHUB_REF_NAME" \
            -f config="$CONFIG" -f round=$((ROUND + 1)) -f objects="$objects"

      - name: Upload to the channel
        if: github.ref == 'refs/heads/main' && env.HAS_TOKEN == 'true'
        env:
          ANACONDA_API_KEY: ${{ secrets.ANACONDA_API_KEY }}
          OWNER: ${{ vars.ANACONDA_OWNER || github.repository_owner }}
        run: python3 -m paddle_feedstock upload "$OWNER"
