"""Build Eigenrig's Blender extension: one zip a platform, holding the wheels that it needs."""

import argparse
import json
import platform
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = "blender_manifest.toml"
PYTHONS = ("3.11", "3.13")
"""Those of Blender 4.5 and 5.0, and of 5.1 onwards."""
FROM_BLENDER = {"numpy"}
"""A bundled copy would replace Blender's own for every add-on."""
LICENCE = re.compile(r"/(LICEN[SC]E|COPYING|NOTICE)[^/]*$")
WHEEL_TAGS = {
    # Blender needs glibc 2.28, and pip takes each manylinux tag literally.
    "linux-x64": (*(f"manylinux_2_{minor}_x86_64" for minor in range(28, 16, -1)), "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_14_0_arm64",),
}
_HOSTS = {
    ("linux", "x86_64"): "linux-x64",
    ("win32", "AMD64"): "windows-x64",
    ("darwin", "arm64"): "macos-arm64",
}


class PackageError(Exception):
    """A reason that the zip cannot be built, worded for the person who asked for it."""


def pinned_requirements() -> list[str]:
    """Return the run-time dependencies that Blender lacks, at the versions that the tests run on."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    pins = {_name(line): line for line in project["dependency-groups"]["dev"] if "==" in line.split(";")[0]}
    names = [name for name in map(_name, project["project"]["dependencies"]) if name not in FROM_BLENDER]
    if loose := [name for name in names if name not in pins]:
        raise PackageError(f"pyproject.toml: pin {loose[0]} with == in the dev group")
    return [pins[name] for name in names]


def _name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower()


def download_wheels(target: str, pythons: Sequence[str], folder: Path) -> list[Path]:
    """Fill `folder` with the wheels for these Pythons. One that serves several is fetched once."""
    for python in pythons:
        print(f"Fetching wheels for {target}, Python {python}", flush=True)
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        command += ["--implementation=cp", f"--python-version={python}", f"--dest={folder}"]
        command += [f"--platform={tag}" for tag in WHEEL_TAGS[target]]
        pip = subprocess.run(
            command + pinned_requirements(), capture_output=True, text=True, errors="replace"
        )
        if pip.returncode:
            reason = pip.stderr.strip().rpartition("\n")[2]
            raise PackageError(f"pip could not fetch the wheels for {target}, Python {python}: {reason}")
    return sorted(folder.glob("*.whl"))


def source_files() -> Iterator[Path]:
    yield from (ROOT / "__init__.py", ROOT / "LICENSE", ROOT / "THIRD_PARTY.md")
    yield from sorted((ROOT / "licenses").glob("*.txt"))
    yield from sorted((ROOT / "demo_scenes" / "takes").glob("*.mp4"))
    yield from (ROOT / "demo_scenes" / name for name in ("__init__.py", "head.py", "materials.py"))
    for package in ("addon", "core", "demo_scenes/character"):
        for path in sorted((ROOT / package).rglob("*")):
            parts = path.relative_to(ROOT).parts
            if path.is_file() and not any(part.startswith(".") or part == "__pycache__" for part in parts):
                yield path


def licence_files(wheels: Iterable[Path]) -> dict[str, bytes]:
    """Return the wheels' licence and notice files, by their path in the zip."""
    files = {}
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            for name in filter(LICENCE.search, archive.namelist()):
                files[f"licenses/{name}"] = archive.read(name)
    return files


def build(target: str, pythons: Sequence[str], out: Path) -> Path:
    """Write one platform's zip into `out`, whole or not at all, and return its path."""
    manifest = (ROOT / MANIFEST).read_text("utf-8")
    path = out / "{id}-{version}-{0}.zip".format(target, **tomllib.loads(manifest))
    with tempfile.TemporaryDirectory() as downloads:
        wheels = {
            f"wheels/{wheel.name}": wheel for wheel in download_wheels(target, pythons, Path(downloads))
        }
        # They go first, because a key after a [table] would belong to it.
        listing = (
            f'platforms = ["{target}"]\nwheels = {json.dumps([f"./{name}" for name in wheels], indent=2)}\n'
        )
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".eigenrig-", dir=out) as scratch:
            partial = Path(scratch, path.name)
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                archive.writestr(MANIFEST, f"{listing}\n{manifest}")
                for file in source_files():
                    archive.write(file, file.relative_to(ROOT))
                for name, text in licence_files(wheels.values()).items():
                    archive.writestr(name, text)
                for name, wheel in wheels.items():
                    archive.write(wheel, name, zipfile.ZIP_STORED)
            partial.replace(path)
    return path


def _python_version(text: str) -> str:
    if not re.fullmatch(r"3\.\d+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a version such as 3.11")
    return text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--platform", action="append", choices=WHEEL_TAGS, help="repeatable (default: this machine's)"
    )
    parser.add_argument(
        "--python",
        action="append",
        type=_python_version,
        help=f"Blender's Python; repeatable (default: {' and '.join(PYTHONS)})",
    )
    parser.add_argument("--out", type=Path, default=Path("dist"), help="folder for the zips (default: dist)")
    arguments = parser.parse_args()
    host = _HOSTS.get((sys.platform, platform.machine()))
    if not (arguments.platform or host):
        parser.error(f"there is no build for this machine; give --platform ({', '.join(WHEEL_TAGS)})")
    try:
        for target in dict.fromkeys(arguments.platform or [host]):
            path = build(target, arguments.python or PYTHONS, arguments.out)
            print(f"Wrote {path} ({path.stat().st_size / 1e6:.0f} MB)")
    except (PackageError, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"{parser.prog}: cancelled", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
