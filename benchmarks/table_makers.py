"""Two ways from a real table to fake rows. Each fits when it is made, and `sample(rows, seed)` gives a DataFrame."""

import warnings

import datasets_core as dc
import stubs


class Ours:
    """With `text_values=True`, so that a model trained on the twin knows the real categories."""

    def __init__(self, table, frame):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", dc.TwinWarning)
            self.contract = dc.Contract.record(frame, **table.options, text_values=True)

    def sample(self, rows, seed):
        return stubs.lookalike(self.contract, size=rows, seed=seed)


class Copula:
    """SDV's `GaussianCopulaSynthesizer`, with its detected metadata and its defaults."""

    def __init__(self, table, frame):
        from sdv.metadata import Metadata
        from sdv.single_table import GaussianCopulaSynthesizer

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._model = GaussianCopulaSynthesizer(Metadata.detect_from_dataframes({"table": frame}))
            self._model.fit({"table": frame})

    def sample(self, rows, seed):
        """SDV takes no seed: each call goes on from the last."""
        return self._model.sample(rows)["table"]
