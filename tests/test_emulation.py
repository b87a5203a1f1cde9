"""Which qemu a cross build gets."""

import shlex
import sys

import pytest

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.fetching import debian
from paddle_feedstock.planning import emulation
from support import output_of

PROGRAM = """
from paddle_feedstock.fetching import tools
tools.use_libraries("driver")
from paddle_feedstock.planning import emulation
print(emulation.choose("linux-riscv64").description)
"""
NO_NAMESPACES = "echo 0 > /proc/sys/user/max_user_namespaces"


@pytest.mark.parametrize(("setup", "rule"), [("true", "a private"), (NO_NAMESPACES, "the host's")])
def test_the_hosts_rule_is_taken_only_if_no_private_one_can_be_made(setup, rule):
    qemu = debian.qemu("riscv64")
    host = emulation.private_binfmt("riscv64", qemu)
    script = f"{setup} && {shlex.join([sys.executable, '-c', PROGRAM])}"
    version = output_of(qemu, "--version").splitlines()[0]
    chosen = output_of(*host, "sh", "-c", script, cwd=FEEDSTOCK)
    assert chosen == f"{version}, by {rule} binfmt rule\n"
