"""What a failed build has made is kept, named, and can be taken further."""

import shlex
import shutil

from support import add_package, assert_fails, assert_succeeds, contents

PACKAGE = "paddlepaddle-1.0-py313.conda"
KEEP_A_WHEEL = 'mkdir -p "$PADDLE_KEEP_WHEEL"; echo hours > "$PADDLE_KEEP_WHEEL/paddlepaddle.whl"'


def suggested(result, command):
    (line,) = (
        line for line in result.stdout.splitlines() if f"paddle_feedstock {command} " in line
    )
    return shlex.split(line)[3:]


def test_a_failure_names_both_files_and_only_an_explicit_request_removes_them(toy):
    toy.write_recipe(script=KEEP_A_WHEEL, test="false", secrets=["PADDLE_KEEP_WHEEL"])
    result = toy.build("--scalar")
    (wheel,), (package,) = (toy.output.glob(f"kept/*/*.{kind}") for kind in ("whl", "conda"))
    assert_fails(result, f"wheel is kept: {wheel}", f"outside the channel: {package}")
    assert suggested(result, "build")[1:5] == ["linux_64", "--scalar", "--wheel", str(wheel)]
    for text in (str(package), f"--wheel {wheel}"):
        assert text in toy.last_report()
    assert toy.published() == {}

    before = contents(toy.output / "kept")
    toy.write_recipe()
    for arguments in (["--debug"], [], ["--clean"]):
        assert_succeeds(toy.build(*arguments))
    assert contents(toy.output / "kept") == before
    assert_succeeds(toy.run("--clean-kept"))
    assert not wheel.exists()
    assert list(toy.published()) == [PACKAGE]


def test_a_kept_package_enters_the_channel_once_it_passes(toy, tmp_path):
    toy.write_recipe(test=f"test -e {tmp_path}/mended")
    retest = suggested(toy.build(), "retest")
    (package,) = toy.output.glob("kept/*/*.conda")
    carried = shutil.copy(package, tmp_path / "renamed (1).conda")
    assert_fails(toy.feedstock(*retest), "the test stage failed")
    assert package.exists()
    assert toy.published() == {}

    (tmp_path / "mended").touch()
    assert_succeeds(toy.feedstock(*retest), "conda install")
    assert list(toy.published()) == [PACKAGE]
    assert not package.exists()

    toy.output = tmp_path / "board"
    assert_succeeds(toy.feedstock("retest", carried, "--output-dir", toy.output))
    assert list(toy.published()) == [PACKAGE]
    assert carried.exists()


def test_retest_refuses_what_is_not_a_paddle_package(toy, tmp_path):
    other = add_package(tmp_path, "other")
    assert_fails(toy.feedstock("retest", other), "holds other", "Name a paddlepaddle")
    other.write_bytes(other.read_bytes()[:-100])
    assert_fails(toy.feedstock("retest", other), "is not a whole .conda file")


def test_a_dependency_that_the_recipe_does_not_declare_fails_the_build(toy):
    link = "-shared -Wl,--no-as-needed,-rpath,'$ORIGIN' -l:libstdc++.so.6"
    script = f'mkdir "$PREFIX/lib"; gcc -xc /dev/null -o "$PREFIX/lib/libtoy.so" {link}'
    toy.write_recipe(script=script)
    assert_fails(toy.build(), "does not depend on libstdcxx", "outside the channel")
    assert toy.published() == {}
