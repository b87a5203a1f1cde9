"""Run the scripts in programs/ with an environment's Python."""

from pathlib import Path

from support import run

PROGRAMS = Path(__file__).parent / "programs"
# Whatever the tests run as, this has no privilege, so file permissions bind it.
ORDINARY_USER = ("unshare", "--user", "--map-user=1000", "--map-group=1000")
THREAD_CHOICES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def attempt(python, program, *arguments, prefix=(), timeout=300, **options):
    unset = ["env", *(f"--unset={name}" for name in THREAD_CHOICES)]
    command = [*unset, *prefix, python, "-B", PROGRAMS / program, *arguments]
    return run(*command, timeout=timeout, **options)


def complete(python, program, *arguments, **options):
    """LAPACK can end a process with status 0, so each program says when it is done."""
    result = attempt(python, program, *arguments, **options)
    assert result.returncode == 0, result.stdout
    assert "done" in result.stdout.splitlines(), result.stdout
    return result.stdout
