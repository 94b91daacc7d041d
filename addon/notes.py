"""What Eigenrig knows about a marker that Blender has no field for, stored on the clip.

Tracks take no custom properties, so the clip holds one record array a track, under the track's name.
A record also holds its marker's position, and counts only while the marker is still there: a marker
that another tool has moved has no note, and a renamed track is recognised by its positions.
"""

import hashlib
from collections.abc import Iterator

import numpy as np
from bpy.types import MovieClip, MovieTrackingMarker, MovieTrackingObject, MovieTrackingTrack

from .store import store_bytes

PROPERTY = "eigenrig_notes_v1"
RECORD = np.dtype([("frame", "<i4"), ("co", "<f4", 2), ("confidence", "<f2"), ("hidden", "?")])
UNKNOWN = 0.9
"""The confidence of a marker that some other tool tracked: trusted, but less than a key."""


def read(
    clip: MovieClip, track: MovieTrackingTrack, frames: np.ndarray, co: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the confidence (NaN if unknown) and "hidden by the user" for markers at `frames` and `co`."""
    confidence, hidden = np.full(len(frames), np.nan), np.zeros(len(frames), bool)
    records = _records(clip, track)
    _, rows, found = np.intersect1d(frames, records["frame"], assume_unique=True, return_indices=True)
    same = (records["co"][found] == co[rows]).all(axis=1)
    rows, records = rows[same], records[found[same]]
    confidence[rows], hidden[rows] = records["confidence"], records["hidden"]
    return confidence, hidden


def write(
    clip: MovieClip,
    track: MovieTrackingTrack,
    frames: np.ndarray,
    co: np.ndarray,
    confidence: np.ndarray,
    hidden: np.ndarray,
    *,
    fresh: bool = False,
) -> None:
    """Replace the notes of a track on these frames. A `fresh` track has no others to keep."""
    new = np.zeros(len(frames), RECORD)
    new["frame"], new["co"], new["confidence"], new["hidden"] = frames, co, confidence, hidden
    old = new[:0] if fresh else _records(clip, track)
    if PROPERTY not in clip:
        clip[PROPERTY] = {}
    kept = old[~np.isin(old["frame"], frames)]
    store_bytes(clip[PROPERTY], _key(track), np.concatenate([kept, new]).tobytes())


def exist(clip: MovieClip, track: MovieTrackingTrack) -> bool:
    """Return whether Eigenrig has written to this track."""
    return len(_records(clip, track)) > 0


def on_frame(
    clip: MovieClip, owner: MovieTrackingObject, frame: int
) -> Iterator[tuple[MovieTrackingTrack, MovieTrackingMarker, float]]:
    """Yield each track's marker on one frame and its confidence, quickly enough for every redraw."""
    stored = clip.get(PROPERTY, {})
    for track in owner.tracks:
        if marker := track.markers.find_frame(frame):
            records = np.frombuffer(stored.get(_key_in(owner, track), b""), RECORD)
            same = [r for r in records[records["frame"] == frame] if tuple(r["co"]) == marker.co[:]]
            yield track, marker, float(same[0]["confidence"]) if same else UNKNOWN


def _key(track: MovieTrackingTrack) -> str:
    return _key_in(
        next(o for o in track.id_data.tracking.objects if o.tracks.get(track.name) == track), track
    )


def _key_in(owner: MovieTrackingObject, track: MovieTrackingTrack) -> str:
    # The two names together may be longer than a property's name.
    return hashlib.sha1(f"{owner.name}\n{track.name}".encode()).hexdigest()


def _records(clip: MovieClip, track: MovieTrackingTrack) -> np.ndarray:
    stored = clip.get(PROPERTY, {})
    if (own := stored.get(_key(track))) is not None:
        return np.frombuffer(own, RECORD)
    for data in stored.values():
        records = np.frombuffer(data, RECORD)
        for record in records[:: len(records) // 3 + 1]:
            marker = track.markers.find_frame(int(record["frame"]))
            if marker and tuple(marker.co) == tuple(record["co"]):
                return records
    return np.empty(0, RECORD)
