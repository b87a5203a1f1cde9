"""The command line. Modules that need the driver's libraries are imported once those exist."""

import argparse
import io
import os
import re
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NoReturn

from . import FEEDSTOCK, IS_CHECKOUT
from .commands.usage import refuse_impossible
from .fetching import credentials, mirrors, tools
from .planning import configs
from .toolbox import home, urls
from .toolbox.messages import Failure, UsageError, explain, is_expected, say

CHECKOUT_COMMANDS = ("test", "rerender", "bump", "bench")


def python_version(text: str) -> str:
    if not re.fullmatch(r"3\.[1-9]\d|all", text):
        raise argparse.ArgumentTypeError(f"{text} is not 3.10 or newer, written like 3.13")
    return text


def web_address(text: str, query: bool = False) -> str:
    try:
        return urls.normalized(text, query=query)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"its value {error}") from None


def folder_or_web_address(text: str, query: bool = False) -> str:
    return web_address(text, query) if "://" in text else str(absolute(text))


def file_or_web_address(text: str) -> str:
    return folder_or_web_address(text, query=True)


def channel_address(text: str) -> str:
    return text if text.startswith("file:///") else web_address(text)


def checksum(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", text := text.strip().lower()):
        raise argparse.ArgumentTypeError(f"{text} is not 64 hexadecimal digits")
    return text


def release(text: str) -> str:
    if not re.fullmatch(r"\d+\.\d+\.\d+", text):
        raise argparse.ArgumentTypeError(f"{text} is not a release, written like 3.3.1")
    return text


def absolute(text: str) -> Path:
    if "://" in text:
        raise argparse.ArgumentTypeError("this takes a path on this machine, not a URL")
    try:
        return Path(text).expanduser().resolve()
    except RuntimeError as error:
        raise argparse.ArgumentTypeError(f"{text} cannot be found: {error}") from None


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse repeats the words that it cannot place, and a password may hold a space."""
        super().error(urls.redacted(re.sub(r"://.*@", "://", message)))


def refuse_empty_values(parser: Parser, words: Sequence[str]) -> None:
    """An unset shell variable expands to an empty value, which must not be taken as a default."""
    for before, word in pairwise(["", *takewhile("--".__ne__, words)]):
        option, equals, value = word.partition("=")
        if not word.strip():
            option = before if before.startswith("--") and "=" not in before else ""
        elif not (option.startswith("--") and equals and not value.strip()):
            continue
        subject = f"the value after {option}" if option else "an argument"
        parser.error(f"{subject} is empty. If a variable should have filled it, set that.")


def make_parser() -> Parser:
    parser = Parser(prog="paddle-feedstock", description="PaddlePaddle's feedstock")
    commands = parser.add_subparsers(dest="command", required=True)
    output = Parser(add_help=False)
    default_output = (FEEDSTOCK if IS_CHECKOUT else Path()) / "build_artifacts"
    output.add_argument(
        "--output-dir",
        type=absolute,
        default=str(default_output),
        metavar="DIR",
        help="the channel, logs and build state (default: build_artifacts/)",
    )
    mirror = Parser(add_help=False)
    mirror.add_argument("--mirror", type=web_address, metavar="URL", help="get URL/HOST/PATH")

    option = commands.add_parser("build", parents=[output], help="build a config").add_argument
    option("config", nargs="?", help="such as linux_riscv64; without one, list them")
    option("--from-wheel", action="store_true", help="repack the official wheel")
    option("--wheel", type=file_or_web_address, metavar="FILE|URL", help="package this wheel")
    option("--sha256", type=checksum, metavar="HASH", help="the wheel's hash, which a URL needs")
    option("--python", type=python_version, metavar="3.N|all", help="not the config's Python")
    option("--scalar", action="store_true", help="build without SLEEF and our vector code")
    option("--sleef", action="store_true", help="add SLEEF on riscv64; the others have it")
    option("--sources", type=folder_or_web_address, metavar="DIR|URL", help="a folder from `fetch`")
    option("--no-ccache", action="store_true", help="compile everything anew")
    option("--tool", choices=("rattler-build", "conda-build", "boa"), default="rattler-build")
    option("--filter", default="*", metavar="GLOB", help="consider only the matching configs")
    option("--output-id", default="*", metavar="GLOB", help="the output to build; there is one")
    modes = commands.choices["build"].add_mutually_exclusive_group().add_argument
    modes("--check", action="store_true", help="run preflight only")
    modes("--rehearse", action="store_true", help="try the riscv64 port without Paddle's sources")
    modes("--debug", action="store_true", help="set up the sources and environments, then stop")
    modes("--clean", action="store_true", help="remove the work folders and the compiler cache")
    modes("--clean-kept", action="store_true", help="remove the kept wheels and packages")

    retest = commands.add_parser("retest", parents=[output], help="test a kept package again")
    retest.add_argument("package", type=absolute, metavar="PKG")

    option = commands.add_parser("test", help="run the linters and the tests").add_argument
    option("--all", action="store_true", help="add the heavy tests")
    option("pytest", nargs="*", help="after --, arguments for pytest; the linters are then skipped")
    commands.add_parser("rerender", help="write .ci_support/ with conda-smithy")
    option = commands.add_parser("audit", help="check a .conda or a wheel").add_argument
    option("package", type=absolute)
    option = commands.add_parser("verify", help="run upstream's examples on a build").add_argument
    option("target", type=absolute, metavar="PREFIX|PKG", help="an environment, or a .conda")
    option("--filter", default="*", metavar="GLOB", help="only these examples, such as '*linalg*'")
    option("--report", type=absolute, metavar="FILE", help="default: verify-report.md")
    option("--timeout", type=float, metavar="SECONDS", help="per example: 120, or 600 under qemu")
    option("--record", action="store_true", help="store the official wheel's results as expected")
    option = commands.add_parser("fetch", parents=[mirror], help="collect all sources").add_argument
    option("folder", type=absolute)
    option = commands.add_parser("upload", parents=[output], help="upload the channel").add_argument
    option("owner", help="the channel's owner; the token is ANACONDA_API_KEY")
    option = commands.add_parser("bump", parents=[mirror], help="move to a release").add_argument
    option("version", type=release)
    option = commands.add_parser("bench", help="run a benchmark").add_argument
    option("suite", choices=("riscv64", "linux-64", "linux-aarch64", "fixes"))
    option("--filter", default="*", metavar="GLOB", help="only the matching cases")
    option("--json", type=absolute, metavar="FILE", help="also write the results here")
    for command in commands.choices.values():
        command.add_argument(
            "--channel-mirror", type=channel_address, metavar="URL", help="conda-forge is here"
        )
    return parser


def build_command(options: argparse.Namespace) -> None:
    matching = configs.available(options.filter)
    needs_no_config = options.wheel or options.clean or options.clean_kept
    if not (options.config or needs_no_config or len(matching) == 1):
        say("Name a config, or a platform such as linux_riscv64 for its usual Python:")
        say("\n".join(f"  {config.name}" for config in matching))
        return
    config = configs.find(options.config, options.filter) if options.config else matching[0]
    refuse_impossible(options, config.platform)
    tools.use_libraries("driver")
    from .commands import build_modes

    build_modes.run(options, config)


def verify_command(options: argparse.Namespace) -> None:
    """This installs the driver's libraries only if it needs them, so it works with no network."""
    from .verify import verify

    verify(options.target, options.filter, options.report, options.timeout, options.record)


def other_command(options: argparse.Namespace) -> None:
    if options.command in CHECKOUT_COMMANDS and not IS_CHECKOUT:
        raise UsageError(f"{options.command} works on the feedstock's files. Run it in a checkout.")
    tools.use_libraries("driver")
    from .building import build, channel, inspection
    from .commands import bench, bump, selftest, smithy
    from .fetching import sources
    from .planning.plan import all_downloads

    match options.command:
        case "test":
            selftest.run_all(options.all, options.pytest)
        case "rerender":
            smithy.rerender(FEEDSTOCK / ".ci_support")
        case "retest":
            build.retest(options.package, options.output_dir)
        case "audit":
            inspection.audit_archive(options.package)
        case "fetch":
            sources.fetch_all(all_downloads(), options.folder, options.mirror)
        case "upload":
            channel.upload(options.output_dir, options.owner)
        case "bump":
            bump.bump(options.version, options.mirror)
        case "bench":
            bench.bench(options.suite, options.json, options.filter)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A path or a tool's message may hold a character that the locale lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = make_parser()
    refuse_empty_values(parser, sys.argv[1:] if arguments is None else arguments)
    options = parser.parse_args(arguments)
    # CI ends a job with SIGTERM, and a closed terminal sends SIGHUP unless nohup ignores it.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    if options.channel_mirror:
        os.environ[mirrors.VARIABLE] = options.channel_mirror
    status = 0
    try:
        home.provide()
        handlers = {"build": build_command, "verify": verify_command}
        handlers.get(options.command, other_command)(options)
    except (Exception, KeyboardInterrupt) as error:
        if not is_expected(error):
            raise
        print(f"error: {explain(error)}", file=sys.stderr)
        status = error.status if isinstance(error, Failure) else 1
    credentials.forget()
    # py-rattler's threads can crash Python while it shuts down, which would replace the status.
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)
