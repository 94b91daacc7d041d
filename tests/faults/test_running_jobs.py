"""What the user and the system can do to a job while it runs in the background."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from eigenrig.addon import job, markers
from eigenrig.addon.tracking import EIGENRIG_OT_track
from eigenrig.addon.worker import Worker
from eigenrig.core.errors import InputError
from eigenrig.core.files.point_files import read_points

TIMER, ESC = SimpleNamespace(type="TIMER", value="NOTHING"), SimpleNamespace(type="ESC", value="PRESS")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files, in which none of ours may stay."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert not list(folder.glob("*eigenrig*")) and not job.running


@pytest.fixture
def clip(blender, takes):
    clip = blender.data.movieclips.load(str(takes / "a1.mp4"))
    keys = read_points(takes / "a1.points.csv").take(slice(1), slice(0, 45, 9))
    markers.select_only(owner := clip.tracking.objects.active, markers.write_tracks(clip, owner, keys))
    blender.context.scene.frame_end = 4
    return clip


@pytest.fixture
def track_while(blender):
    """Run Track as the window's event loop does, which a Blender without a window lacks."""

    operators = []

    def run(meanwhile):
        def execute(self, context):
            assert self._start(context)
            self._enter_background(context)
            if meanwhile is None:
                context.window_manager.modal_handler_add(self)
                return {"RUNNING_MODAL"}
            event = meanwhile(self._worker) or TIMER
            while (state := self.modal(blender.context, event)) == {"PASS_THROUGH"}:
                time.sleep(0.02)
            assert self._worker._process.poll() is not None
            return state

        members = {k: v for k, v in vars(EIGENRIG_OT_track).items() if k not in ("bl_rna", "__dict__")}
        members |= {
            "bl_idname": "eigenrig.track_while",
            "execute": execute,
            "poll": classmethod(lambda cls, context: True),
        }
        operator = type("EIGENRIG_OT_track_while", EIGENRIG_OT_track.__bases__, members)
        blender.utils.register_class(operator)
        operators.append(operator)
        return blender.ops.eigenrig.track_while(frames="SCENE")

    yield run
    blender.utils.unregister_class(operators[-1])


def frames_of(clip):
    return markers.read_tracks(clip, clip.tracking.tracks).frames.tolist()


def test_esc_and_the_cancel_button_change_nothing(blender, clip, track_while):
    def press_cancel(worker):
        assert not blender.ops.eigenrig.track.poll()
        blender.ops.eigenrig.cancel()

    assert track_while(lambda worker: ESC) == track_while(press_cancel) == {"CANCELLED"}
    assert frames_of(clip) == [1]


def test_loading_another_file_stops_the_job(blender, clip, track_while):
    assert track_while(None) == {"RUNNING_MODAL"}
    (worker,) = job.running
    blender.ops.wm.read_homefile(use_empty=True)
    assert worker._process.poll() is not None and not job.running


def test_a_killed_worker_is_reported(clip, track_while):
    with pytest.raises(RuntimeError, match=r"it was killed.*nothing was changed"):
        track_while(lambda worker: worker._process.kill())
    assert frames_of(clip) == [1]


def test_a_clip_that_is_deleted_or_given_other_footage_gets_no_markers(blender, clip, track_while, takes):
    with pytest.raises(RuntimeError, match=r"file or frame offset of a1.mp4 changed"):
        track_while(lambda worker: setattr(clip, "filepath", str(takes / "b1.mp4")))
    assert frames_of(clip) == [1]
    clip.filepath = str(takes / "a1.mp4")
    with pytest.raises(RuntimeError, match=r"a1.mp4 was deleted"):
        track_while(lambda worker: blender.data.movieclips.remove(clip))


def test_a_renamed_clip_gets_its_markers_and_keeps_those_edited_meanwhile(clip, track_while):
    def edit(worker):
        clip.name = "hero"
        clip.tracking.tracks[0].markers.insert_frame(3, co=(0.25, 0.25))

    assert track_while(edit) == {"FINISHED"}
    assert frames_of(clip) == [1, 2, 3, 4] and clip.tracking.tracks[0].markers.find_frame(3).co[:] == (
        0.25,
        0.25,
    )


def test_a_handle_follows_undo_but_not_into_another_file(blender, clip, tmp_path):
    handle = job.Handle("movieclips", clip)
    blender.ops.ed.undo_push()
    clip.name = "renamed"
    blender.ops.ed.undo_push()
    blender.ops.ed.undo()
    assert handle.get().name == "a1.mp4"
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "other.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "other.blend"))
    with pytest.raises(InputError, match=r"nothing was changed"):
        handle.get()


def long_morph(takes, output):
    stills = {"sources": [str(takes / "a1.mp4"), str(takes / "b1.mp4")], "freeze": True, "refine": False}
    points = [str(takes / "a1.points.csv"), str(takes / "b1.points.csv")]
    return stills | {"points": points, "count": 50_000, "output": str(output / "####.png")}


def wait_until(done):
    end = time.monotonic() + 120
    while not done():
        assert time.monotonic() < end
        time.sleep(0.02)


def test_a_worker_killed_while_writing_leaves_no_files(takes, tmp_path):
    worker = Worker()
    try:
        worker.start("morph", long_morph(takes, tmp_path / "new/frames"))
        wait_until(lambda: any(tmp_path.glob("new/frames/.*/*.png")))
        worker._process.kill()
    finally:
        worker.close()
    assert not (tmp_path / "new").exists()


def test_time_left_counts_down_between_steps_and_starts_anew_with_a_stage(monkeypatch):
    def left(at, *progress):
        monkeypatch.setattr(time, "monotonic", lambda: at)
        (worker.folder / "progress.json").write_text(json.dumps(progress))
        worker.poll()
        return worker.seconds_left

    with closing(Worker()) as worker:
        assert left(0, "Matching", 0, 4) is None
        assert [left(at, "Matching", 1, 4) for at in (10, 15, 50)] == [30, 25, 0]
        assert left(51, "Matching", 0, 4) is None


HOST = """
import json, signal, sys, time
from eigenrig.addon.worker import Worker
signal.signal(signal.SIGINT, signal.SIG_IGN)
worker = Worker()
worker.start("morph", {arguments!r})
print(worker._process.pid, flush=True)
time.sleep(300)
"""


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc")
def test_when_blender_dies_the_worker_tidies_up_and_ends(takes, tmp_path, scratch):
    script = HOST.format(arguments=long_morph(takes, tmp_path / "new"))
    environment = os.environ | {"TMPDIR": str(scratch), "BLENDER_USER_RESOURCES": str(tmp_path / "user")}
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, env=environment) as host:
        try:
            pid = int(next(line for line in host.stdout if line.strip().isdigit()))
            wait_until(lambda: any(tmp_path.glob("new/.*/*.png")))
        finally:
            host.kill()
    wait_until(lambda: not is_running(pid))
    assert not (tmp_path / "new").exists()


def test_markers_of_a_track_deleted_meanwhile_do_not_come_back(clip):
    before = markers.read_tracks(clip, clip.tracking.tracks)
    other = clip.tracking.objects.new("emptied")
    assert markers.write_tracks(clip, other, before, before=before.take(points=np.arange(4))) == [
        other.tracks[0]
    ]
