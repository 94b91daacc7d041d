from dataclasses import replace

import cv2
import numpy as np
import pytest

from eigenrig.core.eigenpoints import examples_from, learn, place, review, suggest_frames
from eigenrig.core.eigenpoints.clutter import clutter
from eigenrig.core.errors import InputError
from eigenrig.core.files.point_files import read_points
from eigenrig.core.footage import Pictures, open_footage
from eigenrig.core.geometry.procrustes import transform
from eigenrig.core.points import Tracks


def errors(placed, xy):
    return np.linalg.norm(placed.xy - xy, axis=-1)


def nothing(shape):
    return cv2.resize(clutter(320, np.random.default_rng(9)), shape[::-1])


def test_a_placed_point_never_passes_for_an_exact_one(placer):
    assert 0.99 < place(placer, Pictures([placer.examples[0].grey])).confidence.max() < 1


@pytest.mark.parametrize(("zoom", "roll", "gain"), [(0.5, 30, 1.0), (2.0, -30, 0.4)])
def test_the_subject_is_found_at_another_size_roll_and_light(placer, head, greys, zoom, roll, gain):
    matrix = cv2.getRotationMatrix2D((320, 240), roll, zoom) + np.array([[0, 0, 230], [0, 0, 100]])
    picture = (cv2.warpAffine(greys[16], matrix, (960, 720)) * gain).astype(np.uint8)
    placed = place(placer, Pictures([picture]))
    assert errors(placed, transform(matrix, head[1].xy[16])).mean() < 1.5 * zoom
    assert placed.confidence.mean() > 0.6


@pytest.mark.parametrize(
    "picture", [nothing((480, 640)), np.zeros((480, 640), np.uint8), np.eye(2, dtype="B")]
)
def test_an_absent_subject_gets_hidden_points(placer, picture):
    placed = place(placer, Pictures([picture]))
    assert not placed.visible.any()
    assert not placed.confidence.any()
    assert placed.present.all()


def test_an_outline_chooses_the_subject_on_its_own_frame(placer, head, greys):
    pictures = [np.roll(np.hstack([greys[0][:, 120:520], greys[i][:, 120:520]]), 4 * i, 1) for i in range(6)]
    wanted = head[1].xy[:6] + [[(280 + 4 * i, 0)] for i in range(6)]
    outline = cv2.circle(
        np.zeros((480, 800), np.uint8), wanted[4].mean(axis=0).astype(int).tolist(), 12, 1, -1
    )
    assert errors(place(placer, Pictures(pictures), outline=outline > 0, start=5), wanted).mean() < 1.5


def test_points_come_back_after_a_cut(placer, head, greys):
    later = [np.roll(grey, 150, axis=1) for grey in greys[40:46]]
    placed = place(placer, Pictures(greys[:6] + [nothing(greys[0].shape)] * 11 + later))
    assert placed.visible.any(axis=1).tolist() == [True] * 6 + [False] * 11 + [True] * 6
    assert errors(placed.take(slice(17, None)), head[1].xy[40:46] + np.array([150, 0])).mean() < 1.5


def test_jerky_animation_is_placed_as_well_as_stills_are(placer, head, greys):
    rows = [0, 28, 14, 57, 28, 43]
    placed = place(placer, Pictures([greys[row] for row in rows]))
    assert errors(placed, head[1].xy[rows]).mean(axis=1, where=head[1].visible[rows]).max() < 0.6


def test_covered_points_lose_their_confidence_and_the_rest_hold(placer, head, greys):
    truth, picture = head[1].xy[14], greys[14].copy()
    x, y = mouth = head[1].named(["lip_lower"]).xy[14, 0].astype(int)
    picture[y - 30 : y + 45, x - 50 : x + 50] = nothing(picture.shape)[:75, :100]
    placed, distance = place(placer, Pictures([picture])), np.linalg.norm(truth - mouth, axis=1)
    assert placed.confidence[0, distance < 20].max() < 0.4
    assert placed.confidence[0, distance > 90].min() > 0.7
    assert errors(placed, truth)[0, distance > 90].mean() < 1


def test_a_noisy_subject_that_stands_still_gets_steady_points(placer, greys):
    noise = np.random.default_rng(0).normal(0, 4, (20, *greys[0].shape))
    placed = place(placer, Pictures(list((greys[0] + noise).clip(0, 255).astype(np.uint8))))
    assert np.linalg.norm(np.diff(placed.xy, axis=0), axis=2).mean() < 0.05


def test_lips_are_followed_without_lag(placer, head, greys):
    def opening(tracks):
        return np.diff(tracks.named(["lip_upper", "lip_lower"]).xy[..., 1]).ravel()

    found, true = opening(place(placer, Pictures(greys))), opening(head[1])
    agreement = [np.corrcoef(np.roll(true, lag), found)[0, 1] for lag in (-1, 0, 1)]
    assert np.argmax(agreement) == 1
    assert agreement[1] > 0.9


def test_a_few_points_are_learned_from_examples_that_each_lack_one(head, greys):
    names = ["eye_outer_l", "eye_outer_r", "nose_base", "mouth_corner_l", "mouth_corner_r"]
    truth = head[1].named(names)
    sets = (truth.named(names[:4]).take(slice(1)), truth.named(names[1:]).take(slice(14, 15)))
    placer = learn([example for marks in sets for example in examples_from(head[0], marks)])
    assert list(placer.names) == names
    assert errors(place(placer, Pictures([greys[7]])), truth.xy[7]).mean() < 2.5


def test_lids_that_shut_in_two_frames_are_followed(placer, takes):
    lids = place(placer, open_footage(takes / "a2.mp4"), frames=range(24, 33)).named(
        ["lid_upper_l", "lid_upper_r"]
    )
    assert (
        errors(lids, read_points(takes / "a2.points.csv").on_frames(lids.frames).named(lids.names).xy).max()
        < 3
    )


def test_an_unsure_lid_is_learnt_from_on_a_trusted_frame(head):
    footage, truth = head
    confidence = np.where(np.char.startswith(truth.names, "lid"), 0.4, 0.9) * truth.visible
    tracked = replace(truth, keyed=np.zeros_like(truth.keyed), confidence=confidence)
    assert all(e.marked[truth.names.index("lid_upper_l")] for e in examples_from(footage, tracked, tracked=3))


def test_only_trusted_tracked_frames_become_examples(head):
    footage, truth = head
    keyed, confidence = np.zeros_like(truth.keyed), np.full(truth.keyed.shape, 0.9)
    keyed[3], confidence[30:] = True, 0.3
    chosen = examples_from(footage, replace(truth, keyed=keyed, confidence=confidence), tracked=4)
    frames = [example.frame for example in chosen]
    assert len(frames) == 5
    assert 4 in frames
    assert max(frames) <= 30
    assert np.diff(frames).min() > 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda xy: xy * np.nan, "no frame has 3 points"),
        (lambda xy: xy + 5000, "outside the 640x480 picture"),
        (lambda xy: xy * (1, 0) + (0, 99), "in a line"),
        (lambda xy: np.where(np.arange(45)[:, None] < 2, xy, np.nan), "no frame has 3 points"),
    ],
)
def test_useless_marks_are_refused(head, change, message):
    footage, truth = head
    with pytest.raises(InputError, match=message):
        examples_from(footage, Tracks.from_keys(truth.names, [1], change(truth.xy[:1])))


def test_shuffled_points_are_refused(examples):
    shuffled = replace(examples[1], xy=np.random.default_rng(0).permutation(examples[1].xy))
    with pytest.raises(InputError, match="frame 15: its points are arranged unlike"):
        learn([examples[0], shuffled, examples[2]])


def test_review_names_the_wrong_mark(placer):
    examples, point = list(placer.examples), placer.names.index("eye_outer_l")
    examples[1] = replace(examples[1], xy=examples[1].xy + 25 * np.eye(45)[point, :, None])
    worst = review(replace(placer, examples=tuple(examples)))[0]
    assert (worst.example.frame, worst.worst_point, worst.suspect) == (15, "eye_outer_l", True)


def test_a_long_doubtful_stretch_is_suggested_before_a_lone_frame(head):
    xy, confidence = np.repeat(head[1].xy[:1], 72, axis=0), np.full((72, 45), 0.95)
    confidence[5], confidence[40:60], xy[40:60, :9] = 0.4, 0.5, xy[40:60, :9] + 20
    tracks = replace(head[1], xy=xy, confidence=confidence, keyed=np.zeros((72, 45), bool))
    first, second = suggest_frames(tracks, 2)
    assert 41 <= first <= 60
    assert second == 6
    assert suggest_frames(replace(tracks, keyed=~tracks.keyed)) == []


def test_suggested_frames_are_not_neighbours_while_others_are_left(head):
    xy, confidence = head[1].xy.copy(), np.full((72, 45), 0.9)
    confidence[30:34] = 0.2
    xy[30:34] += np.random.default_rng(0).normal(0, 15, (4, 45, 2))
    tracks = replace(head[1], xy=xy, confidence=confidence, keyed=np.zeros((72, 45), bool))
    frames = suggest_frames(tracks, 4)
    assert 31 <= frames[0] <= 34
    assert np.diff(sorted(frames)).min() >= 5
    assert sorted(suggest_frames(tracks.take(slice(30, 34)), 9)) == [31, 32, 33, 34]


def test_a_cat_is_learned_from_one_frame(data, takes):
    footage = open_footage(data / "other" / "cat.mp4")
    marks = read_points(takes.parents[1] / "benchmarks" / "eigenpoints_marks" / "cat.csv")
    placer = learn(examples_from(footage, marks.take(slice(1, 2))))
    for row in (0, 3, 5):
        placed = place(placer, footage, frames=[marks.frames[row]])
        assert placed.visible.any()
        assert errors(placed, marks.xy[row]).mean() < 4


def test_a_quick_pan_is_not_taken_for_a_cut(data, takes):
    footage = open_footage(data / "other" / "teddy.mp4")
    marks = read_points(takes.parents[1] / "benchmarks" / "eigenpoints_marks" / "teddy.csv")
    placer = learn(examples_from(footage, marks.take(np.array([0, 2, 4]))))
    placed = place(placer, footage, frames=range(56, 113))
    assert placed.visible.any(axis=1).all()
    assert np.nanmedian(errors(placed.on_frames([84]), marks.on_frames([84]).xy)) < 8
