"""What a column's name tells of the entity that it may identify."""

from __future__ import annotations

import re

from ...schema.spec import LABEL_NAMES

PEOPLE = (
    "user|customer|client|patient|person|people|employee|student|member|author|owner|doctor|physician|nurse|teacher"
    "|driver|passenger|player|speaker|sender|recipient|reviewer|annotator|applicant|participant|contact|manager"
    "|guest|buyer|seller|assignee|reporter|borrower|tenant|donor|mother|father|spouse|child|respondent|pupil|rater"
)
# These too are the keys of people, but their text may as well be a topic or a type.
_PEOPLE_OR_TOPICS = "subject|subj|individual|worker|household|family|account"
_THINGS = (
    "town|city|county|state|province|region|country|nation|continent|district|neighbou?rhood|zip|zipcode|postcode"
    "|postal|airport|origin|dest|destination|station|product|item|brand|model|type|category|class|label|genre|species|language|currency"
    "|department|status|fold|split|year|month|week|day|hour"
)
_ENDING = "_?(id|key|no|nr|num|number|code|name)"
# After other words it takes an ending to make a key: "years_with_manager" is none.
_ROLE = f"({PEOPLE}|{_PEOPLE_OR_TOPICS})"
_PERSON = re.compile(rf"^({_ROLE}|id|idnr|pid|uid)$|(^|_){_ROLE}{_ENDING}$")
_THING = re.compile(rf"(^|_)({_THINGS})({_ENDING})?$")
_KEY = re.compile(r"(^|_)(id|key|uid|uuid|guid)$")
_IDENTIFIER = re.compile(r"(^|_)(birth\w*|born|dob|phone|mobile|ssn|passport|iban|imei)(_(no|num|number))?$")
# As in "fine_label", "label_ids" and "next_sentence_labels".
_LABEL = re.compile(r"(^|[\W_])label(s|_?ids?|_?idx)?$", re.IGNORECASE)

_SAY_ONLY_TABLE = ("dataset", "data", "table", "tbl", "dim", "list", "info")
_PLURALS = (("ies$", "y"), ("es$", ""), ("s$", ""), ("people$", "person"))


def is_named_as_a_label(name: str) -> bool:
    return name.lower().rpartition(".")[2] in LABEL_NAMES or bool(_LABEL.search(name))


def names_a_person(name: str) -> bool:
    """As `patient`, `userId` or `order.customer_no` do."""
    return bool(_PERSON.search(_words(name.rpartition(".")[2])) or _PERSON.search(_words(name)))


def names_a_thing(name: str) -> bool:
    """A place, a product, a class or a date. Those have values of their own too, which need no protection."""
    return bool(_THING.search(_words(name)))


def names_a_key(name: str) -> bool:
    return bool(_KEY.search(_words(name)))


def names_an_identifier(name: str) -> bool:
    """A number or a date by which a person can be found, such as a phone number or a birth date."""
    return bool(_IDENTIFIER.search(_words(name)))


def singulars_of(table: str) -> set[str]:
    """What one row of a table may be called, as words joined by "_".

    >>> {"category", "product_category"} <= singulars_of("shop_ProductCategories_dataset")
    True
    """
    words = [word for word in words_of(table) if word not in _SAY_ONLY_TABLE]
    endings = {"_".join(words[start:]) for start in range(len(words))}
    return endings | {re.sub(plural, singular, each) for each in endings for plural, singular in _PLURALS}


def words_of(name: str) -> list[str]:
    """The runs of letters and of digits, in lower case.

    >>> words_of("billingAddress_2")
    ['billing', 'address', '2']
    """
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _words(name: str) -> str:
    return "_".join(words_of(name))
