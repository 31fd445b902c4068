"""Telling personal names from a vocabulary, by their spelling and by what their column is called."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from .column_names import PEOPLE, words_of

#: A list of up to this many names is a vocabulary, such as the states of a country or the digits and letters.
SHORT_VOCABULARY = 64
_VALUES_LOOKED_AT = 500
# The list of given names is short, so it knows only a part of any real group of people.
_SHARE_WITH_A_GIVEN_NAME = 0.25

_CONTACT = re.compile(
    r"[^@\s]+@[^@\s]+\.\w+|^@\w{2,}$"  # an e-mail address, or a handle
    r"|^\d{3}-\d\d-\d{4}$|^[A-Z]{2}\d\d( ?[A-Z\d]{4}){3,}"  # a social security number, or an IBAN
    r"|^\d{1,3}(\.\d{1,3}){3}$|^([\dA-Fa-f]{2}:){5}[\dA-Fa-f]{2}$"  # an IP or MAC address
    r"|^(Mr|Mrs|Ms|Miss|Dr|Prof)\.? [A-Z]|, (Mr|Mrs|Ms|Miss)\.? "  # a title before a name
)
_PHONE = re.compile(r"\+?\(?\d[\d ()./-]{6,}\d( ?(x|ext\.?) ?\d+)?")
# What has a phone number's characters and is none: a date, a range of years or amounts, a decimal number.
_NO_PHONE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?( \d+)?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d+\.\d+|\d+ ?- ?\d+")
_LEAST_PHONE_DIGITS = 9
_STREET = re.compile(
    r"\b\d+\w?,? (\S+ ){1,3}(st|street|rd|road|ave|avenue|lane|ln|drive|dr|way|blvd|boulevard|court|ct|place|close)\b"
    r"|\b\d+,? (rue|avenue|boulevard|calle) |^(via|calle|rua) \D+ \d+|(stra(ss|ß)e|str\.|weg|gasse|straat|gatan) \d+"
    r"|\b(apt|suite|p\.?o\.? box)\.? \d+",
    re.IGNORECASE,
)

# These are matched against a column's words, in lower case and joined by "_".
_PERSONAL_COLUMN = re.compile(
    rf"(^|_)({PEOPLE})s?(_?(name|id|login|handle)s?)?(_\d+)?$"
    r"|(^|_)(first|last|full|given|family|middle|maiden|sur|fore|nick|screen|display|f|l)_?names?$"
    r"|(^|_)(e_?mail|(tele|cell_?)?phone|mobile|fax|ssn|passport|iban|address|addr|street|login|social_security)"
    r"(e?s)?(_?(number|no|num|address|name|line)?_?\d*)$"
    r"|(^|_)(created|updated|modified|written|posted|submitted|reviewed)_by$|(^|_)assigned_to$"
)
# A column such as "phone" or "customer" may only say whether there is one, or of what sort.
_ANSWERS = re.compile(
    r".?|yes|no|true|false|none|unknown|other|new|old|returning|existing|mobile|cellular|telephone|landline|home|work"
    r"|urban|rural|paved?|gravel|male|female|low|medium|high|(first|second|third)( \w+)?",
    re.IGNORECASE,
)
_TITLES = frozenset({"mr", "mrs", "ms", "miss", "mx", "master", "dr", "prof", "herr", "frau", "mme", "mlle"})
_CAPITALISED = re.compile(r"[^\W\d_a-z][^\W\d_]*\.?([ _,'-]+[^\W\d_a-z][^\W\d_]*\.?){0,3}")

# Common in several languages. Those that are also flowers, months, towns or everyday words are left out.
_GIVEN_NAMES = frozenset(
    re.findall(
        r"\w+",
        """
        aaron abdul adam adrian ahmed aisha alan albert alejandro alex alexander alexandra ali alice alicia amanda amir
        amit amy ana andrea andreas andrew angela ann anna anne anthony antonio arjun arthur ashley barbara ben benjamin
        beth betty bill bob brandon brenda brian bruce carl carla carlos carmen carol caroline catherine charles chloe
        chris christian christina christine christopher claire claudia colin craig cynthia dan daniel danielle dave
        david deborah debra dennis diana diane diego dmitri donald donna dorothy douglas edward elena eli elizabeth
        ellen emily emma eric erica erik erin ethan eva eve fatima fernando francesco francisco frank fred gabriel gary
        george gerald giovanni giulia giuseppe gregory hannah hans harold harry hassan heather helen henry hiroshi hugo
        ian ibrahim igor ingrid irina isabel isabella ivan jack jacob jacqueline james jamie jan jane janet jason javier
        jean jeff jeffrey jennifer jeremy jerry jessica jim joan joao joe johann john jonathan jorge jose josé joseph
        joshua joyce juan judith judy julia julie justin karen karl kate katherine kathleen kathryn katie keith kelly
        ken kenji kenneth kevin kimberly klaus kyle larry lars laura lauren lee liam linda lisa lori luca lucas lucy
        luis luke manuel marco margaret maria maría marie mario mark marta martha martin mary matt matthew megan mehmet
        mei melissa mia michael michelle miguel mike mohamed mohammed monica muhammad nancy natalia natalie nathan
        nicholas nicole nina noah olga oliver olivia omar oscar pablo pamela patricia patrick paul paula pedro peter
        philip pierre priya rachel rahul raj ralph raymond rebecca ricardo richard robert roberto roger ronald roy ruth
        ryan sam samantha samuel sandra sara sarah scott sean sergei sergio shannon sharon shirley simon sophia sophie
        stefan stephanie stephen steve steven sue susan takashi tammy teresa terry thomas tiffany tim timothy tina todd
        tom tony tyler valerie vanessa victor vincent vladimir walter wayne wei wendy william wolfgang yuki yusuf
        zachary zelda zoe
        """,
    )
)


def looks_personal(column_name: str, values: Sequence[str]) -> bool:
    """Whether texts name people, or ways to reach them.

    Args:
        column_name: What their column is called, or "" if they have none.
        values: The texts. Repeats do not count.

    >>> looks_personal("note", ["ann@example.org"]), looks_personal("author", ["Quenneville", "Okoro"])
    (True, True)
    >>> looks_personal("product_name", ["Desk Lamp", "Chair"]), looks_personal("phone", ["yes", "no"])
    (False, False)
    """
    distinct = sorted({value.strip() for value in set(values)} - {""})
    if not distinct:
        return False
    looked_at = distinct[:: -(-len(distinct) // _VALUES_LOOKED_AT)]

    def share(test: Callable[[str], object]) -> float:
        return sum(bool(test(value)) for value in looked_at) / len(looked_at)

    if share(_is_a_contact) >= 0.5:
        return True
    with_a_given_name = share(_has_a_given_name)
    if with_a_given_name >= _SHARE_WITH_A_GIVEN_NAME and with_a_given_name * len(looked_at) >= min(2, len(looked_at)):
        return True
    words = "_".join(words_of(column_name))
    if words in ("name", "names"):
        return share(_CAPITALISED.fullmatch) > 0.5 or len(distinct) > SHORT_VOCABULARY
    return bool(_PERSONAL_COLUMN.search(words)) and share(_ANSWERS.fullmatch) < 0.5


def are_titles(values: Sequence[str]) -> bool:
    """Whether most are forms of address, which are the one piece of a name that is nobody's own."""
    return 2 * sum(value.lower().rstrip(".") in _TITLES for value in values) > len(values)


def _is_a_contact(text: str) -> bool:
    if _PHONE.fullmatch(text) and not _NO_PHONE.fullmatch(text):
        return sum(map(str.isdigit, text)) >= _LEAST_PHONE_DIGITS
    return bool(_CONTACT.search(text) or _STREET.search(text))


def _has_a_given_name(text: str) -> bool:
    """Of "Ann", "ann_smith", "AnnSmith" and "Smith, Ann"."""
    surname, _, given = text.rpartition(", ")
    words = [word for word in words_of(given) if not word.isdigit()]
    return 0 < len(words) + len(surname.split()) <= 4 and bool(words) and words[0] in _GIVEN_NAMES
