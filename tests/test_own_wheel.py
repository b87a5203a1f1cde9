"""--wheel reads what it needs from the wheel, and refuses by name what it cannot package."""

import zipfile
from dataclasses import replace

import pytest

from paddle_feedstock.fetching import downloads, official_wheel, tools, wheels
from paddle_feedstock.planning import configs, own_wheel
from paddle_feedstock.planning.plan import Plan
from paddle_feedstock.toolbox.storage import sha256
from paddle_recipe import elf, grafts
from support import assert_fails, assert_succeeds, build_locally, isolated, output_of


def library(folder, soname, *needed):
    path = folder / soname
    link = [f"-Wl,-soname,{soname},--no-as-needed", *(library(folder, name) for name in needed)]
    output_of("gcc", "-shared", "-o", path, "-xc", "/dev/null", "-xnone", *link)
    return path


@pytest.fixture
def make_wheel(tmp_path):
    def make(
        name="paddlepaddle", version="3.3.1", tag="cp312-cp312-linux_x86_64", links=(), **more
    ):
        files = {
            "x.dist-info/METADATA": f"Name: {name}\nVersion: {version}\n",
            "x.dist-info/WHEEL": f"Tag: {tag}\n",
            "paddle/version/__init__.py": f"cuda_version = '{more.get('cuda', False)}'\n",
            own_wheel.MAIN_LIBRARY: library(tmp_path, "libpaddle.so", *links).read_bytes(),
            **more.get("files", {}),
        }
        with zipfile.ZipFile(tmp_path / "my download (1).whl", "w") as archive:
            for path, content in files.items():
                archive.writestr(path, content)
        return tmp_path / "my download (1).whl"

    return make


def rendered(wheel, tmp_path, **choices):
    found = own_wheel.read(str(wheel), None, None)
    config = configs.find(found.platform)
    return Plan(config, tmp_path, from_wheel=True, own_wheel=found, **choices).rendered


@pytest.mark.parametrize(
    ("differences", "reason"),
    [
        ({"name": "numpy"}, "is a wheel of numpy"),
        ({"name": "paddlepaddle_gpu"}, "is a GPU or accelerator build"),
        ({"cuda": "12.6"}, "is a GPU or accelerator build"),
        ({"version": "2.6.2"}, "is of release 2.6.2"),
        ({"tag": "cp312-cp312-linux_riscv64"}, "is for linux-riscv64, not linux-64"),
        ({"tag": "cp312-cp312-win_amd64"}, "is for cp312-cp312-win_amd64"),
        ({"tag": "cp313-cp313t-linux_x86_64"}, "with the GIL"),
        ({"tag": "cp39-cp39-linux_x86_64"}, "CPython 3.10 or newer"),
        ({"links": ["libnuma.so.1"]}, "links libnuma.so.1"),
        ({"files": {"paddle/libs/libphi.so": b"\x7fELF, cut short"}}, "is damaged"),
    ],
)
def test_a_wheel_that_cannot_be_packaged_is_refused(make_wheel, differences, reason, tmp_path):
    wheel, output = make_wheel(**differences), tmp_path / "output"
    result = build_locally("linux_64", "--wheel", wheel, "--output-dir", output, prefix=isolated())
    assert_fails(result, wheel.name, reason)
    assert not output.exists()


def test_a_file_that_is_not_what_it_should_be_is_refused(make_wheel):
    def refused(wheel, *reasons, options=(), status=1):
        result = build_locally("--wheel", wheel, *options, prefix=isolated())
        assert_fails(result, *reasons, status=status)

    refused(make_wheel(tag="cp312-cp312-linux_aarch64"), "says aarch64", "is for EM_X86_64")
    wheel = make_wheel()
    refused(wheel, "for Python 3.12, not 3.13", options=["--python", "3.13"], status=2)
    refused(wheel, f"has sha256 {sha256(wheel)}, but --sha256", options=["--sha256", "0" * 64])
    whole = wheel.read_bytes()
    for damaged in (b"", whole[:-100], whole.replace(b".dynsym", b".dynsyn")):
        wheel.write_bytes(damaged)
        refused(wheel, "is damaged or not a wheel")
    refused(wheel.with_name("absent.whl"), "is not a file")


def test_a_url_is_downloaded_and_held_to_its_hash(make_wheel, host, own_cache):
    wheel = make_wheel().rename(host.folder / "a.whl")
    url = f"{host.url}/a.whl".replace("//", "//user:secret@")
    options = {"env": {"PADDLE_FEEDSTOCK_CACHE": own_cache}}
    result = build_locally("--wheel", url, "--sha256", "0" * 64, **options)
    assert_fails(result, f"has sha256 {sha256(wheel)}")
    assert "secret" not in result.stdout
    result = build_locally("--wheel", url, "--sha256", sha256(wheel), "--check", **options)
    assert_succeeds(result, f"linux-64, Python 3.12, wheel_{sha256(wheel)[:8]}_py312")


def test_the_run_requirements_follow_what_the_wheel_links(make_wheel, tmp_path):
    def names(**differences):
        run = rendered(make_wheel(**differences), tmp_path)["requirements"]["run"]
        return {spec.split()[0] for spec in run}

    linking = names(links=["libcblas.so.3", "libsleef-0123abcd.so.3.9.0", "libiomp5.so"])
    assert linking - names() == {"libcblas", "sleef", "llvm-openmp", "_openmp_mutex"}


def test_the_source_routes_own_wheel_ranks_as_that_routes_package(make_wheel, tmp_path):
    wheel = make_wheel(files={own_wheel.SOURCE_ROUTE_MARK: ""})
    for scalar, start in ((False, "vector_kept_py312"), (True, "scalar_kept_py312")):
        build = rendered(wheel, tmp_path, scalar=scalar)["build"]
        source = Plan(configs.find("linux_64"), tmp_path, scalar=scalar).rendered["build"]
        assert build["string"].startswith(start)
        assert build["number"] // 100 == source["number"] // 100


def test_auditwheels_copies_give_way_to_the_environments_libraries(tmp_path, monkeypatch):
    patchelf = tools.environment("patchelf", ["patchelf !=0.18.*"]) / "bin"
    monkeypatch.setenv("PATH", str(patchelf), prepend=":")
    copies = ("libgomp-a34b3233.so.1.0.0", "libother-0123abcd.so.2")
    (tmp_path / "paddle/libs").mkdir(parents=True)
    (tmp_path / grafts.FOLDER).mkdir()
    user = tmp_path / "paddle/libs/libwarpctc.so"
    library(tmp_path / grafts.FOLDER, user.name, *copies).rename(user)
    grafts.remove(tmp_path)
    assert {"libgomp.so.1", copies[1]} <= set(elf.read(user).needed)
    assert sorted(path.name for path in tmp_path.rglob("*.so*")) == [copies[1], user.name]


@pytest.mark.parametrize("platform", ["linux-64", "linux-aarch64"])
def test_the_table_says_what_the_official_wheels_link(platform):
    table = wheels.Table()
    declared = table.current(platform)[-1]
    path = official_wheel.wheel(declared)
    assert own_wheel.inspect(path, platform, table) == replace(declared, path=path)
    # Without its hash in the table, the wheel has to be read like any other.
    table.wheels.clear()
    found = own_wheel.inspect(path, platform, table)
    assert (found.release, found.python, found.links) == (
        declared.release,
        declared.python,
        declared.links,
    )


@pytest.mark.heavy
def test_an_official_wheel_that_the_table_lacks_is_packaged(tmp_path):
    wheel = downloads.download_wheel(
        "paddlepaddle-3.2.2-cp312-cp312-manylinux1_x86_64.whl", tmp_path
    )
    result = build_locally("--wheel", wheel, "--output-dir", tmp_path / "output")
    assert_succeeds(result, f"paddlepaddle-3.2.2-wheel_{sha256(wheel)[:8]}_py312")


def test_a_lack_of_memory_is_not_called_damage(make_wheel):
    wheel = make_wheel()
    with zipfile.ZipFile(wheel, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("paddle/libs/large.so", elf.MAGIC + bytes(300 * 2**20))
    result = build_locally(
        "--wheel", wheel, prefix=[*isolated(), "prlimit", f"--data={250 * 2**20}"]
    )
    assert_fails(result, "Memory ran out")
    assert "damaged" not in result.stdout
