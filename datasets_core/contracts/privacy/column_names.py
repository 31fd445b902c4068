"""What a column's name tells of the entity that it may identify."""

from __future__ import annotations

import re

_PEOPLE = (
    "patient|subject|subj|participant|respondent|person|people|individual|user|customer|client|member|employee|worker"
    "|student|pupil|child|mother|household|family|author|speaker|player|driver|doctor|physician|teacher|owner|buyer"
    "|seller|donor|guest|passenger|borrower|applicant|rater|reviewer|annotator|sender|recipient|account"
)
_THINGS = (
    "town|city|county|state|province|region|country|nation|continent|district|neighbou?rhood|zip|zipcode|postcode"
    "|postal|airport|origin|dest|destination|station|product|item|brand|model|type|category|class|label|genre|species|language|currency"
    "|department|status|fold|split|year|month|week|day|hour"
)
_ENDING = "(_?(id|key|no|nr|num|number|code|name))?"
_PERSON = re.compile(rf"(^|_)({_PEOPLE}){_ENDING}$|^(id|idnr|pid|uid)$")
_THING = re.compile(rf"(^|_)({_THINGS}){_ENDING}$")
_KEY = re.compile(r"(^|_)(id|key|uid|uuid|guid)$")
_IDENTIFIER = re.compile(r"(^|_)(birth\w*|born|dob|phone|mobile|ssn|passport|iban|imei)(_(no|num|number))?$")


def names_a_person(name: str) -> bool:
    """As `patient`, `userId` or `order.customer_no` do."""
    return bool(_PERSON.search(_words(name)))


def names_a_thing(name: str) -> bool:
    """A place, a product, a class or a date. Those have values of their own too, which need no protection."""
    return bool(_THING.search(_words(name)))


def names_a_key(name: str) -> bool:
    return bool(_KEY.search(_words(name)))


def names_an_identifier(name: str) -> bool:
    """A number or a date by which a person can be found, such as a phone number or a birth date."""
    return bool(_IDENTIFIER.search(_words(name)))


def _words(name: str) -> str:
    """In small letters, with "_" between words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
