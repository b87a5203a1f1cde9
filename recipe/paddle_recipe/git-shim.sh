#!/bin/bash
# Stands in for git in Paddle's sub-builds, whose sources are tarballs without history.
case "${1:-}" in
  checkout | fetch)
    # The recipe has already pinned each commit.
    exit 0
    ;;
  apply)
    # No checkout undoes a patch, so a repeated step finds it applied.
    if "${REAL_GIT}" apply --reverse --check "${@:2}" 2> /dev/null; then
      exit 0
    fi
    ;;
esac
exec "${REAL_GIT}" "$@"
