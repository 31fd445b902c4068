"""Tables that refer to each other.

Each table is recorded as any other is, with the rows that it refers to as its parents. This package holds what lies
between the tables: `Schema` in a contract, and `Graph` for the rows of real data or of a twin.
"""
