"""What gets installed. ``make test-install`` also installs it."""

import email
import zipfile

import pytest
from packaging.requirements import Requirement

from tests.helpers import ROOT, run_python

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run_python("-m", "hatchling", "build", "--target", "wheel", "--directory", folder)
    with zipfile.ZipFile(next(folder.iterdir())) as archive:
        yield archive


def test_the_wheel_holds_the_whole_package_and_no_compiled_code(wheel):
    found = (ROOT / "gym_gridnav").rglob("*.*")
    files = [file for file in found if "__pycache__" not in file.parts]
    packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {file.relative_to(ROOT).as_posix() for file in files}
    assert "gym_gridnav/py.typed" in packed


def test_requirements_are_ranges_and_name_only_one_pygame(wheel):
    (name,) = (name for name in wheel.namelist() if name.endswith("/METADATA"))
    metadata = email.message_from_bytes(wheel.read(name))
    needs = list(map(Requirement, metadata.get_all("Requires-Dist")))
    assert {bound.operator for need in needs for bound in need.specifier} == {">=", "<"}
    assert [need.name for need in needs if "pygame" in need.name] == ["pygame-ce"]
