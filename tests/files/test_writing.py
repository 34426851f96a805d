import os
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from gym_gridnav.io.writing import check_writable, whole_file, write_lines


def test_nothing_shows_until_the_file_is_whole(tmp_path):
    with whole_file(tmp_path / "new" / "é.txt") as file:
        file.write(b"text")
        assert not list((tmp_path / "new").iterdir())
    assert [file.read_text() for file in (tmp_path / "new").iterdir()] == ["text"]


def test_a_private_file_stays_private_and_a_link_a_link(tmp_path):
    file, link = tmp_path / "a.txt", tmp_path / "link.txt"
    file.touch(0o600)
    link.symlink_to(file)
    write_lines(link, ["new"])
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("new\n", 0o600)
    assert link.is_symlink()


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_text)
        write_lines(pipe, ["new"])
        assert (read.result(), pipe.is_fifo()) == ("new\n", True)


def test_a_writer_that_fails_changes_nothing(tmp_path):
    (tmp_path / "a.txt").write_text("earlier")
    with pytest.raises(ZeroDivisionError):
        write_lines(tmp_path / "a.txt", (str(1 / n) for n in (1, 0)))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_forbidden_folder_is_refused_before_tempfile_can_hang_in_it(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as as_on_windows:
        as_on_windows.setattr(os, "open", refuse)
        as_on_windows.setattr(tempfile, "TemporaryFile", lambda **_: pytest.fail("it would hang"))
        with pytest.raises(PermissionError, match=r"a\.txt"):
            check_writable(tmp_path / "a.txt")
