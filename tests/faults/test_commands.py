"""Every command on bad input: one message that names the cause, and nothing written."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from eigenrig.core.cli import build_parser, main

COMMANDS = (
    "track {footage} --outline {outline} --count 8 -o {out}.csv",
    "track {footage} --points {points} -o {out}.csv",
    "model {footage} {points} --resolution 48 -o {out}.npz",
    "fit {model} {footage} --points {points} -o {out}.csv",
    "learn {footage} --points {points} -o {out}.npz",
    "place {placer} {footage} --outline {outline} -o {out}.csv",
    "review {placer}",
    "suggest {points}",
    "morph take.mp4 {footage} --points take.csv {points} -o {out}#.png",
    "inbetween {footage} --between 1 -o {out}.mp4",
    "convert {points} -o {out}.xml",
)
GOOD = {
    "footage": "take.mp4",
    "points": "take.csv",
    "outline": "40,20,80,80",
    "model": "model.npz",
    "placer": "placer.npz",
    "out": "out/new/a",
}
BAD = {
    "footage": {
        "none.mp4": "no such file",
        "junk.mp4": "not a movie",
        "cut.mov": "damaged",
        "resized": "one size",
        "broken": "damaged",
    },
    "points": {"none.csv": "No such file", "empty.csv": "no header", "nan.csv": "'nan'", "take.mp4": "UTF-8"},
    "outline": {"0,0,0,0": "positive width", "5,5,3,3": "enlarge", "two.csv": "three or more corners"},
    "model": {
        "corrupt-model.npz": "damaged",
        "newer-model.npz": "update",
        "placer.npz": "model file is needed",
    },
    "placer": {"corrupt-placer.npz": "damaged", "newer-placer.npz": "update", "none.npz": "No such file"},
}
UNUSABLE = [
    ("track blank", "blank"),
    ("model blank take.csv", "blank"),
    ("track take.mp4 --points outside.csv", "outside"),
    ("track take.mp4 --points late.csv", "no frame 1001"),
    ("model take.mp4 two.csv", "two.csv"),
    ("model take.mp4 same.csv", "different places"),
    ("model take.mp4 line.csv", "in a line"),
    ("fit model.npz blank", "not found"),
    ("fit model.npz take.mp4 --points others.csv", "no point named"),
    ("fit model.npz take.mp4 --points line.csv", "in a line"),
    ("learn blank --points take.csv", "blank"),
    ("learn take.mp4 --points two.csv", "two.csv"),
    ("learn take.mp4 --points line.csv", "in a line"),
    ("learn take.mp4 --points shuffled.csv", "check their order"),
    ("morph take.mp4 take.mp4 --points take.csv others.csv", "no name in common"),
]
EVERY = pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
WRITING = pytest.mark.parametrize("command", [c for c in COMMANDS if " -o " in c], ids=lambda c: c.split()[0])


def disk():
    return {path: path.is_file() and path.stat().st_mtime_ns for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def among_inputs(inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    yield
    shutil.rmtree(inputs / "out", ignore_errors=True)


@pytest.fixture
def refusal(capfd):
    def run(line):
        before = disk()
        assert main(line.split()) == 1, line
        assert disk() == before, line
        (message,) = capfd.readouterr().err.splitlines()
        return message

    return run


def test_no_command_is_left_out():
    (commands,) = build_parser()._subparsers._group_actions
    assert set(commands.choices) == {command.split()[0] for command in COMMANDS}


@EVERY
def test_a_missing_or_damaged_input_is_named(refusal, command):
    for slot in (slot for slot in BAD if f"{{{slot}}}" in command):
        for name, cause in BAD[slot].items():
            message = refusal(command.format(**GOOD | {slot: name}))
            assert name in message and cause in message


@pytest.mark.parametrize(("line", "cause"), UNUSABLE)
def test_input_that_cannot_give_a_result_is_told_why(refusal, line, cause):
    assert cause in refusal(f"{line} -o out/a.mp4" if line.startswith("morph") else f"{line} -o out/a.npz")


@WRITING
def test_an_output_never_replaces_an_input(refusal, command):
    *words, output = command.format(**GOOD).split()
    for name in {word for word in words if word.endswith((".mp4", ".csv", ".npz"))}:
        # Through a link, so that the output's name is of the kind that the command writes.
        Path("out").mkdir(exist_ok=True)
        link = Path("out/1" + Path(output).suffix)
        link.unlink(missing_ok=True)
        link.symlink_to(Path(name).absolute())
        assert "already uses" in refusal(" ".join([*words, "out/#.png" if "#" in output else str(link)]))


@WRITING
def test_a_full_disk_leaves_nothing_half_written(capsys, command, monkeypatch):
    # Python would keep the cut-off bytecode of a module that it first imports now, and then fail on it.
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    before, limits = disk(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        code = main(command.format(**GOOD).split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    (message,) = capsys.readouterr().err.splitlines()
    assert (code, disk()) == (1, before) and "File too large" in message
    assert "out/new" in message or tempfile.gettempdir() in message


@EVERY
def test_two_runs_give_the_same_bytes_and_the_same_json(capsys, command):
    runs = []
    for _ in range(2):
        assert main([*command.format(**GOOD).split(), "--json"]) == 0
        runs.append(
            (json.loads(capsys.readouterr().out), {p: p.read_bytes() for p in Path().glob("out/new/*")})
        )
        shutil.rmtree("out", ignore_errors=True)
    assert runs[0] == runs[1] and runs[0][0]["message"]


def test_a_scheduler_can_stop_a_command_cleanly():
    before = disk()
    line = "morph take.mp4 take.mp4 --freeze --count 3000 -o out/#.png"
    start = [sys.executable, "-c", "import sys; from eigenrig.core.cli import main; sys.exit(main())"]
    with subprocess.Popen(
        [*start, *line.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        while run.poll() is None and not any(Path().glob("out/.*/*.png")):
            run.stdout.readline()
        run.send_signal(signal.SIGTERM)
        assert run.communicate()[1] == "eigenrig morph: cancelled\n"
    assert (run.returncode, disk()) == (130, before)
