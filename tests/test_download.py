import hashlib
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from polarlens.corpus import download
from polarlens.corpus.download import POLAR, Publication
from polarlens.corpus.languages import POLAR_NAMES
from polarlens.errors import PolarlensError

CONTENT = b"id,text\n1,hello\n" * 100


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.path.split("/")[1]
        if fault == "stalls":
            return time.sleep(1)
        self.send_response(404 if fault == "absent" else 200)
        if fault != "short_unannounced":
            self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT[:500] if fault.startswith("short") else CONTENT)

    def log_message(self, *_):
        pass


@pytest.fixture
def published(tmp_path, monkeypatch):
    monkeypatch.delenv("POLARLENS_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    checksums = tmp_path / "checksums"
    checksums.write_text(f"{hashlib.sha256(CONTENT).hexdigest()}  train/eng.csv\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield Publication(f"http://127.0.0.1:{server.server_port}", "polar", checksums)
        server.shutdown()


def test_a_whole_file_is_downloaded(published):
    assert published.get("train/eng.csv") == CONTENT


@pytest.mark.parametrize("fault", ["short", "short_unannounced", "absent", "stalls"])
def test_a_failed_download_names_the_ways_out(published, fault, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.3)
    with pytest.raises(PolarlensError, match=r"POLARLENS_MIRROR.*make demo"):
        replace(published, url=f"{published.url}/{fault}").get("train/eng.csv")


def test_a_relative_mirror_is_found_from_an_experiments_copy(published, tmp_path, monkeypatch):
    copy = tmp_path / "mirror/polar/train/eng.csv"
    copy.parent.mkdir(parents=True)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    monkeypatch.setenv("POLARLENS_MIRROR", "mirror")
    with pytest.raises(PolarlensError, match=r"cannot read .*eng\.csv"):
        published.get("train/eng.csv")
    copy.write_bytes(CONTENT.replace(b"hello", b"hullo"))
    with pytest.raises(PolarlensError, match="SHA-256"):
        published.get("train/eng.csv")
    copy.write_bytes(CONTENT)
    assert published.get("train/eng.csv") == CONTENT


def test_every_file_of_all_22_languages_has_a_checksum():
    assert len(POLAR_NAMES) == 22
    parts = ("train", "dev", "test")
    assert set(POLAR.files()) == {f"{p}/{c}.csv" for p in parts for c in POLAR_NAMES}
