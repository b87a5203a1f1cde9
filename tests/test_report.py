import re

import pytest

from support import assert_fails, assert_succeeds

HOLD_MEMORY = "import time; held = b'x' * 2**28; time.sleep(2.5)"


def test_a_report_holds_what_the_build_did(toy):
    toy.write_recipe(
        script=f"""
        echo "==> configure"; echo "-- The CXX compiler identification is GNU 15.2.0"
        echo "==> gate"; echo "gate: passed"
        echo "==> compile"; echo "jobs: 3"; echo "[ 40%] Building a.o"; echo "only in the log"
        python3 -c "{HOLD_MEMORY}"
        echo "==> audit"; echo "audit: passed"
        """,
        test="echo '=== 7 passed in 0.10s ==='",
    )
    result = toy.build()
    assert_succeeds(result, "] compile", "40%")
    assert "only in the log" not in result.stdout
    assert "only in the log" in next(toy.output.glob("logs/*.log")).read_text()

    report = toy.last_report()
    assert report.startswith("# Built: linux-64, Python 3.13")
    facts = ("paddlepaddle 1.0 py313", "rattler-build=", "GNU 15.2.0", "jobs: 3", "ccache: 0 hits")
    for fact in (*facts, "- gate: passed", "- audit: passed", "- 7 passed"):
        assert fact in report
    stages = " ".join(re.findall(r"(?m)^- (\w+): \d+ s$", report))
    assert stages == "preflight environments configure gate compile audit package test"
    assert float(re.search(r"peak memory: (\S+) GiB", report)[1]) >= 0.25


@pytest.mark.parametrize(
    ("lines", "lead", "advice"),
    [
        (
            ["-- Looking for error.h", "a.cc:1:2: error: first", "b.cc:3:4: error: second"],
            "a.cc:1:2: error: first",
            "Mend this error",
        ),
        (
            ["CMake Error at glog-build.cmake:49", "--- hidden log glog-err.log", "error: real"],
            "From glog-err.log:\n\nerror: real",
            "Mend this error",
        ),
        (["c++: fatal error: Killed signal terminated program"], "c++: fatal error", "MAX_JOBS"),
        (["gate: error: SLEEF is not linked"], "gate: error: SLEEF", "PADDLE_GATE=warn"),
        (["hwy/ops/rvv-inl.h:9:1: error: no such intrinsic"], "hwy/ops/rvv-inl.h", "--scalar"),
    ],
)
def test_a_failed_report_leads_with_the_first_real_error(toy, lines, lead, advice):
    printed = "\n".join(f"echo '{line}'" for line in ["==> compile", *lines])
    toy.write_recipe(script=f"{printed}\nfalse")
    assert_fails(toy.build(), "the compile stage failed", lead, advice)
    opening = toy.last_report().partition("\n## ")[0]
    assert opening.startswith("# Failed")
    assert re.search(rf"stage failed\. (From \S+:\n\n)?{re.escape(lead)}", opening)
    assert advice in opening


def test_a_failure_that_names_no_error_shows_the_scripts_last_words(toy):
    toy.write_recipe(script="cp absent .")
    result = toy.build()
    assert_fails(result, "cp: cannot stat")
    assert "Script failed" not in result.stdout
    assert "\x1b" not in next(toy.output.glob("logs/*.log")).read_text()


def test_a_failed_preflight_has_a_report_too(toy):
    toy.tarball.unlink()
    assert_fails(toy.build(), "Report: ")
    assert "HTTP 404" in toy.last_report().partition("\n## ")[0]


def test_every_file_that_did_not_compile_is_listed(toy, tmp_path):
    project = tmp_path / "project"
    (project / "kernels").mkdir(parents=True)
    for name, text in {"good.c": "int a;", "first.c": "1", "kernels/second.c": "2"}.items():
        (project / name).write_text(text)
    objects = "$(addprefix phi/CMakeFiles/core.dir/,first.c.o good.c.o kernels/second.c.o)"
    rules = f"all: {objects}\nphi/CMakeFiles/core.dir/%.o:\n\tgcc -fsyntax-only $*\n"
    (project / "Makefile").write_text(rules)
    toy.write_recipe(script=f'echo "==> compile"\nmake --keep-going -C {project}')
    listing = "Files that did not compile (2):\n  phi/first.c\n  phi/kernels/second.c\n"
    assert_fails(toy.build(), listing)
    assert listing in toy.last_report()
