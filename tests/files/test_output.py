import os
from pathlib import Path

import pytest

from eigenrig.core.errors import InputError
from eigenrig.core.files.output import check_outputs, staged, whole_file


def test_a_failed_write_keeps_the_old_file_and_makes_no_folder(tmp_path):
    (tmp_path / "old.csv").write_text("old")
    for path in (tmp_path / "old.csv", tmp_path / "new/deeper/a.csv"):
        with pytest.raises(KeyboardInterrupt), whole_file(path) as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.csv", "old")]


def test_an_error_names_the_output_and_not_the_scratch_file(tmp_path):
    with pytest.raises(OSError) as raised, staged(tmp_path) as scratch:
        (scratch / "none/a.png").write_text("")
    assert raised.value.filename == str(tmp_path / "none/a.png")


def test_an_input_is_known_under_any_of_its_names(tmp_path):
    (tmp_path / "in.csv").touch()
    (tmp_path / "soft.csv").symlink_to(tmp_path / "in.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "in.csv")
    for name in ("soft.csv", "hard.csv", "new/../in.csv"):
        with pytest.raises(InputError, match="already uses"):
            check_outputs([tmp_path / name], [tmp_path / "in.csv"])


def test_outputs_that_differ_only_in_case_are_refused(tmp_path):
    with pytest.raises(InputError, match="one file on Windows and macOS"):
        check_outputs([tmp_path / "Take.csv", tmp_path / "take.csv"], [])


def test_a_missing_drive_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "exists", lambda path: False)
    monkeypatch.setattr(Path, "is_dir", lambda path: False)
    with pytest.raises(InputError, match="cannot write in"):
        check_outputs([tmp_path / "a.csv"], [])


def test_outputs_that_cannot_be_files_are_refused(tmp_path):
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "pipe")
    for outputs in (["a", "a"], ["."], ["new/"], ["pipe"], ["file/a.csv"]):
        with pytest.raises(InputError):
            check_outputs([f"{tmp_path}/{name}" for name in outputs], [])
