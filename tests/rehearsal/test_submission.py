"""conda-forge would get kernels/, and recipe/ without the wheel route. They need no driver."""

import shutil

import pytest
from rattler.package_streaming import extract

from paddle_feedstock import FEEDSTOCK, RECIPE
from paddle_feedstock.commands import smithy
from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import configs
from paddle_feedstock.rehearsal import tree
from support import assert_fails, assert_succeeds, replace_in, run


@pytest.fixture
def recipe(tmp_path):
    left_out = shutil.ignore_patterns("from-wheel.yaml", "repack", "__pycache__")
    shutil.copy(FEEDSTOCK / "conda-forge.yml", tmp_path)
    return shutil.copytree(RECIPE, tmp_path / "recipe", ignore=left_out)


def test_the_recipe_alone_lints(recipe):
    assert "is in fine form" in smithy.conda_smithy("lint", "recipe", cwd=recipe.parent)


@pytest.mark.heavy
def test_the_recipe_alone_builds_with_stock_rattler_build(recipe, toolchain, tmp_path):
    tarballs = tree.tarballs(toolchain)
    tree.replace_hashes(recipe, tarballs)
    replace_in(recipe / "recipe.yaml", "url: https://", f"url: {tarballs.as_uri()}/")
    command = (
        *(tools.program("build", "rattler-build"), "build", "--recipe", recipe),
        *("--variant-config", configs.find("linux_64").file, "--output-dir", tmp_path / "output"),
        # The package's tests need Paddle.
        *("--test=skip", "--package-format", "conda:1"),
    )
    assert_fails(run(*command), "kernels")
    assert not list(tmp_path.glob("output/linux-64/*.conda"))

    shutil.copytree(FEEDSTOCK / "kernels", tmp_path / "kernels")
    assert_succeeds(run(*command), "gate: configuration: passed", "audit: passed")
    (package,) = tmp_path.glob("output/linux-64/paddlepaddle-*_py313*.conda")
    extract(package, tmp_path / "package")
    assert list(tmp_path.glob("package/lib/**/libphi_core.so"))
    assert list(tmp_path.glob("package/lib/*/site-packages/paddle_kernels.pth"))
    assert list(tmp_path.glob("package/lib/*/site-packages/paddle_kernels/libpaddle_kernels.so"))
