"""What to try after a failure, chosen by the text of its first error."""

import re

NO_MEMORY = "Killed|out of memory|memory exhausted|MemoryError|Cannot allocate memory|bad_alloc"
FOR_ALL = {
    # messages.explain adds the advice for a full disk.
    "No space left|quota exceeded": "",
    "^E {3}": "A package test failed, so nothing was published. The log has the test's output.",
}
FOR_SOURCE = {
    NO_MEMORY: "Memory ran out. Run again with a lower MAX_JOBS.",
    "early test: error": "The package's tests would fail in the same way after the compile. Mend "
    "this, or compile all the same with PADDLE_GATE=warn and use retest on another machine.",
    "gate: error": "Mend what the gate names. If it is wrong, run again with PADDLE_GATE=warn.",
    "audit: error": "Mend what the audit names, in build.sh or paddle_recipe/install.py.",
    "(?i)sleef": "Leave SLEEF out: drop --sleef on riscv64, or pass --scalar elsewhere.",
    "(?i)rvv|hwy": "Run again with --scalar, which leaves out the vector code.",
}
FOR_WHEEL = {
    NO_MEMORY: "Memory ran out. Close other programs and run again.",
    "audit: error": "The wheel's binaries have this fault. Use another wheel, or mend the fault "
    "in paddle_recipe/install.py.",
}


def for_error(text: str, from_wheel: bool) -> str:
    cures = FOR_ALL | (FOR_WHEEL if from_wheel else FOR_SOURCE)
    matching = (cure for sign, cure in cures.items() if re.search(sign, text, re.MULTILINE))
    return next(matching, "Mend this error and run the same command again.")
