"""The manual stays true: its links, the functions that it names, and its commands and snippets."""

import ast
import inspect
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from eigenrig.core.footage import open_footage
from eigenrig.core.footage.writing import write_frames

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
NOT_RUN = re.compile(r"\b(uv|pip|python|openjd) ")
"""Lines that install, build or submit, which test_package.py and test_farm.py cover."""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    """The lines to run. The README's need not be run again if a page has them too."""
    lines = "".join(blocks(page, "sh")).splitlines()
    others = [line for other in PAGES[1:] for line in commands(other)] if page == PAGES[0] else []
    return [line for line in lines if not NOT_RUN.search(line) and line not in others]


def snippets(page, *, blender):
    return [
        code for code in blocks(page, "python") if bool(re.search(r"bpy|from demo_scenes", code)) == blender
    ]


def pages(wanted=bool):
    chosen = [page for page in PAGES if wanted(page)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture(scope="module")
def inputs(takes, tmp_path_factory):
    """The files that the pages name: the demo takes, and stills and clips that are cut from them."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(takes, folder / "demo_scenes" / "takes")
    for name, take in zip("abc", ("a1", "a2", "b1")):
        shutil.copy(takes / f"{take}.mp4", folder)
        cv2.imwrite(
            str(folder / f"{name}.png"), open_footage(takes / f"{take}.mp4").frame(5).rgb()[..., ::-1]
        )
    small = [cv2.resize(frame.rgb(), (160, 120)) for frame in open_footage(takes / "a1.mp4").read([5, 9, 13])]
    write_frames(folder / "take.mp4", small)
    write_frames(folder / "twos.mp4", [picture for picture in small for _ in range(2)])
    for number, picture in zip((1, 9), small):
        write_frames(folder / "poses" / "pose_###.png", [picture], first=number)
    return folder


@pytest.fixture
def folder(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "checkout"))
    return Path.cwd()


@pages()
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def test_every_equation_leads_to_a_function_that_names_it():
    walker, covell = (ROOT / "docs/architecture.md").read_text("utf-8").split("M. Covell")
    for text, count in ((walker, 9), (covell, 6)):
        found = []
        for label, cell in re.findall(r"^\| ([^|]+) \| (`(?!core\.)[a-z]+\.[^|]+) \|", text, re.MULTILINE):
            parts = [pkgutil.resolve_name(f"eigenrig.core.{name}") for name in re.findall(r"`(.+?)`", cell)]
            said = " ".join(inspect.getdoc(part) or "" for part in parts)
            named = re.findall(r"\d", " ".join(re.findall(r"(?i)eq(?:\.|uations?) \d(?: and \d)?", said)))
            numbers = re.findall(r"\d", label.split(",")[0]) if label.startswith("Eq.") else []
            assert set(numbers) <= set(named), label
            found += map(int, numbers)
        assert found == list(range(1, count + 1))


@pages(commands)
def test_commands_run(page, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = "\n".join(commands(page))
    done = subprocess.run(
        ["bash", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pages(lambda page: snippets(page, blender=False))
def test_snippets_run(page, folder):
    exec("".join(snippets(page, blender=False)), {})


@pages(lambda page: snippets(page, blender=True))
def test_operators_take_the_arguments_shown(page, blender):
    for call in ast.walk(ast.parse("".join(snippets(page, blender=True)))):
        if isinstance(call, ast.Call) and ast.unparse(call.func).startswith("bpy.ops.eigenrig."):
            known = getattr(blender.ops.eigenrig, call.func.attr).get_rna_type().properties
            for keyword in call.keywords:
                assert keyword.arg in known, ast.unparse(call)
                if known[keyword.arg].type == "ENUM" and isinstance(keyword.value, ast.Constant):
                    assert keyword.value.value in known[keyword.arg].enum_items, ast.unparse(call)
