import pytest

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.cli import make_parser, refuse_empty_values
from paddle_feedstock.commands import build_modes
from paddle_feedstock.planning import configs
from support import assert_fails, assert_succeeds, build_locally, feedstock, isolated


def listed(result):
    assert_succeeds(result)
    return result.stdout.split(":\n")[1].split()


def test_without_a_config_it_lists_them():
    names = sorted(path.stem for path in FEEDSTOCK.glob(".ci_support/*.yaml"))
    assert "linux_riscv64_" in names
    assert listed(build_locally()) == names
    assert listed(feedstock("build")) == names


def test_a_character_that_the_locale_lacks_is_shown_as_an_escape(tmp_path):
    env = {"PYTHONIOENCODING": "ascii"}
    assert_succeeds(build_locally("--clean", "--output-dir", tmp_path / "é", env=env), r"\xe9")


def test_filter_narrows_the_list():
    names = listed(build_locally("--filter", "*aarch64*"))
    assert [name[:24] for name in names] == ["linux_aarch64_python3.12", "linux_aarch64_python3.13"]


def test_a_platform_means_its_newest_python():
    assert configs.find("linux_riscv64").name == "linux_riscv64_"
    assert configs.find("linux-aarch64") == configs.find("linux_aarch64")
    assert "python3.13" in configs.find("linux_64").name
    assert "python3.12" in configs.find("linux_64", "*3.12*").name


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("linux_risc64", "The nearest are: linux_riscv64"),
        ("--filter osx*", "no config matches --filter osx*"),
        ("linux_64 --python 313", "written like 3.13"),
        ("linux_64 --python 3.9", "not 3.10 or newer"),
        ("linux_64 --sources ftp://mirror", "not an http:// or https:// URL"),
        ("linux_64 --sources http://[mirror", "not an http:// or https:// URL"),
        ("linux_64 --sources http://mirror:port/", "not an http:// or https:// URL"),
        ("linux_64 --sources http://a..b/", "not an http:// or https:// URL"),
        ("linux_64 --wheel http://127.0.0.1/a.whl", "Add --sha256"),
        ("linux_64 --wheel a.whl --sha256 abc", "not 64 hexadecimal digits"),
        ("linux_64 --wheel a.whl --from-wheel", "Drop one of them"),
        ("linux_64 --output-id numpy", "the recipe's one output is paddlepaddle"),
        ("linux_64 --check --clean", "not allowed with"),
        ("linux_riscv64 --from-wheel", "exists only for linux_64 and linux_aarch64"),
        ("linux_riscv64 --sleef --scalar", "--sleef adds SLEEF"),
        ("linux_64 --from-wheel --scalar", "compiles nothing"),
        ("linux_64 --from-wheel --python 3.14", "no official wheel for Python 3.14"),
        ("linux_64 --rehearse", "--rehearse is for linux_riscv64"),
        ("linux_riscv64 --rehearse --python 3.13", "Drop the other options"),
        ("linux_64 --debug --tool conda-build", "Drop --tool"),
        ("linux_riscv64 --rehearse --tool boa", "brings its own Python, sources and tool"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(arguments, reason, tmp_path, own_cache):
    output, env = tmp_path / "output", {"PADDLE_FEEDSTOCK_CACHE": own_cache}
    result = build_locally(*arguments.split(), "--output-dir", output, env=env, prefix=isolated())
    assert_fails(result, reason, status=2)
    assert not output.exists()


@pytest.mark.parametrize(
    "env", [{"MAX_JOBS": "0"}, {"MAX_JOBS": "four"}, {"PADDLE_GATE": "off"}, {"CPU_COUNT": "abc"}]
)
def test_a_bad_variable_is_named(env):
    result = build_locally("linux_64", "--check", env=env, prefix=isolated())
    assert_fails(result, *env, status=2)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("", "required: command"),
        ("bump v3.4", "written like 3.3.1"),
        ("fetch folder --mirror mirror", "not an http:// or https:// URL"),
        ("bench linux-64 --json absent/results.json", "is not a folder"),
    ],
)
def test_the_other_commands_refuse_mistakes(arguments, reason):
    assert_fails(feedstock(*arguments.split(), prefix=isolated()), reason, status=2)


def valued_options():
    (commands,) = (action.choices for action in make_parser()._actions if action.choices)
    actions = ((name, action) for name, parser in commands.items() for action in parser._actions)
    return sorted({(name, *a.option_strings) for name, a in actions if a.nargs not in (0, "*")})


@pytest.mark.parametrize("words", valued_options(), ids=" ".join)
def test_an_empty_value_is_a_usage_error(words, capsys):
    joined = [[words[0], f"{option}="] for option in words[1:]]
    for arguments in ([*words, ""], [*words, " "], *joined):
        with pytest.raises(SystemExit, match="2"):
            refuse_empty_values(make_parser(), arguments)
        assert "is empty" in capsys.readouterr().err


def test_an_unset_variable_does_not_start_the_source_route():
    result = build_locally("linux_64", "--wheel", "", prefix=isolated())
    assert_fails(result, "the value after --wheel is empty", status=2)


def test_python_overrides_the_configs(toy):
    assert_succeeds(toy.build("--python", "3.11", "--check"), "Python 3.11, py311")


def test_a_recipe_that_does_not_render_is_named(toy):
    (toy.root / "recipe/recipe.yaml").write_text("package: [")
    assert_fails(toy.build(), "recipe.yaml does not render")


def test_one_command_builds_every_python_and_goes_on_after_a_failure(toy):
    toy.write_recipe(test='test "$PKG_BUILD_STRING" != py312')
    assert_fails(toy.build("--python", "all"), "Python 3.12 failed, of 3 in all")
    assert sorted(toy.published()) == [f"paddlepaddle-1.0-py{n}.conda" for n in (313, 314)]


@pytest.mark.parametrize("config", ["linux_64", "linux_aarch64"])
def test_every_python_of_the_wheel_route_comes_from_the_table(config):
    options = make_parser().parse_args(["build", config, "--from-wheel", "--python", "all"])
    chosen = build_modes.plans(options, configs.find(config))
    strings = [plan.rendered["build"]["string"].partition("h")[0] for plan in chosen]
    assert strings == ["repack_py310", "repack_py311", "repack_py312", "repack_py313"]


def test_a_module_named_audit_does_not_hide_the_recipes(tmp_path):
    (tmp_path / "audit.py").write_text("")
    result = feedstock("audit", "absent.conda", env={"PYTHONPATH": tmp_path})
    assert_fails(result, "is not a .conda or .whl file")


def test_the_test_command_names_all_that_the_machine_lacks(tmp_path):
    result = feedstock("test", env={"PATH": tmp_path})
    assert_fails(result, "apt-get install apt g++ gcc git make", "user namespaces")
