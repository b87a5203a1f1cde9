"""Turn the build command's options into plans, and carry them out."""

import argparse
import sys
from dataclasses import replace

from ..building import build, cleaning
from ..planning import configs, own_wheel, preflight
from ..planning.configs import Config
from ..planning.plan import Plan
from ..toolbox.messages import Failure, Interrupted, UsageError, explain


def with_own_wheel(plan: Plan, options: argparse.Namespace) -> Plan:
    named = plan.config if options.config else None
    wheel = own_wheel.read(options.wheel, options.sha256, named.platform if named else None)
    # A platform's short name asks for no Python in particular.
    asked = options.python or (named.python if named and options.config == named.name else None)
    if asked not in (None, "all", wheel.python):
        raise UsageError(
            f"{wheel.file_name} is for Python {wheel.python}, not {asked}. "
            "Name only the platform, without --python."
        )
    config = named or configs.find(wheel.platform)
    return replace(plan, config=config, python=None, from_wheel=True, own_wheel=wheel)


def plans(options: argparse.Namespace, config: Config) -> list[Plan]:
    plan = Plan(
        config,
        options.output_dir,
        python=options.python,
        from_wheel=options.from_wheel,
        scalar=options.scalar,
        sleef=options.sleef,
        ccache=not options.no_ccache,
        tool=options.tool,
        sources=options.sources,
    )
    if options.wheel:
        return [with_own_wheel(plan, options)]
    if options.python != "all":
        return [plan]
    if plan.from_wheel:
        return [replace(plan, python=python) for python in plan.table.pythons(plan.platform)]
    siblings = [c for c in configs.available(options.filter) if c.platform == plan.platform]
    return [replace(plan, config=sibling, python=None) for sibling in siblings]


def run_plans(options: argparse.Namespace, chosen: list[Plan]) -> None:
    """One Python's failure does not stop the builds for the others."""
    action = preflight.check if options.check else build.debug if options.debug else build.build
    failed = []
    for plan in chosen:
        # Reading the variant reports a wrong config or option before anything is written.
        plan.variant  # noqa: B018
        try:
            action(plan)
        except Failure as error:
            if len(chosen) == 1 or isinstance(error, Interrupted):
                raise
            print(f"error: {explain(error)}", file=sys.stderr, flush=True)
            failed.append(plan.python_version)
    if failed:
        raise Failure(f"Python {', '.join(failed)} failed, of {len(chosen)} in all. See above.")


def clean(options: argparse.Namespace, config: Config) -> None:
    """Clean only the platform and the Python that the command line names, if it names any."""
    chosen = [config] if options.config else configs.available(options.filter)
    platforms = list(dict.fromkeys(each.platform for each in chosen))
    if options.clean:
        cleaning.clean(options.output_dir, platforms)
        return
    names_one = options.config == config.name or (options.filter != "*" and len(chosen) == 1)
    python = options.python or (config.python if names_one else "all")
    cleaning.remove_all(options.output_dir, platforms, None if python == "all" else python)


def run(options: argparse.Namespace, config: Config) -> None:
    if options.clean or options.clean_kept:
        clean(options, config)
    elif options.rehearse:
        # The import is late because a riscv64 machine lacks the rehearsal's libraries.
        from .. import rehearsal

        rehearsal.rehearse(options.output_dir)
    else:
        run_plans(options, plans(options, config))
