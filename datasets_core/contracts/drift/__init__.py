"""Checks of data against a contract, and comparisons of two contracts.

Both are a `Comparison` of a contract with statistics of new data. `RowComparison` takes those from rows, and
`ContractComparison` from a later contract. `schema`, `columns`, `duplicates` and `relations` hold the tests, which work
on either. `sample_check` puts them together for rows, with the `row_violations` that a `Reading` counts, and
`contract_diff` does so for two contracts. `baseline_fitting` and `second_pass` record what they will expect.
"""
