import subprocess
import sys

import pytest

import datasets_core as dc
from datasets_core.host.extras import require

HEAVY = {"faker", "jax", "mindspore", "pandas", "PIL", "requests", "torch", "urllib3", "http", "xopen"}
HEAVY |= {"msgspec", "scipy", "sklearn"}


def imported_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_the_packages_import_no_framework_pandas_faker_or_http_client():
    assert not HEAVY & imported_by("import datasets_core, stubs, pytest_datasets_core")


def test_a_shipped_twin_imports_no_format_no_form_and_nothing_that_records():
    imported = imported_by("import stubs; list(stubs.twin('fashion-mnist').batch(64))")
    assert HEAVY & imported == {"msgspec"}
    assert not {f"datasets_core.{name}" for name in ("formats.idx", "forms", "contracts.api")} & imported


def test_imports_go_one_way():
    assert not {"stubs", "pytest"} & imported_by("import datasets_core.cli, datasets_core.testing")
    assert "pytest" not in imported_by("import stubs")
    assert not {"numpy", "datasets_core", "stubs"} & imported_by("import pytest_datasets_core")


def test_a_missing_extra_gives_the_install_command():
    with pytest.raises(ImportError, match=r"pip install no_such_extra") as caught:
        require("no_such_extra.part")
    assert isinstance(caught.value, dc.DatasetError)


def test_every_exported_name_exists():
    import stubs

    assert all(hasattr(package, name) for package in (dc, stubs) for name in package.__all__)
    assert all(set(package.__all__) <= set(dir(package)) for package in (dc, stubs))
