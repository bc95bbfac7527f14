"""data/download.py, against a server on loopback."""

import hashlib
import importlib.util
import shlex
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from conftest import ROOT

spec = importlib.util.spec_from_file_location("download", ROOT / "data/download.py")
download = importlib.util.module_from_spec(spec)
spec.loader.exec_module(download)


@pytest.fixture
def server(monkeypatch):
    """Serves `.pages`, notes what was `.asked`, and cuts those in `.broken` short."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            if self.path not in server.pages:
                return self.send_error(404)
            page = server.pages[self.path]
            self.send_response(200)
            self.send_header("Content-Length", len(page))
            self.end_headers()
            self.wfile.write(page[:5] if self.path in server.broken else page)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.asked, server.broken = {}, [], set()
        server.option = ["--server", f"http://127.0.0.1:{server.server_port}"]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def samples(server, sample, monkeypatch):
    """The project's own corpora, published on the server."""
    sources = {}
    for name in ("en", "zh"):
        files = {}
        for path in (sample / name).iterdir():
            server.pages[f"/us/{name}/abc/x/{path.name}"] = path.read_bytes()
            files[path.stem] = (f"x/{path.name}", hashlib.sha256(path.read_bytes()).hexdigest())
        sources[name] = download.Source("news", "us", f"{name} licence", f"us/{name}", "abc", files)
    monkeypatch.setattr(download, "SOURCES", sources)


def test_downloads_only_what_is_missing_or_changed(server, samples, sample, tmp_path, capsys):
    assert download.main([str(tmp_path), *server.option]) == 0
    assert {"  licence  en licence", "  licence  zh licence"} < {
        *capsys.readouterr().out.splitlines()
    }
    (tmp_path / "en/dev.txt").write_text("edited")
    server.asked.clear()
    assert download.main([str(tmp_path), *server.option]) == 0
    assert server.asked == ["/us/en/abc/x/dev.conll"]
    assert (tmp_path / "en/dev.txt").read_bytes() == (sample / "en/dev.conll").read_bytes()


@pytest.mark.parametrize("fault", ["SHA-256", "404", "IncompleteRead"])
def test_a_bad_download_is_not_saved_and_stops_no_other(server, samples, tmp_path, capsys, fault):
    page = "/us/en/abc/x/train.conll"
    if fault == "SHA-256":
        server.pages[page] += b"\n"
    elif fault == "404":
        del server.pages[page]
    else:
        server.broken.add(page)
    assert download.main([str(tmp_path), *server.option]) == 1
    assert fault in capsys.readouterr().err
    assert not list(tmp_path.glob("en/train*"))
    assert len(list(tmp_path.glob("zh/*.txt"))) == 3


@pytest.mark.parametrize("name", download.SOURCES)
def test_the_published_files_pass_and_the_suggested_command_trains(
    name, server, real, ner, tmp_path, monkeypatch, capsys
):
    source = download.SOURCES[name]
    for split, (path, _) in source.files.items():
        published = real / "corpora" / name / f"{split}.txt"
        server.pages[f"/{source.repository}/{source.commit}/{path}"] = published.read_bytes()
    monkeypatch.chdir(tmp_path)
    assert download.main(["corpora", name, *server.option]) == 0
    suggested = shlex.split(capsys.readouterr().out.partition("next     ner ")[2])
    ner(*suggested, "-c", "baseline", "--set", "params.epochs=1")
    assert (tmp_path / f"{name}.ner").exists()
