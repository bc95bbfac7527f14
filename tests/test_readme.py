"""Runs the commands in the `sh` blocks of the README and of some pages, in order."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

# Set-up that has happened by now, and whatever needs a download or a cluster.
SKIPPED = re.compile(
    r"^(\w+=\S+ +)*(make|pip|git|dask)\b|^cd ner-cli$|^(\.|source) \.venv/"
    r"|\bcorpora/|crf-vectors|--cluster"
)


def commands(page):
    made_by_skipped = []
    for block in re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        for line in block.replace("\\\n", " ").splitlines():
            command = re.sub(r"\s+# .*", "", line).strip()
            if SKIPPED.search(command) or any(name in command.split() for name in made_by_skipped):
                made_by_skipped += re.findall(r" -o (\S+)", command)
            else:
                yield line


@pytest.mark.parametrize("name", ["README.md", "docs/tagging.md"])
def test_the_commands_work(name, sample, tmp_path):
    script = "\n".join(commands((ROOT / name).read_text(encoding="utf-8")))
    assert "ner train" in script and "ner tag" in script
    shutil.copytree(sample, tmp_path / "data")
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    env = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    result = subprocess.run(
        ["bash", "-exo", "pipefail", "-c", script],
        cwd=tmp_path,
        env=env,
        input="",
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stderr


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "data/README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
