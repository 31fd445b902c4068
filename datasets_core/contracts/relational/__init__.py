"""Rows that belong to an entity, as visits do to a patient and ratings to a user.

`sampled_entities` finds the entities of a sample. For single values it calls the search in `entities`, which rests on
`agreement` (do the rows of one key agree?), `keys` (does a column name people?) and `plausibility` (is it an entity, or
only a lookup table or a formula?). `row_model` draws a twin entity by entity, with the random intercepts of `effects`.

Where the entities run over a clock, `panel_search` and `clock_search` find that, and `panel_row_model` draws a series
for each. `panel` says when each has its rows, and `rules/panel_clock` turns that into dates.
"""
