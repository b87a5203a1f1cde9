"""A riscv64 wheel that auditwheel has repaired, as RISE's are, becomes a package."""

import zipfile

import pytest
from rattler.package_streaming import extract
from stand_in_feedstock import last_log

from paddle_feedstock.building import inspection
from paddle_feedstock.fetching import tools
from support import assert_succeeds, output_of

# RISE's wheels link these, and the stand-in does not.
GRAFTED = ("libblas.so.3", "libgfortran.so.5", "libgomp.so.1")


def repaired_wheel(riscv, toolchain, folder):
    programs = tools.environment("auditwheel", ["auditwheel=6.6.0", "patchelf", "wheel"]) / "bin"
    (plain,) = riscv.source.glob("dist/*.whl")
    output_of(programs / "wheel", "unpack", plain, "--dest", folder)
    (tree,) = folder.glob("paddlepaddle-*")
    for soname in GRAFTED:
        output_of(
            programs / "patchelf", "--add-needed", soname, tree / "paddle/libs/libphi_core.so"
        )
    output_of(programs / "wheel", "pack", tree, "--dest-dir", folder)
    libraries = f"{riscv.prefix / 'lib'}:{toolchain.libraries}"
    output_of(
        *(programs / "auditwheel", "repair", folder / plain.name, "--wheel-dir", folder / "out"),
        env={"PATH": programs, "LD_LIBRARY_PATH": libraries},
    )
    return next(folder.glob("out/*.whl"))


@pytest.mark.heavy
def test_its_copies_give_way_to_the_environments_libraries(stand_in, riscv, toolchain, tmp_path):
    wheel, output = repaired_wheel(riscv, toolchain, tmp_path), tmp_path / "output"
    with zipfile.ZipFile(wheel) as archive:
        copies = " ".join(archive.namelist())
    for soname in GRAFTED:
        assert f"paddlepaddle.libs/{soname.partition('.')[0]}-" in copies

    assert_succeeds(stand_in.build(output, "linux_riscv64", "--wheel", wheel), "audit: passed")
    assert "QR and SVD on riscv64" in last_log(output)
    (package,) = output.glob("linux-riscv64/paddlepaddle-*-wheel_*_203.conda")
    assert not [
        finding for finding in inspection.findings(package, tmp_path / "x") if finding.fatal
    ]
    extract(package, tmp_path / "package")
    libraries = {path.name for path in tmp_path.glob("package/**/*.so*")}
    own = ("common", "paddle", "paddle_fixes", "paddle_kernels", "phi", "phi_core")
    assert libraries == {f"lib{name}.so" for name in own}
