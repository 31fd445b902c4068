"""Version 2 knew a rule by its sentence, and version 3 knows it by its id."""

from __future__ import annotations

import re
from typing import Any

Json = dict[str, Any]

#: For each tag: the keys that name the rule's columns, in the order of its id, and the sentence that version 2 wrote.
#: A number in braces is the name of that column, and a star stands for any words.
_WORDING = {
    "at_most": (("low", "high"), "{0} is always less than {1}.|{0} is never more than {1}."),
    "attribute": (("key", "attribute"), "{0} decides {1}."),
    "box_area": (("column", "others"), "{0} is the area of each box of {1}."),
    "boxes_inside": (("column", "others"), "The boxes of {0} lie inside {1}*"),
    "calendar": (("column", "clock"), "{0} *follows from the * of {1}."),
    "clock": (("column",), "{0} advances *|{0} goes back *"),
    "continuity": (("column",), "The rows are in order: {0} follows on *"),
    "copy": (("copy", "original"), "{0} is a copy of {1}."),
    "cycle": (("column",), "{0} repeats every * rows."),
    "decides": (("key", "decided"), "{0} decides {1}."),
    "inside_optional": (("field", "present"), "{0} is *where {1} is absent."),
    "mask_in_boxes": (("column", "others"), "The objects of {0} lie inside the boxes of {1}."),
    "matches_picture": (("column", "others"), "{0} fits {1} better than *"),
    "missing_follows": (("follower", "leader"), "Whether {0} is missing follows from {1}."),
    "missing_together": (("follower", "leader"), "{0} is missing exactly where {1} is."),
    "missing_with": (("follower", "leader"), "{0} is * missing where {1} is."),
    "one_hot_group": (("members",), "* one of {0}* is 1."),
    "sum": (("total", "first", "second"), "{0} is {1} plus {2}."),
    "token_count": (("count", "tokens"), "{0} is the number of tokens in *{1}*"),
    "token_labels": (("labels", "tokens"), "{0} repeats {1}*"),
    "token_mask": (("mask", "tokens"), "{0} marks where *|{0} is * on the tokens of {1}*|{0} follows {1}: *"),
    "token_positions": (("positions", "tokens"), "{0} numbers the tokens of {1} from *"),
}


def migrate(top: Json, model: Json) -> None:
    """Give the lines of `top["rules"]` their ids. In place."""
    model["rule_lines"] = {
        sentence: id_of(rule)
        for rule in model.get("rules", ())
        for sentence in filter(_sentence_pattern(rule).fullmatch, top["rules"])
    }


def id_of(rule: Json) -> str:
    """As `Rule.id`."""
    return f"{rule['rule']}({', '.join(map(repr, _columns(rule)))})"


def _columns(rule: Json) -> list[str]:
    values = (rule[key] for key in _WORDING[rule["rule"]][0])
    return [name for value in values for name in ([value] if isinstance(value, str) else value)]


def _sentence_pattern(rule: Json) -> re.Pattern[str]:
    names = _columns(rule)
    if rule["rule"] == "inside_optional":
        names = [names[0].removesuffix("[missing]"), names[1].removesuffix(".present")]
    pattern = _WORDING[rule["rule"]][1].replace(".", r"\.").replace("*", ".*")
    return re.compile(pattern.format(*(re.escape(repr(name)) for name in names)))
