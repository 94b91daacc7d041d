"""Eigen-points beside dlib and Blender: `python -m benchmarks.eigenpoints_speed [stills] [clips]`."""

import sys
import tempfile
from pathlib import Path

import bpy
import cv2
import numpy as np

import eigenrig.addon
from eigenrig.addon import markers
from eigenrig.core.eigenpoints import examples_from, learn, place, save_placer
from eigenrig.core.footage import open_footage
from eigenrig.core.footage.writing import write_frames
from eigenrig.core.points import Tracks

from .common import DATA, EIGENRIG, Spent, print_header, print_row, timed, timed_process
from .eigenpoints_data import (
    PROTOCOLS,
    face_clips,
    learn_from,
    place_on,
    spread_rows,
)

FRAMES = 300


def shown(spent: Spent) -> str:
    return f"{spent.clock:.2f} s ({spent.processor:.2f})"


def command(*arguments: object) -> str:
    """Run `eigenrig`, and return its time and peak memory."""
    spent = timed_process(EIGENRIG, *arguments)
    return f"{shown(spent)}, {spent.megabytes:.0f} MB"


def stills(folder: Path) -> None:
    from .eigenpoints_dlib import SETTINGS, train_dlib

    train, test = PROTOCOLS["Same people"]()[0]
    placer, files = learn_from(train), sorted((DATA / "imm-frontal").glob("*.jpg"))
    (folder / "many").mkdir()
    for number in range(500):
        for suffix in (".jpg", ".asf"):
            (folder / "many" / f"{number}{suffix}").symlink_to(
                files[number % len(files)].with_suffix(suffix).resolve()
            )
    print_header("Task", "Time (CPU time), peak memory")
    print_row("Learn from 35 pictures, Python", shown(timed(learn_from, train)))
    print_row("The same, dlib with its defaults", shown(timed(train_dlib, train, SETTINGS[0])))
    print_row("The same, command", command("learn", *files[::2], "-o", folder / "35.npz"))
    print_row("Learn from 3 pictures, command", command("learn", *files[:3], "-o", folder / "3.npz"))
    print_row("Learn from 500 pictures, command", command("learn", folder / "many", "-o", folder / "500.npz"))
    print_row("Review 35 examples, command", command("review", folder / "35.npz"))
    print_row("Place on an 800x600 still, Python", shown(timed(place_on, placer, test[0].grey)))
    print_row("The same, command", command("place", folder / "35.npz", files[1], "-o", folder / "still.csv"))
    large = cv2.resize(test[0].grey, (4000, 3000))
    print_row("Place on a 4000x3000 still, Python", shown(timed(place_on, placer, large)))


def full_hd(name: str, path: Path) -> Tracks:
    """Write a real clip enlarged into a 1080p frame, and return its reference points there."""
    footage, reference = next((footage, points) for clip, footage, points in face_clips() if clip == name)
    reference, zoom = reference.take(slice(FRAMES)), 1080 / footage.size[1]
    matrix = np.array([[zoom, 0, (1920 - zoom * footage.size[0]) / 2], [0, zoom, 0]])
    frames = footage.read(reference.frames)
    write_frames(
        path, (cv2.warpAffine(f.rgb(), matrix, (1920, 1080), borderMode=cv2.BORDER_REPLICATE) for f in frames)
    )
    return Tracks.from_keys(reference.names, reference.frames, reference.xy * zoom + matrix[:, 2])


def blender_seconds(path: Path, reference: Tracks) -> Spent:
    """Time Blender's tracker, as it comes, on the same points."""
    clip, context = bpy.data.movieclips.load(str(path)), bpy.context
    context.scene.frame_end = len(reference.frames)
    tracks = markers.write_tracks(clip, clip.tracking.objects.active, reference.take(slice(1)))
    for track in tracks:
        track.select = True
        track.markers.delete_frame(2)
    window = context.window_manager.windows[0]
    area = window.screen.areas[0]
    area.type = "CLIP_EDITOR"
    area.spaces.active.clip, area.spaces.active.clip_user.frame_current = clip, 1
    with context.temp_override(window=window, area=area, region=area.regions[-1]):
        spent = timed(bpy.ops.clip.track_markers, sequence=True)
    reached = max(marker.frame for track in tracks for marker in track.markers if not marker.mute)
    whole = len(reference.frames) / reached
    return Spent(whole * spent.clock, whole * spent.processor)


def clips(folder: Path) -> None:
    print_header("1080p, 26 points", "Blender's tracker", "Python", "Operator", "Command")
    for name in ("franck", "demo-sbr", "carphone_pristine"):
        bpy.ops.wm.read_homefile(use_empty=True)
        path, saved = folder / f"{name}.mp4", folder / "placer.npz"
        reference, footage = full_hd(name, path), open_footage(path)
        placer = learn(examples_from(footage, reference.take(spread_rows(reference, 5))))
        save_placer(saved, placer)
        peer, count = blender_seconds(path, reference), len(reference.frames)
        python = timed(place, placer, footage)
        bpy.ops.eigenrig.import_placer(filepath=str(saved))
        operator = timed(bpy.ops.eigenrig.place_points)
        cells = [
            f"{shown(spent)}, {peer.clock / spent.clock:.1f}x ({peer.processor / spent.processor:.1f}x)"
            for spent in (python, operator)
        ]
        whole = command("place", saved, path, "-o", folder / "clip.csv")
        print_row(f"{name}, {count} frames", shown(peer), *cells, whole)


if __name__ == "__main__":
    eigenrig.addon.register()
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ("stills", "clips"):
            {"stills": stills, "clips": clips}[part](Path(scratch))
    eigenrig.addon.unregister()
