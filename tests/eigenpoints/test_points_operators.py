import cv2
import numpy as np
import pytest

from eigenrig.addon import markers, placers
from eigenrig.core.eigenpoints import load_placer, save_placer
from eigenrig.core.files.point_files import read_points

KEY_ROWS = np.array([0, 20, 45])


def marked_clip(bpy, takes, name, rows=KEY_ROWS):
    clip = bpy.data.movieclips.load(str(takes / f"{name}.mp4"))
    truth = read_points(takes / f"{name}.points.csv")
    markers.write_tracks(clip, clip.tracking.objects.active, truth.take(rows))
    return clip, truth


def test_learn_place_and_suggest(blender, takes, tmp_path):
    operators = blender.ops.eigenrig
    marked_clip(blender, takes, "a1")
    assert operators.learn_points(clip="a1.mp4") == {"FINISHED"}
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    placer = placers.active_placer(blender.context.scene)
    assert [example.frame for example in placer.examples] == [1, 21, 46]

    clip, truth = marked_clip(blender, takes, "a2", rows=np.array([4]))
    clip.frame_start = 1001
    clip.tracking.tracks[0].markers.find_frame(5).co = (0.25, 0.25)
    assert operators.place_points(clip="a2.mp4") == {"FINISHED"}
    placed = markers.read_tracks(clip, list(clip.tracking.tracks))
    assert placed.names == truth.names
    assert placed.frames[placed.keyed.any(axis=1)].tolist() == [5]
    assert tuple(clip.tracking.tracks[0].markers.find_frame(5).co) == (0.25, 0.25)
    assert np.linalg.norm(placed.xy - truth.xy, axis=2).mean() < 2.5

    operators.suggest_frame(clip="a2.mp4")
    row = blender.context.scene.frame_current - 1001
    assert placed.confidence[row].mean() < np.median(placed.confidence.mean(axis=1))


def test_placers_and_their_examples_are_managed(blender, takes, tmp_path):
    operators, scene = blender.ops.eigenrig, blender.context.scene
    marked_clip(blender, takes, "a1")
    operators.learn_points(clip="a1.mp4")
    clip, _ = marked_clip(blender, takes, "a2", rows=np.array([30]))
    clip.tracking.tracks["nose_bridge"].markers.find_frame(31).co.x += 0.05
    operators.learn_points(clip="a2.mp4", extend=True)
    operators.review_examples()
    worst = placers.active_placer(scene).examples[0]
    assert (worst.name, worst.worst_point, worst.suspect) == ("a2.mp4, frame 31", "nose_bridge", True)
    operators.show_example()
    assert scene.frame_current == 31

    operators.remove_example()
    operators.export_placer(filepath=str(tmp_path / "head.npz"))
    assert {example.source for example in load_placer(tmp_path / "head.npz").examples} == {"a1.mp4"}
    operators.import_placer(filepath=str(tmp_path / "head.npz"))
    assert [placer.name for placer in scene.eigenrig_placers] == ["a1.mp4", "head"]
    operators.remove_placer()
    assert placers.active_placer(scene).name == "a1.mp4"


def test_failures_leave_the_scene_alone(blender, takes, tmp_path):
    blender.data.movieclips.load(str(takes / "a1.mp4"))
    (tmp_path / "junk.npz").write_text("junk")
    with pytest.raises(RuntimeError, match="3 or more tracks"):
        blender.ops.eigenrig.learn_points(clip="a1.mp4")
    with pytest.raises(RuntimeError, match=r"junk\.npz: not an Eigenrig placer"):
        blender.ops.eigenrig.import_placer(filepath=str(tmp_path / "junk.npz"))
    with pytest.raises(RuntimeError, match="Learn the points first"):
        blender.ops.eigenrig.place_points(clip="a1.mp4")
    assert placers.active_placer(blender.context.scene) is None


def test_a_mask_chooses_the_subject_and_a_stray_one_is_ignored(blender, placer, head, greys, tmp_path):
    save_placer(tmp_path / "head.npz", placer)
    cv2.imwrite(str(tmp_path / "two.png"), np.hstack([greys[0], greys[7], greys[0] * 0]))
    blender.ops.eigenrig.import_placer(filepath=str(tmp_path / "head.npz"))
    clip = blender.data.movieclips.load(str(tmp_path / "two.png"))
    spline = blender.data.masks.new("round").layers.new().splines.new()
    spline.points.add(3)

    def error(middle, wanted):
        for point, offset in zip(spline.points, [(-1, -1), (1, -1), (1, 1), (-1, 1)]):
            point.co = point.handle_left = point.handle_right = (middle, 0.5) + 0.05 * np.array(offset)
        blender.ops.eigenrig.place_points(clip="two.png")
        return np.abs(markers.read_tracks(clip, list(clip.tracking.tracks)).xy - wanted).mean()

    assert error(0.5, head[1].xy[7] + (640, 0)) < 1.5
    assert error(0.9, head[1].xy[0]) < 1.5
