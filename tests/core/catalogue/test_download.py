import base64
import dataclasses
import errno
import gzip
import hashlib
import io
import logging
import os
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import datasets_core as dc
from datasets_core.catalogue.registry import entries


class Mirror(BaseHTTPRequestHandler):
    """Serves /<behaviour>/<file>."""

    def do_GET(self):
        self.server.requests.append(self.path)
        behaviour, name = self.path.strip("/").split("/")
        if behaviour == "forbidden" or name not in self.server.files:
            return self.send_error(403)
        self.server.logins.append(self.headers["Authorization"])
        if behaviour == "down" or (behaviour == "busy" and self.server.requests.count(self.path) == 1):
            self.send_response(503)
            self.send_header("Retry-After", "86400")
            return self.end_headers()
        body = b"<html>Please log in</html>" if behaviour == "html" else self.server.files[name]
        body = gzip.compress(body) if behaviour == "recompressed" else body
        self.send_response(200)
        if behaviour in ("labelled", "recompressed"):
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) * 3 // 4] if behaviour in ("cut", "stall") else body)
        self.wfile.flush()
        if behaviour == "stall":
            self.server.done.wait(60)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(idx_folder_factory, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    folder = idx_folder_factory(train_size=600, compress=True)
    server.files = {path.name: path.read_bytes() for path in folder.iterdir()}
    server.requests, server.logins, server.done = [], [], threading.Event()
    server.sums = {name: hashlib.sha256(body).hexdigest() for name, body in server.files.items()}

    def use(*behaviours):
        base = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DATASETS_CORE_MIRROR", " ".join(f"{base}/{each}" for each in behaviours))
        return base

    server.use = use
    use("good")
    monkeypatch.delenv("DATASETS_CORE_OFFLINE")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    dc.register_dataset(
        dc.CatalogueEntry("digits", ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"], sha256=server.sums)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.done.set()
    server.shutdown()
    server.server_close()


def loader(server, **options):
    entry = f"dc.CatalogueEntry('digits', range(10), sha256={server.sums})"
    code = f"import datasets_core as dc; dc.register_dataset({entry}); print(len(dc.load('digits')))"
    code = f"from datasets_core.host import progress; progress.DELAY_SECONDS = 0; {code}"
    return subprocess.Popen([sys.executable, "-c", code], **{"stdout": subprocess.PIPE, "text": True, **options})


def test_a_download_is_kept_and_then_needs_no_connection(server, monkeypatch):
    assert len(dc.load("digits")) == 600
    monkeypatch.setenv("DATASETS_CORE_OFFLINE", "1")
    assert len(dc.load("digits")) == 600 and len(server.requests) == 2


def test_an_explicit_root_receives_the_download(server, tmp_path):
    dc.load("digits", "test", root=tmp_path)
    assert (tmp_path / "digits" / "t10k-images-idx3-ubyte.gz").is_file()


def test_offline_and_download_false_make_no_request(server, monkeypatch):
    with pytest.raises(dc.DatasetNotFoundError, match="datasets-core fetch digits"):
        dc.load("digits", download=False)
    monkeypatch.setenv("DATASETS_CORE_OFFLINE", "1")
    with pytest.raises(dc.DatasetNotFoundError, match="DATASETS_CORE_OFFLINE"):
        dc.load("digits")
    assert not server.requests


@pytest.mark.parametrize("bad", ["forbidden", "stall", "html", "cut"])
def test_any_failure_moves_on_to_the_next_mirror(server, monkeypatch, bad):
    monkeypatch.setenv("DATASETS_CORE_TIMEOUT", "1")
    server.use(bad, "good")
    assert len(dc.load("digits", "test")) == 100
    assert [path.split("/")[1] for path in server.requests] == [bad, "good"] * 2


def test_one_error_lists_every_attempt_and_no_partial_file_stays(server, cache):
    base = server.use("forbidden", "html", "cut")
    with pytest.raises(dc.DatasetNotFoundError) as caught:
        dc.load("digits")
    attempts = [line for line in str(caught.value).splitlines() if line.startswith(f"  {base}")]
    assert len(attempts) == 3 and "403" in attempts[0] and "SHA256" in attempts[1]
    assert all(path.suffix == ".lock" for path in cache.rglob("*") if path.is_file())


def test_the_variable_replaces_an_entrys_own_mirrors(server, monkeypatch):
    base = server.use("{name}")
    dc.register_dataset(dc.CatalogueEntry("own", range(10), mirrors=[f"{base}/listed/"], sha256=server.sums))
    dc.load("own", "test")
    monkeypatch.delenv("DATASETS_CORE_MIRROR")
    dc.load("own", "train")
    assert [path.split("/")[1] for path in server.requests] == ["own", "own", "listed", "listed"]


def test_a_killed_download_is_never_taken_for_a_whole_one(server, cache, wait_until):
    server.use("stall")
    with loader(server) as process:
        wait_until(lambda: any(path.is_file() and path.stat().st_size > 1000 for path in cache.rglob("*")))
        process.kill()
    with pytest.raises(dc.DatasetNotFoundError):
        dc.load("digits", download=False)
    assert list(cache.rglob("*.part"))
    server.use("good")
    assert len(dc.load("digits")) == 600 and not list(cache.rglob("*.part"))


def test_eight_processes_on_an_empty_cache_fetch_each_file_once(server):
    processes = [loader(server) for _ in range(8)]
    assert [process.communicate(timeout=120)[0] for process in processes] == ["600\n"] * 8
    assert len(server.requests) == 2


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_progress_bar_shows_on_a_terminal_only(server, tmp_path, monkeypatch):
    import fcntl
    import struct
    import termios

    assert "%|" not in loader(server, stderr=subprocess.STDOUT).communicate()[0]
    monkeypatch.setenv("DATASETS_CORE_CACHE", str(tmp_path))
    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    loader(server, stderr=terminal).communicate()
    assert b"%|" in os.read(screen, 65536)
    os.close(screen), os.close(terminal)


def test_members_come_out_of_an_archive_that_is_fetched_once(server):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, body in server.files.items():
            archive.writestr(f"gzip/{name}", body)
    server.files["gzip.zip"] = buffer.getvalue()
    sums = {"gzip.zip": hashlib.sha256(buffer.getvalue()).hexdigest()}
    dc.register_dataset(dc.CatalogueEntry("zipped", range(10), archive="gzip.zip", sha256=sums))
    assert [len(dc.load("zipped", split)) for split in ("train", "test")] == [600, 100]
    assert server.requests == ["/good/gzip.zip"]


def test_the_real_mnist_files_match_the_published_checksums(server, mnist_files):
    from datasets_core.cli import main

    server.files.update({path.name: path.read_bytes() for path in (mnist_files / "mnist").iterdir()})
    assert main(["fetch", "mnist", "--split", "test"]) == 0
    assert len(dc.load("mnist", "test", download=False)) == 10_000


@pytest.mark.parametrize(("behaviour", "requests"), [("labelled", 2), ("recompressed", 4)])
def test_a_gz_may_come_with_a_content_encoding(server, behaviour, requests):
    server.use(behaviour)
    assert len(dc.load("digits", "test")) == 100 and len(server.requests) == requests


def test_a_busy_mirror_is_asked_again_but_not_for_ever(server, monkeypatch):
    monkeypatch.setenv("DATASETS_CORE_TIMEOUT", "20")
    monkeypatch.setattr("time.sleep", (waits := []).append)
    server.use("down", "busy")
    assert len(dc.load("digits", "test")) == 100
    assert [path.split("/")[1] for path in server.requests] == (["down"] * 4 + ["busy"] * 2) * 2
    assert set(waits) == {20}


@pytest.mark.parametrize("written", ["s3cret", "s3cret%2Fx", "s3cret@x", "s3cret/x#y?z", "s3cret,x"])
def test_a_password_is_sent_and_never_shown(server, monkeypatch, caplog, capfd, written):
    caplog.set_level(logging.DEBUG)
    base = f"http://me:{written}@127.0.0.1:{server.server_port}"
    monkeypatch.setenv("DATASETS_CORE_MIRROR", f"{base}/forbidden,{base}/html, {base.removeprefix('http://')}")
    with pytest.raises(dc.DownloadError) as caught:
        dc.load("digits")
    caught.traceback = caught.traceback[1:]
    shown = str(caught.getrepr(funcargs=True, tbfilter=False)) + caplog.text + "".join(capfd.readouterr())
    assert "403" in shown and "s3cret" not in shown + repr(dc.CatalogueEntry("own", ["a"], mirrors=base))
    assert server.logins == [f"Basic {base64.b64encode(f'me:{written}'.replace('%2F', '/').encode()).decode()}"]


def test_an_at_sign_in_a_path_is_no_login(server):
    server.use("data@main")
    assert len(dc.load("digits", "test")) == 100 and server.logins == [None, None]


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_downloads_follow_the_umask(server, tmp_path):
    before = os.umask(0o002)
    try:
        dc.load("digits", "test", root=tmp_path)
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.rglob("*.gz")] == [0o664] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_named_and_no_other_mirror_is_tried(server, monkeypatch):
    monkeypatch.setattr(
        "datasets_core.host.partial_files.open",
        lambda path, *_, **__: path.touch() or io.FileIO("/dev/full", "w"),
        raising=False,
    )
    server.use("good", "other")
    with pytest.raises(dc.DownloadError, match="the disk is full") as caught:
        dc.load("digits")
    assert len(server.requests) == 1 and caught.value.__cause__.__cause__.errno == errno.ENOSPC


def test_a_mirror_cannot_send_without_limit(server, monkeypatch):
    monkeypatch.setenv("DATASETS_CORE_MAX_BYTES", "1000")
    with pytest.raises(dc.DownloadError, match="more than the 1000 bytes"):
        dc.load("digits")


@pytest.mark.parametrize(
    ("name", "folder", "labels", "listing"),
    [
        ("cifar10", "cifar-10-batches-bin", b"\7", "batches.meta.txt"),
        ("cifar100", "cifar-100-binary", b"\7\7", "fine_label_names.txt"),
    ],
)
def test_cifar_comes_out_of_its_tar_archive(server, tmp_path, name, folder, labels, listing):
    entry, buffer = entries[name], io.BytesIO()
    members = dict.fromkeys([*entry.files["test"], *entry.files["train"]], labels + bytes(3072))
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for file, body in {**members, listing: "\n".join(entry.classes).encode(), "readme.html": b"<p>"}.items():
            member = tarfile.TarInfo(f"{folder}/{file}")
            member.size = len(body)
            archive.addfile(member, io.BytesIO(body))
    server.files[entry.archive] = buffer.getvalue()
    with pytest.raises(dc.DownloadError, match=f"not {entry.sha256[entry.archive]}"):
        dc.load(name, root=tmp_path)

    entries[name] = dataclasses.replace(entry, sha256={entry.archive: hashlib.sha256(buffer.getvalue()).hexdigest()})
    for split, files in entry.files.items():
        assert [label for _, label in dc.load(name, split, root=tmp_path)] == [7] * len(files)
    assert server.requests == [f"/good/{entry.archive}"] * 2
    assert {file.name for file in (tmp_path / name).iterdir()} == {*members, listing}


def test_only_a_file_in_our_own_download_folder_is_to_be_deleted(server, cache, tmp_path):
    for root, folder in ((None, cache / "downloads/digits"), (tmp_path, tmp_path / "digits")):
        dc.load("digits", "test", root=root)
        (folder / "t10k-labels-idx1-ubyte.gz").write_text("5,0,4\n")
        with pytest.raises(dc.IdxError, match="not an IDX file") as caught:
            dc.load("digits", "test", root=root)
        assert ("Delete" in str(caught.value)) == (root is None)
    shutil.rmtree(cache / "downloads/digits")
    assert len(dc.load("digits", "test")) == 100
