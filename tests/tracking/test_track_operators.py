"""Tracking and correcting in a real Blender."""

import cv2
import numpy as np
import pytest

from eigenrig.addon import markers

SIZE = (320, 240)


@pytest.fixture
def shot(blender, stage, tmp_path):
    """A clip that starts on scene frame 101, and its exact points."""
    pictures, xy = stage.sway(24)
    for number, picture in enumerate(pictures, 1):
        cv2.imwrite(str(tmp_path / f"{number:03d}.png"), picture)
    clip = blender.data.movieclips.load(str(tmp_path / "001.png"))
    clip.frame_start = 101
    blender.context.scene.frame_set(101)
    return clip, xy[:, ::3]


def add_tracks(clip, xy, frame=1):
    for i, place in enumerate(xy[frame - 1]):
        track = clip.tracking.tracks.new(name=f"t{i}", frame=frame)
        track.markers[0].co, track.select = markers.to_co(place, SIZE), True


def read(clip):
    return markers.read_tracks(clip, list(clip.tracking.objects.active.tracks))


def test_selected_tracks_are_followed_both_ways_and_only_the_users_markers_are_keyed(blender, shot):
    clip, xy = shot
    add_tracks(clip, xy, frame=9)
    clip.tracking.tracks[0].select = False
    placed = tuple(clip.tracking.tracks[1].markers[0].co)
    assert blender.ops.eigenrig.track(clip=clip.name) == {"FINISHED"}
    assert len(clip.tracking.tracks[0].markers) == 1
    tracks = read(clip)
    assert np.linalg.norm(tracks.xy - xy, axis=2)[:, 1:].max() < 0.3
    assert tracks.frames[tracks.keyed.any(axis=1)].tolist() == [9]
    assert tuple(clip.tracking.tracks[1].markers.find_frame(9).co) == placed


@pytest.mark.parametrize(
    ("frames", "span"), [("FORWARDS", (9, 24)), ("BACKWARDS", (1, 9)), ("SCENE", (5, 12))]
)
def test_only_the_chosen_frames_get_markers(blender, shot, frames, span):
    clip, xy = shot
    add_tracks(clip, xy, frame=9)
    scene = blender.context.scene
    scene.frame_start, scene.frame_end, scene.frame_current = 105, 112, 109
    blender.ops.eigenrig.track(clip=clip.name, frames=frames)
    assert tuple(read(clip).frames[[0, -1]]) == span


@pytest.mark.parametrize("outline", ["mask", "annotation"])
def test_found_features_lie_in_the_outline_and_in_an_object_of_their_own(blender, shot, outline):
    clip, _ = shot
    corners = np.array([(115, 80), (205, 80), (205, 160), (115, 160)])
    if outline == "mask":
        spline = blender.data.masks.new("subject").layers.new().splines.new()
        spline.points.add(3)
        spline.use_cyclic = True
        for point, (x, y) in zip(spline.points, corners):
            point.co = point.handle_left = point.handle_right = (x / 320, 0.5 + (120 - y) / 320)
            point.handle_type = "VECTOR"
    else:
        newer = hasattr(clip, "annotation")
        drawing = (blender.data.annotations if newer else blender.data.grease_pencils).new("subject")
        setattr(clip, "annotation" if newer else "grease_pencil", drawing)
        frame = drawing.layers.new("outline").frames.new(101)
        if not hasattr(frame.strokes, "new"):
            pytest.skip("this Blender cannot draw an annotation from a script")
        points = frame.strokes.new().points
        points.add(4)
        for point, co in zip(points, markers.to_co(corners, SIZE)):
            point.co = (*co, 0)
    blender.ops.eigenrig.track(clip=clip.name, count=15)
    assert not clip.tracking.objects[0].tracks and not clip.tracking.objects.active.is_camera
    tracks = read(clip)
    assert len(tracks.names) == 15 and tracks.visible.all()
    assert (tracks.xy[0] > (112, 77)).all() and (tracks.xy[0] < (208, 163)).all()


def test_features_are_found_on_the_current_frame_beyond_a_gap(blender, shot, tmp_path):
    (tmp_path / "006.png").unlink()
    clip = blender.data.movieclips.load(str(tmp_path / "001.png"))
    blender.context.scene.frame_set(20)
    blender.ops.eigenrig.track(clip=clip.name, count=15)
    tracks = read(clip)
    assert tracks.frames[(tracks.confidence == 1).all(axis=1)].tolist() == [20]


def test_refine_redoes_only_the_span_round_a_correction(blender, shot):
    clip, xy = shot
    add_tracks(clip, xy)
    blender.ops.eigenrig.track(clip=clip.name)
    for frame in (106, 119, 112):
        blender.context.scene.frame_set(frame)
        blender.ops.eigenrig.mark_here(clip=clip.name)
    clip.tracking.tracks[4].markers.find_frame(12).co.x += 3 / 320
    before = read(clip)
    blender.ops.eigenrig.refine(clip=clip.name)
    moved = np.linalg.norm(read(clip).xy - before.xy, axis=2)
    assert not moved[:6].any() and not moved[18:].any() and not moved[11].any()
    assert moved[[10, 12], 4].min() > 2 and moved[[6, 17], 4].max() < 1


def test_markers_that_a_run_joined_up_with_do_not_become_keys(blender, shot):
    clip, xy = shot
    add_tracks(clip, xy)
    blender.ops.eigenrig.track(clip=clip.name)
    blender.context.scene.frame_set(112)
    blender.ops.eigenrig.track(clip=clip.name, frames="FORWARDS")
    assert (read(clip).confidence[1:] < 1).all()


def test_hidden_and_here_are_kept_through_tracking_and_doubt_is_found(blender, shot, stage, tmp_path):
    clip, xy = shot
    covered = cv2.imread(str(tmp_path / "015.png"), 0)
    covered[:, :160] = stage.texture(3)[:, :160]
    cv2.imwrite(str(tmp_path / "015.png"), covered)
    add_tracks(clip, xy)
    blender.ops.eigenrig.track(clip=clip.name)
    blender.ops.eigenrig.next_doubtful(clip=clip.name)
    assert blender.context.scene.frame_current == 115
    track = clip.tracking.tracks.active
    assert track.markers.find_frame(15).mute
    markers.select_only(clip.tracking.objects.active, [track])
    blender.ops.eigenrig.mark_here(clip=clip.name)
    blender.context.scene.frame_set(105)
    blender.ops.eigenrig.mark_hidden(clip=clip.name)
    blender.ops.eigenrig.track(clip=clip.name)
    assert [marker.frame for marker in track.markers if marker.mute and marker.frame] == [5, 25]


def test_a_failure_leaves_the_clip_as_it_was(blender, shot, tmp_path):
    clip, _ = shot
    cv2.imwrite(str(tmp_path / "020.png"), np.zeros((50, 50), np.uint8))
    with pytest.raises(RuntimeError, match=r"020\.png is 50x50"):
        blender.ops.eigenrig.track(clip=clip.name, count=10)
    assert len(clip.tracking.objects) == 1 and not clip.tracking.tracks
