"""Rows that belong to an entity, as visits do to a patient and ratings to a user.

`sampled_entities` finds the entities of a sample. For single values it calls the search in `entities`, which rests on
`agreement` (do the rows of one key agree?), `keys` (does a column name people?) and `plausibility` (is it an entity, or
only a lookup table or a formula?). `row_model` draws a twin entity by entity, with the random intercepts of `effects`.
"""
