import re


def looks_personal(column_name, values):
    return (
        bool(re.search(r"^(name|email|phone|address|ssn|author)$", column_name, re.I))
        or sum("@" in v for v in values) > len(values) / 2
    )
