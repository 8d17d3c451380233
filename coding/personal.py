"""Finds wordings that may name or identify a person, to be checked before they are public."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from coding.words import unaccented

REDACTED = "(redacted)"

_PATTERNS = {
    "an e-mail address": re.compile(r"(?i)\w ?(@|[(\[]at[)\]]) ?[\w-]+ ?(\.| dot )[a-z]{2}"),
    "a web address or user name": re.compile(
        r"(?i)https?://|www\.|\w\.(com|org|net)\b|(?<!\w)@\w{2}"
    ),
    "a street address": re.compile(
        r"(?i)\b\d+ (\w+ ){1,2}(street|st|road|rd|avenue|ave|lane|drive)\b"
        r"|(\b(calle|avenida|via|rue) (\w+ ){1,3}|stra(ss|ß)e |str\. ?)\d"
    ),
    "a phone number, date or id": re.compile(
        r"(\d[ ./()-]{0,2}){7}|\b\d\d?[./-]\d\d?[./-]\d\d"
        r"|\b(?=(?:[^\W\d]*\d){4})(?=\d*[^\W\d])\w{8,}"
    ),
}
# Quantities and spans of years, which would otherwise pass for phone numbers.
_AMOUNT = re.compile(r"(?<![\d.-])(\d{1,3}([,. ]?000)+|(1\d|20)\d\d ?- ?(1\d|20)\d\d)(?![\d-])")
_INTRODUCTION = re.compile(
    r"(?i:\b(my name is|me llamo|mi chiamo|ich hei(ss|ß)e|je m.appelle)) \w"
    r"|\b(?i:mrs?|ms|dr|prof|sra?|herr|frau|mme)\.? [A-ZÀ-Þ]"
)
_WORD = re.compile(r"[^\W\d_]+")
# Common in English, Spanish, Italian, German and French, without those that are also plain words.
_GIVEN_NAMES = frozenset(
    """aaron adam ahmed alberto alejandra alejandro alessandro alex alexander alice amanda amy ana
    andrea andreas andres andrew angela anna anne anthony antonio ashley barbara ben brian camila
    carlos carmen carolina catalina catherine charles charlotte chiara chloe chris christopher
    claire claudia cristina daniel daniela dave david diego dieter eduardo edward elena elizabeth
    emily emma eric fatima felipe fernando francesca francesco francisco francois gabriel gabriela
    george giovanni giulia giuseppe hannah hans helen henry isabel isabella jacob jacques james
    jane jason javier javiera jennifer jessica joe john jonathan jorge jose joseph joshua juan
    julia julie jurgen karen kate kevin klaus laura lena leon linda lisa lucia lucy luigi luis
    lukas manuel margaret maria marie mario marta martin mary matias matteo matthew michael
    michelle miguel mike mohammed monica muhammad natalia nicolas nicole oliver olivia pablo paola
    paolo patricia paul paula pedro peter pierre rachel rebecca ricardo richard robert roberto
    rodrigo ryan sabine sam samuel sandra sara sarah sebastian sergio silvia simon sofia sophie
    stefan stephen steve steven susan teresa thomas tom valentina william wolfgang""".split()  # noqa: SIM905
)
# A word that this many people wrote is public knowledge, such as Paris or Newton.
_WIDELY_KNOWN = 3
# Above this share of capitalised words, as in German, one capital says nothing.
_MANY_CAPITALS = 0.15


def personal_wordings(writers: Mapping[str, int]) -> dict[str, str]:
    """What each doubtful wording seems to hold. `writers` counts who wrote each wording."""
    words = {text: _WORD.findall(text) for text in writers}
    uses: Counter[str] = Counter()
    for text, own in words.items():
        for word in set(map(str.lower, own)):
            uses[word] += writers[text]
    inner = [word.istitle() for own in words.values() for word in own[1:]]
    capitals_tell = sum(inner) <= _MANY_CAPITALS * len(inner) + 10

    def has_name(text: str) -> bool:
        own = words[text]
        if any(unaccented(word.lower()) in _GIVEN_NAMES for word in own):
            return True
        rare = [w.istitle() and len(w) > 2 and uses[w.lower()] < _WIDELY_KNOWN for w in own]
        pair = any(a and b for a, b in pairwise(rare))
        return pair or (capitals_tell and any(rare[1:]))

    found = {}
    for text in writers:
        plain = _AMOUNT.sub(" amount ", text)
        if kind := next((kind for kind, form in _PATTERNS.items() if form.search(plain)), None):
            found[text] = kind
        elif writers[text] < _WIDELY_KNOWN and (_INTRODUCTION.search(text) or has_name(text)):
            found[text] = "a name"
    return dict(sorted(found.items(), key=lambda item: (item[1] == "a name", item[0])))
