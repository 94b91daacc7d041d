"""Undo, redo, save and reload after every operator."""

import hashlib

import bpy
import pytest

CHANGES_NOTHING = {
    "cancel",
    "export_model",
    "export_placer",
    "export_points",
    "inbetween_stills",  # only starts `inbetween`
    "show_clip",
    "show_result",
}


def plain(value):
    """Return a property's value as something to compare, with data-blocks by name."""
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, bpy.types.PropertyGroup):
        fields = {p.identifier: plain(getattr(value, p.identifier)) for p in value.bl_rna.properties[1:]}
        return fields, plain(value.get("eigenrig_file"))
    if isinstance(value, bytes):
        return hashlib.sha1(value).hexdigest()
    if hasattr(value, "to_dict"):
        return {name: plain(each) for name, each in value.items()}
    return (
        [plain(each) for each in value] if hasattr(value, "__len__") and not isinstance(value, str) else value
    )


def own(block):
    """Return what the add-on keeps on a data-block."""
    defined = {p.identifier for p in block.bl_rna.properties if p.identifier.startswith("eigenrig")}
    stored = {name for name in block.keys() if name.startswith("eigenrig")} - defined  # noqa: SIM118
    return {name: plain(getattr(block, name)) for name in defined} | {
        name: plain(block[name]) for name in stored
    }


def state():
    data, scene = bpy.data, bpy.context.scene
    kinds = ("scenes", "objects", "meshes", "armatures", "materials", "actions", "movieclips", "masks")
    tracks = [t for clip in data.movieclips for owner in clip.tracking.objects for t in owner.tracks]
    bags = [bag for a in data.actions for layer in a.layers for bag in layer.strips[0].channelbags]
    pencils = [each.data for each in data.objects if each.type == "GREASEPENCIL"]
    return {
        "blocks": {(kind, b.name): own(b) for kind in kinds for b in getattr(data, kind) if b.users},
        "pictures": [image.name for image in data.images if image.users and image.type == "IMAGE"],
        "markers": [
            (t.name, t.select, [(m.frame, m.co[:], m.mute, m.is_keyed) for m in t.markers]) for t in tracks
        ],
        "curves": [
            (c.data_path, c.mute, [key.co[:] for key in c.keyframe_points])
            for bag in bags
            for c in bag.fcurves
        ],
        "shape keys": [keys.key_blocks.keys() for keys in data.shape_keys],
        "drawings": [[f.frame_number for f in layer.frames] for pencil in pencils for layer in pencil.layers],
        "strips": scene.sequence_editor.strips.keys() if scene.sequence_editor else [],
        "scene": [
            plain(each) for each in (scene.camera, scene.active_clip, scene.frame_end, scene.frame_current)
        ],
    }


def pose_twice():
    bpy.ops.mesh.primitive_cube_add()
    rig = bpy.context.scene.eigenrig_drive.rig = bpy.context.object
    keys = [rig.shape_key_add(name=name) for name in ("Basis", "Open")]
    for frame, value in ((1, 0), (3, 1)):
        bpy.context.scene.frame_set(frame)
        keys[1].value = value
        bpy.ops.eigenrig.add_pose()
    bpy.context.scene.frame_set(5)


def draw_twice():
    bpy.ops.object.grease_pencil_add(type="STROKE")
    layer = bpy.context.object.data.layers.active
    layer.frames.copy(layer.frames[0].frame_number, 9).drawing.strokes[0].points[0].position.x += 0.1


def select_a_track():
    bpy.context.scene.frame_set(2)
    for index, track in enumerate(bpy.data.movieclips["take.mp4"].tracking.tracks):
        track.select = index == 0


def doubt_a_frame():
    for track in bpy.data.movieclips["take.mp4"].tracking.tracks:
        marker = track.markers.find_frame(5)
        marker.mute, marker.is_keyed = True, False


def leave_the_first_frame():
    bpy.context.scene.frame_set(8)


def choose_a_target():
    select_a_track()
    bpy.context.scene.eigenrig_morph.target = bpy.data.movieclips["other.mp4"]


OTHER = {"clip": "other.mp4"}
CASES = {
    "add_demo_character": (None, {}),
    "add_pose": (pose_twice, {}),
    "build_model": (None, {"resolution": 32}),
    "drive_rig": (pose_twice, {"use_picture": False}),
    "fit": (None, OTHER),
    "import_placer": (None, {"filepath": "//placer.npz"}),
    "import_points": (None, OTHER | {"filepath": "//take.csv"}),
    "inbetween": (None, {"step": 7}),
    "inbetween_strokes": (draw_twice, {}),
    "key_from_frame": (None, {}),
    "learn_points": (None, {"method": "approximate"}),
    "load_demo": (None, {}),
    "make_bones": (None, {}),
    "mark_here": (select_a_track, {}),
    "mark_hidden": (select_a_track, {}),
    "morph": (choose_a_target, {"count": 2, "motion": "HOLD", "warp": "TRIANGLES"}),
    "morph_add_clip": (None, {}),
    "morph_add_region": (select_a_track, {}),
    "morph_open": (None, {"filepath": "//other.mp4"}),
    "morph_remove": (lambda: bpy.ops.eigenrig.morph_add_clip(), {"kind": "chain"}),
    "morph_side_by_side": (choose_a_target, {}),
    "next_doubtful": (doubt_a_frame, {}),
    "open_clip": (None, {"filepath": "//other.mp4"}),
    "place_points": (None, OTHER),
    "play_with": (None, {"player": "HAND"}),
    "refine": (doubt_a_frame, {}),
    "remove_example": (None, {}),
    "remove_placer": (None, {}),
    "remove_pose": (pose_twice, {}),
    "review_examples": (None, {}),
    "show_example": (leave_the_first_frame, {}),
    "show_pose": (pose_twice, {}),
    "suggest_frame": (None, {}),
    "suggest_poses": (pose_twice, {"use_picture": False}),
    "track": (None, OTHER | {"count": 4}),
    "use_clip": (None, OTHER),
}
IN_THE_EDITOR = {"morph_add_region", "morph_side_by_side"}


def test_no_operator_is_left_out(blender):
    assert set(dir(blender.ops.eigenrig)) == CHANGES_NOTHING | set(CASES)
    for name in dir(blender.ops.eigenrig):
        assert ("UNDO" in getattr(blender.ops.eigenrig, name).bl_options) == (name in CASES), name


@pytest.mark.parametrize("name", CASES)
def test_one_undo_takes_it_back_and_a_saved_file_keeps_it(project, name):
    prepare, arguments = CASES[name]
    if prepare:
        prepare()
    editor = {}
    if name in IN_THE_EDITOR:
        window = bpy.context.window_manager.windows[0]
        for area in window.screen.areas[:2]:
            area.type = "CLIP_EDITOR"
            area.spaces.active.clip = bpy.data.movieclips["take.mp4"]
        editor = {"window": window, "area": area}
    before = state()
    bpy.ops.ed.undo_push()
    with bpy.context.temp_override(**editor):
        assert getattr(bpy.ops.eigenrig, name)("EXEC_DEFAULT", True, **arguments) == {"FINISHED"}
    after = state()
    assert after != before
    bpy.ops.ed.undo()
    assert state() == before
    bpy.ops.ed.redo()
    assert state() == after
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    assert state() == after
