"""Checks of data against a contract, and comparisons of two contracts.

Both are a `Comparison` of a contract with statistics of new data. `RowComparison` takes those from rows, and
`ContractComparison` from a later contract. `schema`, `columns`, `duplicates` and `relations` hold the tests, which work
on either. `sample_check` and `contract_diff` put them together, and `baseline_fitting` records what they will expect.
"""
