"""Three ways to check a table against an earlier one. `alarms(frame)` gives what each complains of, as a set."""

import warnings

import pandas as pd
from corruptions import KEY

import datasets_core as dc
from datasets_core.contracts.api.checking import findings_of


class Ours:
    def __init__(self, data, **options):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", dc.TwinWarning)
            self.contract = dc.Contract.record(data, **options)

    def alarms(self, data):
        return {finding.column for finding in findings_of(self.contract, data)}


class Evidently:
    """`DataDriftPreset` with its defaults, without the key. Any drifted column is an alarm."""

    def __init__(self, frame):
        self._reference, self._drifted = frame.drop(columns=KEY), {}

    def alarms(self, frame):
        # It judges each column alone, so one that a corruption left as it was is not judged again.
        contents = {name: (name, pd.util.hash_pandas_object(frame[name]).sum()) for name in self._reference}
        if new := [name for name, content in contents.items() if content not in self._drifted]:
            drifted = self._drifted_among(frame[new])
            self._drifted |= {contents[name]: name in drifted for name in new}
        return {name for name, content in contents.items() if self._drifted[content]}

    def _drifted_among(self, frame):
        from evidently import Report
        from evidently.presets import DataDriftPreset

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            report = Report([DataDriftPreset()], include_tests=True).run(frame, self._reference[list(frame)])
        failed = (test["metric_config"]["params"] for test in report.dict()["tests"] if test["status"] == "FAIL")
        return {params["column"] for params in failed if "column" in params}


class Pandera:
    """The schema of `infer_schema`, without the key and the index. Any failed check is an alarm."""

    def __init__(self, frame):
        import pandera.pandas as pa

        self._schema = pa.infer_schema(frame.drop(columns=KEY))
        self._schema.index = None

    def alarms(self, frame):
        from pandera.errors import SchemaErrors

        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", FutureWarning)
                self._schema.validate(frame.drop(columns=KEY), lazy=True)
        except SchemaErrors as errors:
            return set(zip(errors.failure_cases["column"], errors.failure_cases["check"], strict=True))
        return set()
