"""The tutorial, played with real clicks: `blender --enable-event-simulate -P walk.py -- FOLDER`."""

import os
import shutil
import sys
import traceback
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))
from hand import ROW, area, browse, centre, click, drag, idle, press, region, shot, until, window

FOLDER = Path(sys.argv[-1])
CLIP, VIEW = "CLIP_EDITOR", "VIEW_3D"
PANELS = ("Track", "Puppet", "Eigen-Points", "Morph", "In-between")
HEADER = 28
"""Pixels from one closed panel to the next."""


def scene():
    return window().scene


def clip():
    return area(CLIP).spaces.active.clip


def tracks():
    return clip().tracking.objects.active.tracks


def marker():
    return tracks().active.markers.find_frame(scene().frame_current)


def on_screen(co):
    view = region(CLIP)
    return np.add(view.view2d.view_to_region(*co, clip=False), (view.x, view.y))


def state():
    """What an undo must take back, and a saved file must keep."""
    data = bpy.data
    markers = [
        (track.name, [(each.frame, each.co[:], each.mute, each.is_keyed) for each in track.markers])
        for footage in data.movieclips
        for owner in footage.tracking.objects
        for track in owner.tracks
    ]
    kinds = (data.objects, data.movieclips, data.actions, data.materials)
    blocks = [sorted(block.name for block in kind if block.users) for kind in kinds]
    strips = scene().sequence_editor.strips.keys() if scene().sequence_editor else []
    poses = [[(pose.frame, len(pose.parts)) for pose in each.eigenrig_poses] for each in data.objects]
    pencils = [each.data for each in data.objects if each.type == "GREASEPENCIL"]
    drawings = [len(layer.frames) for pencil in pencils for layer in pencil.layers]
    return markers, blocks, strips, poses, drawings, scene().eigenrig_placers.keys()


def check_state(expected, what):
    for now, then in zip(state(), expected):
        assert now == then, f"{what}: {now!s:.500} is not {then!s:.500}"


def act(kind, operator, argument="", across=0.3):
    """Click a button, wait for its job, and check that one undo and one redo take it back and forth."""
    before = state()
    yield from click(kind, operator, argument, across)
    yield from idle()
    yield from undoes_to(before, operator)


def undoes_to(before, what):
    after = state()
    assert after != before, f"{what} changed nothing"
    yield from press("Z", centre(CLIP), ctrl=True)
    check_state(before, f"undo of {what}")
    yield from press("Z", centre(CLIP), ctrl=True, shift=True)
    check_state(after, f"redo of {what}")


def save_and_reload():
    before, path = state(), str(FOLDER / "walk.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    yield 1.0
    check_state(before, "save and reload")


def toggle(*panels):
    """Click the headers of these panels in turn. Those above each must be closed by then."""
    side = region(CLIP, "UI")
    for panel in panels:
        y = side.y + side.height - 2.7 * ROW - HEADER * PANELS.index(panel)
        yield from press("LEFTMOUSE", (side.x + side.width // 2, y))
        yield 0.6


def choose(name):
    area(CLIP).spaces.active.clip = bpy.data.movieclips[name]
    bpy.ops.ed.undo_push(message="Choose clip")
    yield 0.3


def go_to(frame):
    scene().frame_current = frame
    yield 0.3


def without_materials():
    """Return to solid shading, as EEVEE takes seconds a redraw on a machine with no graphics card."""
    assert area(VIEW).spaces.active.shading.type == "MATERIAL"
    area(VIEW).spaces.active.shading.type = "SOLID"
    yield 0.6


def open_tab():
    yield from press("N", centre(VIEW))
    yield from until(lambda: not region(VIEW, "UI").is_property_readonly("active_panel_category"))
    region(VIEW, "UI").active_panel_category = "Eigenrig"
    area(VIEW).tag_redraw()
    yield 0.5


def load_demo():
    yield from open_tab()
    yield from click(VIEW, "load_demo", across=0.7)
    yield from until(lambda: region(CLIP, "UI").active_panel_category == "Eigenrig")
    assert clip().name == "a1.mp4"
    yield from shot("demo")


def track():
    before = state()
    yield from click(CLIP, "track")
    assert list(window().modal_operators)
    yield from press("ESC", centre(CLIP))
    yield from idle()
    check_state(before, "Esc")
    yield from act(CLIP, "track")
    assert len(tracks()) == 60
    yield from shot("tracked")


def correct():
    yield from click(CLIP, "next_doubtful")
    yield from shot("doubtful")
    yield from click(CLIP, "select_all", "DESELECT", across=0.4)
    assert area(CLIP).spaces.active.clip_user.frame_current == scene().frame_current
    yield from go_to(30)
    place = on_screen(tracks()[0].markers.find_frame(30).co)
    yield from press("LEFTMOUSE", place)
    assert [each.name for each in tracks() if each.select] == [tracks()[0].name]

    before = state()
    yield from drag([place + step for step in (0, 4, 8)])
    assert marker().is_keyed and np.abs(on_screen(marker().co) - place - 8).max() <= 2
    yield from undoes_to(before, "a drag")

    yield from act(CLIP, "mark_hidden")
    assert marker().mute
    yield from act(CLIP, "mark_here")
    assert not marker().mute

    before = state()
    yield from click(CLIP, "mark_here", "pick=True", across=0.82)
    yield from press("LEFTMOUSE", place)
    assert np.abs(on_screen(marker().co) - place).max() <= 1
    yield from undoes_to(before, "the eyedropper")
    yield from act(CLIP, "refine")
    yield from shot("corrected")
    yield from click(CLIP, "select_all", "'SELECT'", across=0.15)


def make_and_show(operator, argument=""):
    """As `act`, for a job whose result the 3D View then shows through its camera."""
    before = state()
    yield from click(CLIP, operator, argument)
    yield from idle()
    yield from without_materials()
    space = area(VIEW).spaces.active
    assert space.region_3d.view_perspective == "CAMERA" and space.camera == scene().camera
    yield from undoes_to(before, operator)


def puppet():
    yield from make_and_show("build_model")
    assert len(window().view_layer.objects.active.data.vertices) == 60
    yield from shot("puppet")
    yield from act(VIEW, "make_bones")
    assert [len(armature.bones) for armature in bpy.data.armatures] == [61]
    yield from shot("bones")


def rig():
    before = state()
    yield from click(VIEW, "add_demo_character", across=0.82)
    yield from without_materials()
    yield from undoes_to(before, "the character")
    yield from act(VIEW, "suggest_poses")
    # The take's own values stand in for an animator's eye.
    truth = np.genfromtxt(FOLDER / "a1.values.csv", delimiter=",", names=True)

    def pose():
        for key in scene().eigenrig_drive.rig.data.shape_keys.key_blocks[1:]:
            key.value = truth[key.name][scene().frame_current - 1]

    yield from click(VIEW, "show_pose", "index=0")
    assert area(CLIP).spaces.active.clip_user.frame_current == scene().frame_current
    pose()
    yield from act(VIEW, "add_pose")
    for index in range(1, len(scene().eigenrig_drive.rig.eigenrig_poses)):
        bpy.ops.eigenrig.show_pose(index=index)
        pose()
        bpy.ops.eigenrig.add_pose("EXEC_DEFAULT", True)
    yield from act(VIEW, "drive_rig")
    action = scene().eigenrig_drive.rig.data.shape_keys.animation_data.action
    jaw = action.layers[0].strips[0].channelbags[0].fcurves.find('key_blocks["jaw_open"].value')
    assert np.corrcoef([jaw.evaluate(frame) for frame in truth["frame"]], truth["jaw_open"])[0, 1] > 0.9
    yield from shot("rig")


def points():
    yield from toggle("Track", "Puppet", "Eigen-Points")
    yield from act(CLIP, "learn_points")
    yield from choose("a2.mp4")
    yield from act(CLIP, "place_points")
    assert len(tracks()) == 60
    yield from shot("points")
    yield from click(VIEW, "use_clip", across=0.7)
    yield from act(VIEW, "drive_rig")
    assert scene().eigenrig_drive.rig.data.shape_keys.animation_data.action.name.endswith("a2")


def files():
    with bpy.context.temp_override(window=window()):  # as from the File menu
        bpy.ops.eigenrig.export_points("INVOKE_DEFAULT")
    assert (yield from browse(FOLDER / "points.nk")) == "a2.csv"
    yield from choose("b1.mp4")
    before = state()
    with bpy.context.temp_override(window=window()):
        bpy.ops.eigenrig.import_points("INVOKE_DEFAULT", True)
    yield from browse(FOLDER / "points.nk")
    assert len(tracks()) == 60
    yield from undoes_to(before, "import_points")
    yield from press("Z", centre(CLIP), ctrl=True)

    yield from click(CLIP, "export_placer", across=0.82)
    assert (yield from browse(FOLDER / "face.npz")) == "a1_Placer.npz"
    before = state()
    yield from click(CLIP, "import_placer", across=0.82)
    yield from browse(FOLDER / "face.npz")
    yield from undoes_to(before, "import_placer")
    assert scene().eigenrig_placers.keys() == ["a1.mp4", "face"]


def morph():
    yield from choose("a1.mp4")
    yield from toggle("Eigen-Points", "Morph")
    scene().eigenrig_morph.count = 8
    bpy.ops.ed.undo_push(message="Frames")
    yield from make_and_show("morph", "'LIVE'")
    yield from go_to(4)
    yield from shot("morph")


def inbetween():
    yield from toggle("Morph", "In-between")
    settings = scene().eigenrig_inbetween
    settings.timing, settings.result = "SLOW", "CLIP"
    bpy.ops.ed.undo_push(message="Timing")
    area(CLIP).tag_redraw()
    yield 0.6  # the panel gains a row
    yield from act(CLIP, "inbetween")
    assert max(each.frame_duration for each in bpy.data.movieclips) >= 143
    yield from shot("inbetween")


def own_footage():
    own = Path(shutil.copy(bpy.path.abspath(bpy.data.movieclips["b1.mp4"].filepath), FOLDER / "own.mp4"))
    bpy.ops.wm.read_homefile(use_empty=True)
    yield 1.0
    yield from open_tab()
    yield from click(VIEW, "open_clip")
    yield from browse(own)
    yield from until(lambda: region(CLIP, "UI").active_panel_category == "Eigenrig")
    assert (clip().name, scene().frame_end) == ("own.mp4", 72)
    yield 1.0
    turns = np.linspace(0, 2 * np.pi, 13)
    ring = [on_screen((0.5 + 0.08 * np.cos(turn), 0.5 + 0.1 * np.sin(turn))) for turn in turns]
    yield from click(CLIP, "annotate", across=0.82)
    yield from drag(ring)
    yield from idle()
    yield from act(CLIP, "track")
    found = np.array([each.markers.find_frame(scene().frame_current).co for each in tracks()])
    assert len(found) >= 10 and np.abs(found - 0.5).max() < 0.11
    yield from shot("outline")


def strokes():
    with bpy.context.temp_override(window=window(), area=area(VIEW)):
        bpy.ops.object.grease_pencil_add(type="STROKE")
    layer = window().view_layer.objects.active.data.layers.active
    for point in layer.frames.copy(layer.frames[0].frame_number, 9).drawing.strokes[0].points:
        point.position.z += point.position.x
    bpy.ops.ed.undo_push(message="Draw")
    yield 0.5
    yield from act(VIEW, "inbetween_strokes", "span='ALL'")
    assert len(window().view_layer.objects.active.data.layers.active.frames) == 9
    yield from shot("strokes")


STAGES = (load_demo, track, correct, puppet, rig, points, files, morph, inbetween, own_footage, strokes)


def walk():
    yield from press("ESC", (5, 5))  # closes the splash screen
    for stage in STAGES:
        yield from stage()
        yield from save_and_reload()
        print("Passed:", stage.__name__, flush=True)


def play(steps):
    try:
        return next(steps)
    except StopIteration:
        print("The walk is complete", flush=True)
        bpy.ops.wm.quit_blender()
    except Exception:
        traceback.print_exc()
        os._exit(1)  # an error in a timer would leave Blender open


if __name__ == "__main__":
    STEPS = walk()
    bpy.app.timers.register(lambda: play(STEPS), first_interval=0.5, persistent=True)
