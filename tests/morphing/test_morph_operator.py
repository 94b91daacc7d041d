import json

import cv2
import numpy as np
import pytest

from eigenrig.core.footage import open_footage
from eigenrig.core.footage.colour import to_light
from eigenrig.core.footage.writing import write_frames
from eigenrig.core.points import Tracks


@pytest.fixture
def stills(blender, save, texture, bent):
    a = texture(0)
    pictures = {"a.png": a, "b.png": bent(a, (8, -5))[..., ::-1] // 2 + 30}
    return [blender.data.movieclips.load(str(save(name, pixels))) for name, pixels in pictures.items()]


def mark(clip, places, keyed=True):
    from eigenrig.addon import markers

    tracks = Tracks.from_keys(list(places), [1], [list(places.values())])
    tracks.keyed[:] = keyed
    markers.write_tracks(clip, clip.tracking.objects.active, tracks)


def render(bpy, folder, frame):
    scene = bpy.context.scene
    scene.render.engine, scene.render.dither_intensity, scene.render.use_sequencer = "CYCLES", 0, False
    scene.cycles.samples, scene.cycles.filter_width, scene.cycles.use_denoising = 1, 0.01, False
    scene.render.filepath = str(folder / "render.png")
    scene.frame_set(frame)
    bpy.ops.render.render(write_still=True)
    return open_footage(folder / "render.png").frame().native()


def assert_live_matches_baked(bpy, folder, frames, **options):
    """Bake, then render a saved copy without the add-on."""
    import eigenrig.addon

    bpy.ops.eigenrig.morph(result="STRIP", filepath=str(folder / "out" / "##.png"), **options)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "morph.blend"))
    eigenrig.addon.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(folder / "morph.blend"), use_scripts=False)
        for frame, number in frames.items():
            baked = open_footage(folder / "out" / f"{number:02d}.png").frame().rgb()
            error = cv2.absdiff(render(bpy, folder, frame)[..., :3].copy(), baked)
            assert error.mean() < 0.7 and np.percentile(error, 99) <= 4, (frame, error.mean())
    finally:
        eigenrig.addon.register()


def test_the_live_morph_renders_as_baked_with_separate_curves_and_a_region(blender, stills, tmp_path):
    mark(stills[0], {"p": (50, 40), "q": (80, 50)})
    mark(stills[1], {"p": (43, 44), "q": (73, 55)})
    region = blender.context.scene.eigenrig_morph.regions.add()
    region.name, region.tracks, region.feather = "Eyes", json.dumps(["p", "q"]), 0.2
    assert blender.ops.eigenrig.morph(clip="a.png", count=9, ease=True) == {"FINISHED"}
    morph = blender.data.objects["a to b"]
    assert [key.name for key in morph.data.shape_keys.key_blocks] == ["Basis", "Morph", "Eyes Shape"]
    morph["Separate Dissolve"] = True
    for slider, value in {"Dissolve": 0.8, "Eyes Shape": 0.9, "Eyes Dissolve": 0.1}.items():
        morph[slider] = value
        morph.keyframe_insert(f'["{slider}"]', frame=4)
    assert_live_matches_baked(blender, tmp_path, {1: 1, 4: 4, 9: 9}, clip="a.png")


def test_a_chain_of_moving_clips_of_other_sizes_renders_as_baked(blender, texture, bent, save, tmp_path):
    a = texture(1)
    write_frames(tmp_path / "a.mov", (bent(a, (i, 0)) for i in range(7)))
    for i in range(7):
        save(f"b_{1001 + i}.png", cv2.resize(bent(a, (0, -i)) // 2, (160, 96)))
    for name in ("a.mov", "b_1001.png", save("c.png", a[..., ::-1]).name):
        blender.data.movieclips.load(str(tmp_path / name)).frame_start = 11
    options = {"clip": "a.mov", "target": "b_1001.png", "chain": [{"name": "c.png"}], "motion": "PLAY"}
    blender.ops.eigenrig.morph(count=7, **options)
    assert (blender.context.scene.frame_start, blender.context.scene.frame_end) == (11, 17)
    assert_live_matches_baked(blender, tmp_path, {13: 3, 15: 5}, **options)


def test_alpha_renders_as_baked(blender, texture, save, tmp_path):
    for name, radius in (("a.png", 25), ("b.png", 32)):
        alpha = cv2.blur(cv2.circle(np.zeros((96, 128), np.uint8), (64, 48), radius, 255, -1), (5, 5))
        blender.data.movieclips.load(str(save(name, np.dstack([texture(radius), alpha]))))
    blender.ops.eigenrig.morph(clip="a.png", count=3, warp="TRIANGLES")
    blender.ops.eigenrig.morph(
        clip="a.png", warp="TRIANGLES", result="STRIP", filepath=str(tmp_path / "#.png")
    )
    live, baked = render(blender, tmp_path, 2), open_footage(tmp_path / "2.png").frame().native()
    assert baked[0, 0, 3] == 0 and baked[48, 64, 3] == 255
    assert np.abs(to_light(live) - to_light(baked)).mean() < 0.003


def test_renewing_keeps_the_keys_and_leaves_no_data_behind(blender, stills):
    def counts():
        return [len(getattr(blender.data, kind)) for kind in ("objects", "meshes", "materials", "images")]

    blender.ops.eigenrig.morph(clip="a.png", refine=False)
    morph, before = blender.data.objects["a to b"], counts()
    morph["Morph"] = 0.9
    morph.keyframe_insert('["Morph"]', frame=5)
    mark(stills[0], {"p": (50, 40)})
    mark(stills[1], {"p": (60, 40)})
    blender.ops.eigenrig.morph(clip="a.png", refine=False)
    blender.context.scene.frame_set(5)
    basis, key = morph.data.shape_keys.key_blocks
    assert counts() == before
    assert key.value == pytest.approx(0.9)
    assert max(p.co.x - q.co.x for p, q in zip(key.data, basis.data)) == pytest.approx(10 / 64, rel=0.2)


def test_baking_again_replaces_the_strip(blender, stills, tmp_path):
    for count in (3, 5):
        blender.ops.eigenrig.morph(
            clip="a.png",
            result="STRIP",
            count=count,
            frame_start=7,
            refine=False,
            filepath=str(tmp_path / "m.mp4"),
        )
    (strip,) = blender.context.scene.sequence_editor.strips
    assert (strip.type, strip.channel) == ("MOVIE", 1)
    assert len(open_footage(strip.filepath).frames) == 5


def test_found_points_are_tracks_that_leave_hand_placed_ones_alone(blender, stills, bulge):
    from eigenrig.addon import markers

    for clip, place in zip(stills, (bulge(np.array([30.0, 30.0]), (8, -5)), (30, 30))):
        mark(clip, {"mine": place})
    blender.ops.eigenrig.morph(clip="a.png", result="POINTS")
    a, b = (markers.read_tracks(clip, clip.tracking.tracks) for clip in stills)
    assert a.names == b.names and len(a.names) > 20
    assert a.keyed[0].tolist() == [True] + [False] * (len(a.names) - 1)
    assert np.median(np.linalg.norm(bulge(b.xy[0], (8, -5)) - a.xy[0], axis=1)) < 1


def test_the_demo_is_a_live_morph_with_tracks_on_both_clips(blender):
    from demo_scenes.morph_demo import build_demo

    morph = build_demo(frames=3)
    a, b = ([track.name for track in clip.tracking.tracks] for clip in blender.data.movieclips)
    assert a == b and len(a) > 15
    assert morph["Morph"] == pytest.approx(0.5) and blender.context.scene.camera.parent == morph


def test_the_average_is_a_packed_image(blender, stills):
    blender.ops.eigenrig.morph(clip="a.png", result="AVERAGE", refine=False)
    image = blender.data.images["Average"]
    assert image.packed_file and tuple(image.size) == (128, 96)


@pytest.mark.filterwarnings("ignore:'Scene.compositing_node_group':DeprecationWarning")  # from Blender 5.3
def test_st_maps_make_the_same_warp_in_the_map_uv_node(blender, stills, tmp_path):
    output = tmp_path / "out"
    blender.ops.eigenrig.morph(
        clip="a.png", result="STRIP", count=2, warp_only=True, st_maps=True, filepath=str(output / "#.png")
    )
    scene = blender.context.scene
    if blender.app.version < (5, 0):
        scene.use_nodes = True
        tree = scene.node_tree
        tree.nodes.clear()
        end = tree.nodes.new("CompositorNodeComposite")
    else:
        tree = scene.compositing_node_group = blender.data.node_groups.new("Warp", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        end = tree.nodes.new("NodeGroupOutput")
    warp = tree.nodes.new("CompositorNodeMapUV")
    for socket, path in zip(warp.inputs, (tmp_path / "a.png", output / "st_maps" / "a_0002.exr")):
        node = tree.nodes.new("CompositorNodeImage")
        node.image = blender.data.images.load(str(path))
        tree.links.new(node.outputs[0], socket)
    tree.links.new(warp.outputs[0], end.inputs[0])
    scene.render.resolution_x, scene.render.resolution_y = 128, 96
    scene.view_settings.view_transform = "Standard"
    scene.camera = blender.data.objects.new("Camera", blender.data.cameras.new("Camera"))
    error = cv2.absdiff(
        render(blender, tmp_path, 1)[..., :3].copy(), open_footage(output / "2.png").frame().rgb()
    )
    # Blender 4.5 filters more softly than the morph does; half a pixel's shift would give 4.
    assert error[3:-3, 3:-3].mean() < 2


@pytest.mark.parametrize(
    ("options", "message"),
    [({"use_placer": True}, "no placer"), ({"target": "c.png"}, "no movie clip"), ({"count": 1}, "frames")],
)
def test_a_failure_changes_nothing(blender, stills, options, message):
    with pytest.raises(RuntimeError, match=message):
        blender.ops.eigenrig.morph(clip="a.png", **options)
    assert not blender.data.objects
