import re

import pytest


def test_a_project_that_uses_none_of_it_gets_no_numpy_and_no_output(pytester, run):
    pytester.makepyfile("import sys\ndef test_it(): assert not {'numpy', 'stubs', 'datasets_core'} & set(sys.modules)")
    result = run("-q", "--setup-show")
    result.assert_outcomes(passed=1)
    assert not re.search("dataset", result.stdout.str() + result.stderr.str())


@pytest.mark.parametrize("folder", ["", "tests/"])
@pytest.mark.parametrize("has_init", [False, True])
def test_a_projects_own_stubs_folder_and_our_fixtures_both_work(pytester, run, has_init, folder):
    files = {
        "stubs/faults": "THEIRS = True",
        "test_it": """
            from stubs import faults
            from stubs.faults import THEIRS

            def test_theirs():
                assert THEIRS and faults.THEIRS

            def test_ours(dataset_factory, swap_datasets):
                assert len(list(dataset_factory("mnist", size=3))) == 3
            """,
        **({"stubs/__init__": ""} if has_init else {}),
    }
    pytester.makepyfile(**{folder + name: text for name, text in files.items()})
    run().assert_outcomes(passed=2)
