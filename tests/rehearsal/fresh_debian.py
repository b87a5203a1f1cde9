"""A newly installed Debian in a folder, for any architecture, in namespaces of its own."""

import os
import shutil
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

from paddle_feedstock.fetching import debian
from paddle_feedstock.planning import emulation
from paddle_feedstock.toolbox.storage import once
from support import output_of, run

ENTER = """
mount --rbind /dev "$0/dev" && mount --rbind /proc "$0/proc" && exec chroot "$0" "$@"
"""
# How this machine reaches its package indexes.
INHERITED = ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "http_proxy", "https_proxy")


@contextmanager
def namespaces():
    """Gives the words that start a command in them. riscv64 programs run there under qemu."""
    assert os.getuid() == 0, "dpkg needs many user ids, and only root may map them. Run as root."
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--user", "sh", "-c", "echo; read _"], **pipes) as holder:
        holder.stdout.readline()
        for kind in ("uid", "gid"):
            Path(f"/proc/{holder.pid}/{kind}_map").write_text("0 0 65536")
        binfmt = emulation.private_binfmt("riscv64", debian.qemu("riscv64"))
        # A second user namespace would have only one id again.
        words = [word for word in binfmt if word not in ("--user", "--map-root-user")]
        yield ["nsenter", "--user", f"--target={holder.pid}", *words]


def bootstrap(folder, suite, architecture):
    script = once(
        "debootstrap",
        (),
        lambda to: debian.unpack(to, "trixie", "amd64", ["debootstrap"], alone=True),
    )
    options = ["--variant=minbase", "--include=sudo", f"--keyring={debian.KEYRING}"]
    command = [script / "usr/sbin/debootstrap", f"--arch={architecture}", *options]
    # In a container, debootstrap does not try to make device files.
    env = {"DEBOOTSTRAP_DIR": script / "usr/share/debootstrap", "container": "lxc"}
    with namespaces() as inside:
        output_of(*inside, *command, suite, folder / "root", debian.mirror(), env=env)


class FreshDebian:
    def __init__(self, root, suite, architecture):
        inputs = (suite, architecture)
        pristine = once("fresh-debian", inputs, lambda to: bootstrap(to, *inputs))
        output_of("cp", "--archive", pristine / "root", root)
        for name in ("etc/hosts", "etc/resolv.conf"):
            shutil.copy(Path("/", name), root / name)
        shutil.copy(ssl.get_default_verify_paths().cafile, root / "etc/trusted.pem")
        (root / "etc/apt/apt.conf.d/yes").write_text('APT::Get::Assume-Yes "true";\n')
        self.root = root

    def run(self, script, **variables):
        """Run the lines in one shell, in root's home, up to the first that fails."""
        env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        env |= {"HOME": "/root", "PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "no_proxy": "127.0.0.1"}
        env |= {"PIP_CERT": "/etc/trusted.pem", "SSL_CERT_FILE": "/etc/trusted.pem", **variables}
        shell = ["env", "-iC/root", *map("=".join, env.items()), "bash", "-exc", script]
        with namespaces() as inside:
            return run(*inside, "sh", "-c", ENTER, self.root, *shell, stdin=subprocess.DEVNULL)
