"""The manual's examples.

A page's `python` blocks run as one test module. Its `console` blocks run in a shell, in a folder to which each
`python title="NAME"` block above them has been written as a file.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = {str(path.relative_to(ROOT)): path for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples_run(pytester, page, few_plugins):
    pytester.makepyfile(test_page="\n".join([*blocks(page, "python"), "def test_the_page_ran(): pass"]))
    result = pytester.runpytest_subprocess("--dataset-mode=both", "--dataset-record", "-pno:randomly", *few_plugins)
    assert result.ret == 0


def run_as_shown(session, folder):
    """In what a command is shown to print, `...` stands for anything. It must fail if an error is shown."""
    author = {f"GIT_{role}_{field}": "reader" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
    environment = {**os.environ, **author, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
        printed = done.stdout + done.stderr
        assert bool(done.returncode) == any(line.startswith(("error:", "FAILED")) for line in shown), printed
        assert [part for line in shown for part in line.split("...") if part.strip() not in printed] == [], printed


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_commands_run_and_print_what_the_page_shows(tmp_path, page, monkeypatch, few_plugins):
    monkeypatch.setenv("PYTEST_ADDOPTS", " ".join(["-pno:randomly", *few_plugins]))
    (folder := tmp_path / "project").mkdir()
    for name, content in blocks(page, '(?:console|python title="([^"]+)")'):
        if name:
            (folder / name).write_text(content)
        else:
            run_as_shown(content, folder)


def test_the_worked_extensions_run(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs/extending.py"], cwd=tmp_path, check=True)


def test_the_readme_shows_the_test_that_the_demo_runs():
    assert blocks("README.md", 'python title="test_model.py"') == [(ROOT / "examples/demo/test_model.py").read_text()]


def test_the_readme_and_the_navigation_list_every_page():
    pages = [page.removeprefix("docs/") for page in PAGES if page.startswith("docs/")]
    assert [page for page in pages if f"](docs/{page})" not in PAGES["README.md"].read_text()] == []
    assert [page for page in pages if f" {page}\n" not in (ROOT / "mkdocs.yml").read_text()] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", PAGES[page].read_text())
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []


def test_each_benchmark_has_one_place_for_its_table():
    parts = [file.stem for file in ROOT.glob("benchmarks/*.py") if "\ndef section(" in file.read_text()]
    places = [(page, part) for page in PAGES for part in re.findall(r"<!-- /(\w+) -->", PAGES[page].read_text())]
    assert {page for page, _ in places} == {"docs/benchmarks.md"}
    assert parts and [part for part in parts if places.count(("docs/benchmarks.md", part)) != 1] == []
