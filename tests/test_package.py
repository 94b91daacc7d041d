"""The extension zip and the wheel, as users get them. Building them needs pip's package index."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata
from pathlib import Path, PurePosixPath

import bpy
import pytest

ROOT = Path(__file__).parents[1]
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
BUNDLED = ("av", "opencv-python-headless", "scipy", "threadpoolctl")
SOURCES = {
    path.relative_to(ROOT).as_posix() for name in ("addon", "core") for path in (ROOT / name).rglob("*.py")
}

INSTALL_AND_TRACK = """
import json, sys
from importlib.util import find_spec
from pathlib import Path
import bpy
import addon_utils

(archive,) = sys.argv[1:]
present = [name for name in ("av", "cv2", "eigenrig", "scipy", "threadpoolctl") if find_spec(name)]
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
bpy.ops.eigenrig.load_demo()
bpy.ops.eigenrig.add_demo_character()
clip = bpy.context.scene.active_clip
result = bpy.ops.eigenrig.track(clip=clip.name)
tracks = [track for each in clip.tracking.objects for track in each.tracks]
Path("report.json").write_text(json.dumps({
    "present": present,
    "enabled": list(bpy.context.preferences.addons.keys()),
    "warnings": [text for texts in addon_utils._extensions_warnings_get().values() for text in texts],
    "footage": clip.filepath,
    "result": list(result),
    "markers": [sum(not marker.mute for marker in track.markers) for track in tracks],
}))
"""


def run(*command, cwd, check=True, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=240)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def package(*arguments, **options):
    return run(sys.executable, ROOT / "tools" / "package.py", *arguments, **options)


def python_without(folder, distributions):
    """Return the scripts folder of a new environment with all of this one's packages but these."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    hidden = {file.parts[0] for name in distributions for file in metadata.files(name)}
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if entry.name not in hidden and entry.suffix != ".pth" and not entry.name.startswith("eigenrig"):
            Path(paths["purelib"], entry.name).symlink_to(entry)
    return Path(paths["scripts"])


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    package("--python", PYTHON, cwd=folder)
    (archive,) = (folder / "dist").iterdir()
    yield archive
    archive.unlink()


def test_manifest_agrees_with_the_project():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert (manifest["id"], manifest["version"]) == (project["name"], project["version"])
    assert manifest["license"] == [f"SPDX:{project['license']}"]


def test_zip_holds_the_source_and_the_pinned_wheels(extension):
    with zipfile.ZipFile(extension) as archive:
        names = set(archive.namelist())
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    wheels = {name.removeprefix("./") for name in manifest["wheels"]}
    takes = {f"demo_scenes/takes/{name}.mp4" for name in ("a1", "a2", "b1", "b2")}
    demo = {name for name in names if name.startswith("demo_scenes/") and name.endswith(".py")}
    licences = {name for name in names if name.startswith("licenses/")}
    root = {"__init__.py", "LICENSE", "THIRD_PARTY.md", "blender_manifest.toml"}
    assert names - demo - licences == SOURCES | wheels | takes | root
    for name in BUNDLED:
        assert any(path.startswith(f"licenses/{name.replace('-', '_')}-") for path in licences), name
        assert f"`{name}`" in (ROOT / "THIRD_PARTY.md").read_text("utf-8")
    pins = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["dependency-groups"]["dev"]
    held = ["==".join(Path(wheel).name.split("-")[:2]).replace("_", "-") for wheel in wheels]
    assert sorted(held) == sorted(pin for pin in pins if pin.split("==")[0] in BUNDLED)
    assert extension.name == f"eigenrig-{manifest['version']}-{manifest['platforms'][0]}.zip"


def test_every_library_in_a_wheel_is_listed_and_its_text_is_there(extension):
    with zipfile.ZipFile(extension) as archive:
        names, listing = archive.namelist(), archive.read("THIRD_PARTY.md").decode()
        wheels = [zipfile.ZipFile(io.BytesIO(archive.read(name))) for name in names if name.endswith(".whl")]
    listed = re.findall(r"`([^`]+)`", listing)
    files = [PurePosixPath(name) for wheel in wheels for name in wheel.namelist()]
    libraries = [f.name.removeprefix("lib") for f in files if f.parent.name.endswith((".libs", ".dylibs"))]
    assert libraries
    for library in libraries:
        assert any(re.match(rf"{re.escape(name)}[-._\d]", library) for name in listed), library
    texts = {f"licenses/{path.name}" for path in (ROOT / "licenses").iterdir()}
    assert texts == {f"licenses/{name}" for name in listed if re.fullmatch(r"[a-z\d-]+\.txt", name)}
    assert texts <= set(names)
    for wheel in (name for name in names if name.endswith(".whl")):
        assert f"` {wheel.split('-')[1]} |" in listing, wheel


def test_blender_validates_the_zip(extension, tmp_path):
    validator = Path(bpy.utils.resource_path("LOCAL"), "scripts/addons_core/bl_pkg/cli/blender_ext.py")
    assert "Success" in run(sys.executable, validator, "validate", extension, cwd=tmp_path).stdout


def test_zip_tracks_a_take_in_a_clean_blender(extension, tmp_path):
    python = python_without(tmp_path / "python", BUNDLED) / "python"
    profile = tmp_path / "profile"
    profile.mkdir()
    script = (python, "-c", INSTALL_AND_TRACK, extension)
    run(*script, cwd=tmp_path, BLENDER_USER_RESOURCES=str(profile))
    compiled = {path.parent.name for path in profile.glob("extensions/.user/*/eigenrig/bytecode/**/*.pyc")}
    shutil.rmtree(profile)

    report = json.loads((tmp_path / "report.json").read_text())
    assert report["present"] == []
    assert "bl_ext.user_default.eigenrig" in report["enabled"]
    assert report["warnings"] == []
    assert Path(report["footage"]).is_relative_to(profile / "datafiles")
    assert report["result"] == ["FINISHED"]
    assert {"numpy", "av", "tracking"} <= compiled
    assert sum(count > 60 for count in report["markers"]) >= 10


def test_failed_build_says_why_and_keeps_the_last_zip(extension):
    before = extension.stat()
    done = package("--python", "3.6", cwd=extension.parents[1], check=False, PIP_NO_INDEX="1")
    assert done.returncode == 1
    (message,) = done.stderr.splitlines()
    assert "could not fetch" in message
    assert "av==" in message
    assert list(extension.parent.iterdir()) == [extension]
    assert extension.stat().st_mtime_ns == before.st_mtime_ns


def test_wheel_holds_every_package_and_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"  # a copy, because setuptools leaves build files beside the source
    for name in ("addon", "core", "demo_scenes"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("__init__.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", source, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {f"eigenrig/{name}" for name in SOURCES} <= set(archive.namelist())

    scripts = python_without(tmp_path / "python", ["bpy"])
    run(scripts / "python", "-m", "pip", "install", "--no-deps", "--no-compile", wheel, cwd=tmp_path)
    assert "track" in run(scripts / "eigenrig", "--help", cwd=tmp_path).stdout
    where = run(scripts / "python", "-c", "import eigenrig.core as c; print(c.__file__)", cwd=tmp_path).stdout
    assert Path(where.strip()).resolve().is_relative_to((tmp_path / "python").resolve())
