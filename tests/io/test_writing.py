import os
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from riskpath import RiskPathError
from riskpath._core.files import require_writable, write_atomically

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def folder_contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("bits", [0o600, 0o640, 0o666])
def test_a_replaced_file_keeps_its_mode_from_the_first_byte(bits):
    (file := Path("file")).touch()
    file.chmod(bits)

    def parts():
        yield b"a"
        assert [mode(draft) for draft in Path().glob(".riskpath-*")] == [bits]
        yield b"b"

    write_atomically({file: parts()})
    assert (folder_contents(), mode(file)) == ({"file": b"ab"}, bits)


def test_a_new_file_follows_the_umask():
    Path("plain").touch()
    write_atomically({Path("file"): b""})
    assert mode(Path("file")) == mode(Path("plain"))


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give files away")
def test_a_replaced_file_keeps_its_owner():
    (file := Path("file")).touch()
    os.chown(file, 1234, 5678)
    write_atomically({file: b"new"})
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


def test_a_link_is_written_through_and_a_pipe_into():
    Path("link").symlink_to("file")
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        piped = pool.submit(Path("pipe").read_bytes)
        write_atomically({Path("link"): b"one", Path("pipe"): [b"t", b"wo"]})
    assert (Path("file").read_bytes(), piped.result()) == (b"one", b"two")
    assert Path("link").is_symlink() and Path("pipe").is_fifo()


def test_a_failure_in_one_file_changes_none():
    def failing():
        yield b"new"
        raise RiskPathError("a bad row")

    write_atomically({Path(name): b"old" for name in "abc"})
    with pytest.raises(RiskPathError, match="a bad row"):
        write_atomically({Path("a"): b"new", Path("b"): failing()}, outdated=[Path("c")])
    assert folder_contents() == dict.fromkeys("abc", b"old")


def test_a_second_writer_waits_until_all_files_of_the_first_are_in_place(monkeypatch):
    replace = Path.replace
    second = threading.Thread(target=write_atomically, args=[{Path(n): b"2" for n in "ab"}])

    def letting_the_second_in(draft, place):
        replace(draft, place)
        if second.ident is None:
            second.start()
            second.join(0.3)

    monkeypatch.setattr(Path, "replace", letting_the_second_in)
    write_atomically({Path(name): b"1" for name in "ab"})
    second.join()
    assert folder_contents() == {"a": b"2", "b": b"2"}


def test_the_lock_of_a_killed_run_is_taken_over():
    Path(".riskpath.lock").touch()
    write_atomically({Path("a"): b"", Path("b"): b""})
    assert folder_contents() == {"a": b"", "b": b""}


@pytest.mark.parametrize("name", ["in", "soft", "hard", "here/in", "absent/../in", "detour"])
@pytest.mark.parametrize("given", ["in", "soft", "-"])
def test_an_input_is_known_under_any_name(name, given, monkeypatch):
    Path("in").touch()
    Path("hard").hardlink_to("in")
    for link, target in {"soft": "in", "here": ".", "detour": "absent/../in"}.items():
        Path(link).symlink_to(target)
    with Path("in").open() as redirected:
        monkeypatch.setattr("sys.stdin", redirected)
        require_writable(Path("other"), inputs=[Path(given)])
        with pytest.raises(RiskPathError, match="also an input"):
            require_writable(Path(name), inputs=[Path(given)])


@pytest.mark.parametrize(("name", "reason"), [(".", "a folder"), ("file/below", "is a file")])
def test_an_impossible_place_is_refused(name, reason):
    Path("file").touch()
    with pytest.raises(RiskPathError, match=reason):
        require_writable(Path(name))
