"""The user interface: its words, what enabling and disabling do, and the tutorial in a real window."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import eigenrig.addon
from eigenrig.addon import demo, dots, markers
from eigenrig.core.files.point_files import read_points

ROOT = Path(__file__).parents[1]
BLENDER = os.environ.get("EIGENRIG_BLENDER") or shutil.which("blender")

ENABLE = """
import sys, bpy, numpy
before, read = set(sys.modules), set()
sys.addaudithook(lambda event, given: event in ("open", "subprocess.Popen") and read.add(str(given[0])))
import eigenrig.addon
eigenrig.addon.register()
libraries = {name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names
print("libraries:", sorted(libraries - {"bpy_extras", "numpy"}))
print("files:", [name for name in read if ".py" not in name and not name.isdecimal()])
"""


def undescribed(owner, properties):
    for prop in properties:
        if prop.is_runtime and not prop.is_hidden:
            if not prop.description:
                yield f"{owner}.{prop.identifier}"
            items = prop.enum_items if prop.type == "ENUM" else ()
            yield from (f"{owner}.{prop.identifier}.{item.name}" for item in items if not item.description)


def test_every_operator_and_argument_has_a_tooltip(blender):
    missing = []
    for name in dir(blender.ops.eigenrig):
        operator = getattr(blender.ops.eigenrig, name).get_rna_type()
        # A docstring's line break shows in the tooltip, and under Python 3.11 so does its indent.
        assert len(operator.description.split()) >= 3 and "\n" not in operator.description, name
        missing += undescribed(name, operator.properties)
    assert not missing, " ".join(missing)


def test_every_setting_has_a_tooltip(blender):
    groups = [
        prop.fixed_type
        for prop in blender.types.Scene.bl_rna.properties
        if prop.identifier.startswith("eigenrig") and prop.type == "POINTER"
    ]
    assert len(groups) >= 7
    shown = {
        g.identifier: [p for p in g.properties if p.type != "COLLECTION" and p.identifier != "name"]
        for g in groups
    }
    assert not [name for owner, properties in shown.items() for name in undescribed(owner, properties)]


def test_a_disabled_button_says_what_is_missing(blender):
    disabled = [name for name in dir(blender.ops.eigenrig) if not getattr(blender.ops.eigenrig, name).poll()]
    assert "drive_rig" in disabled
    for name in disabled:
        with pytest.raises(RuntimeError) as refusal:
            getattr(blender.ops.eigenrig, name)()
        assert "context is incorrect" not in str(refusal.value), name


def test_enabling_loads_no_library_and_reads_only_code():
    done = subprocess.run([sys.executable, "-c", ENABLE], capture_output=True, text=True, timeout=120)
    assert "libraries: ['eigenrig']\nfiles: []" in done.stdout, done.stdout + done.stderr


def test_disabling_leaves_nothing_behind(blender):
    def traces():
        types = [getattr(blender.types, name) for name in dir(blender.types)]
        properties = [
            p.identifier for kind in types if hasattr(kind, "bl_rna") for p in kind.bl_rna.properties
        ]
        drawn = [f for kind in types for f in getattr(getattr(kind, "draw", None), "_draw_funcs", ())]
        handlers = [f for group in blender.app.handlers if isinstance(group, list) for f in group]
        names = [*dir(blender.types), *properties, *(f.__module__ for f in (*drawn, *handlers))]
        return {name for name in names if "eigenrig" in name.lower()} | set(dir(blender.ops.eigenrig))

    assert {"eigenrig_track", "EIGENRIG_PT_track", "eigenrig.addon.panel", "load_demo"} <= traces()
    eigenrig.addon.unregister()
    left = traces()
    eigenrig.addon.register()
    assert not left


def test_the_demo_loads_once_and_outside_the_extension(blender):
    for _ in range(2):
        assert blender.ops.eigenrig.load_demo() == {"FINISHED"}
    assert [clip.frame_duration for clip in blender.data.movieclips] == [72] * 3
    assert len(blender.data.masks) == 1
    assert not any(Path(clip.filepath).is_relative_to(ROOT) for clip in blender.data.movieclips)


@pytest.fixture
def editor(blender, takes):
    """A Clip Editor on a take, with every track selected; the fourth is doubtful on frame 30."""
    clip, tracks = blender.data.movieclips.load(str(takes / "a1.mp4")), read_points(takes / "a1.points.csv")
    tracks.keyed[:], tracks.visible[:], tracks.confidence[:] = False, True, 0.95
    tracks.confidence[29, 3] = 0.1
    owner = clip.tracking.objects.active
    markers.select_only(owner, markers.write_tracks(clip, owner, tracks))
    area = blender.context.window_manager.windows[0].screen.areas[0]
    area.type = "CLIP_EDITOR"
    area.spaces.active.clip = clip
    return area


def test_the_next_doubtful_frame_is_shown_with_only_its_track_selected(blender, editor):
    space = editor.spaces.active
    blender.ops.eigenrig.next_doubtful()
    assert space.clip_user.frame_current == 30
    assert markers.selected_tracks(space.clip) == [space.clip.tracking.tracks[3]]


def test_dots_take_the_place_of_boxes_and_tell_each_markers_state(blender, editor):
    space = editor.spaces.active
    space.clip_user.frame_current, tracks = 30, space.clip.tracking.tracks
    tracks[0].markers.find_frame(30).is_keyed = tracks[1].markers.find_frame(30).mute = tracks[4].hide = True
    with blender.context.temp_override(area=editor, region=editor.regions[-1]):
        assert not dots._discs(blender.context)
        dots.show(blender.context)
        colours = np.array(dots._discs(blender.context))[1::2, 3:]
    assert np.allclose(colours, [dots.PLACED, dots.HIDDEN, dots.SURE, dots.DOUBTFUL, *[dots.SURE] * 40])


def test_a_mask_is_dotted_where_it_lies(blender):
    blender.ops.eigenrig.load_demo()
    area = blender.context.window_manager.windows[0].screen.areas[0]
    area.type = "CLIP_EDITOR"
    area.spaces.active.clip, area.spaces.active.mask = (
        blender.data.movieclips["a1.mp4"],
        blender.data.masks[0],
    )
    with blender.context.temp_override(area=area, region=area.regions[-1]):
        top = markers.to_co(demo.HEAD[0] - 0.5, (640, 480))
        place = area.regions[-1].view2d.view_to_region(*top, clip=False)
        assert np.allclose(dots._outline_discs(blender.context)[0][:2], place, atol=1)


def test_a_pose_is_shown_on_its_own_clip(blender, editor, takes):
    posed = editor.spaces.active.clip
    blender.ops.mesh.primitive_cube_add()
    blender.context.scene.frame_set(9)
    blender.ops.eigenrig.add_pose()
    editor.spaces.active.clip = blender.data.movieclips.load(str(takes / "a2.mp4"))
    blender.ops.eigenrig.show_pose(index=0)
    assert (editor.spaces.active.clip, editor.spaces.active.clip_user.frame_current) == (posed, 9)


@pytest.mark.skipif(not BLENDER, reason="no Blender on PATH or in EIGENRIG_BLENDER")
@pytest.mark.timeout(1800)
def test_the_tutorial_in_a_real_window(takes, tmp_path):
    def run(*command):
        environment = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stdout

    ask = "import bpy, sys; print('Versions', *bpy.app.version[:2], '%d.%d' % sys.version_info[:2])"
    major, minor, python = run(BLENDER, "-b", "--python-expr", ask).partition("Versions")[2].split()[:3]
    if (int(major), int(minor)) < (4, 5):
        pytest.skip(f"Blender {major}.{minor} is too old")
    headless = sys.platform == "linux" and not (
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    )
    if headless and not shutil.which("xvfb-run"):
        pytest.skip("no display, and no xvfb-run")
    display = ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24"] if headless else []

    run(sys.executable, ROOT / "tools" / "package.py", "--python", python, "--out", tmp_path)
    run(BLENDER, "-c", "extension", "install-file", "-r", "user_default", "-e", *tmp_path.glob("*.zip"))
    shutil.copy(takes / "a1.values.csv", tmp_path)
    window = [
        "-noaudio",
        "-p",
        "0",
        "0",
        "1600",
        "1000",
        "--enable-event-simulate",
        "--python-exit-code",
        "1",
    ]
    script = ["-P", ROOT / "tests" / "window" / "walk.py", "--", tmp_path]
    assert "The walk is complete" in run(*display, BLENDER, *window, *script)
