"""Let the workers of a DataLoader share the machine's cores."""

import os

THREAD_CHOICES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def use_one_thread() -> None:
    """Limit BLAS and OpenMP in this process, unless the user has chosen a number of threads."""
    import threadpoolctl

    if not any(os.environ.get(name) for name in THREAD_CHOICES):
        # The variable reaches libraries that load later. threadpoolctl reaches those now loaded.
        os.environ["OMP_NUM_THREADS"] = "1"
        threadpoolctl.threadpool_limits(1)
