"""Text as terms, in any script. What a user writes is only ever split into words, and never parsed."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

LONGEST_WORD_BYTES = 200

ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(LONGEST_WORD_BYTES))
    .filter(Filter.lowercase())
    .filter(Filter.stemmer("english"))
    .build()
)
_UNSTEMMED = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.lowercase()).build()

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
_KANA_AND_HANGUL = "\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
_SOUTH_EAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
_UNSPACED = re.compile(f"[{_HAN}{_KANA_AND_HANGUL}{_SOUTH_EAST_ASIAN}]+")
_A_WORD_ALONE = re.compile(f"[{_HAN}]")
_ARABIC_ARTICLE = re.compile(r"\b(?:[\u0648\u0628\u0643\u0641]?\u0627\u0644|\u0644\u0644)(?=\w{2})")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_KANA_VOICING = "\u3099\u309a"
_TATWEEL = "\u0640"
_STROKED = dict(zip("øłđðħı", "olddhi", strict=True))

# English words that say little about what a task is about. Other languages rely on how common a term is.
_STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being both but by can could d did do does
    doing for from had has have having he her hers him his how i if in into is it its just ll m me might more
    most must my of on or our please re s shall she should so some such t than that the their them then there
    these they this those to us ve very was we were what when where which while who whom whose why will with
    would you your""".split()  # noqa: SIM905
)

# What a stemmer cannot see: a task asks "when did she go", and the claim says "went".
_IRREGULAR = """become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank drunk,
    drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found,
    fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given,
    go goes went gone, grow grew grown, hear heard, hide hid hidden, hold held, keep kept, know knew known,
    lead led, learn learnt, lend lent, lose lost, make made, man men, mean meant, meet met, pay paid,
    person people, ride rode ridden, run ran, say said, see saw seen, seek sought, sell sold, send sent,
    sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    swim swam, take took taken, teach taught, tell told, think thought, throw threw thrown,
    understand understood, wear wore worn, win won, woman women, write wrote written"""
_FORMS = {form: group for group in map(tuple, map(ANALYZER.analyze, _IRREGULAR.split(","))) for form in group}

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


class Terms(NamedTuple):
    wanted: list[str]
    dropped: int


def indexable(text: str) -> str:
    """Ready for `ANALYZER`. Scripts written without spaces become single characters and overlapping pairs."""
    if text.isascii():
        return text
    return _UNSPACED.sub(lambda run: f" {' '.join([*run[0], *_pairs(run[0])])} ", _folded(text))


def terms_in(text: str) -> set[str]:
    return set(ANALYZER.analyze(indexable(text)))


def query_terms(text: str, *, whole_words: bool = False) -> Terms:
    """With `whole_words`, one Chinese character of a longer run is not a match by itself."""

    def split(run: re.Match[str]) -> str:
        alone = [] if whole_words else _A_WORD_ALONE.findall(run[0])
        return f" {' '.join([*alone, *_pairs(run[0])] or run[0])} "

    words = list(
        dict.fromkeys(_UNSTEMMED.analyze(text if text.isascii() else _UNSPACED.sub(split, _folded(text))))
    )
    idle = _STOP_WORDS if "May" in text else _STOP_WORDS | {"may"}
    telling = [word for word in words if word not in idle] or words
    return Terms(list(dict.fromkeys(ANALYZER.analyze(" ".join(telling)))), len(words) - len(telling))


def forms(term: str) -> tuple[str, ...]:
    """The terms that count as this one."""
    return _FORMS.get(term) or (term,)


def has_all(text: str, terms: Collection[str]) -> bool:
    """Whether it has each term, in any of its forms."""
    present = terms_in(text)
    return not any(present.isdisjoint(forms(term)) for term in terms)


def without(text: str, terms: Collection[str]) -> str:
    return " ".join(word for word in text.split() if terms_in(word).isdisjoint(terms))


def month_of(instant: str) -> str:
    """As a task would name it."""
    return f"{_MONTHS[int(instant[5:7]) - 1]} {instant[:4]}"


def _pairs(run: str) -> list[str]:
    return [run[n : n + 2] for n in range(len(run) - 1)]


def _folded(text: str) -> str:
    """Without case, accents, vowel points or invisible marks."""
    bare = _NOT_ASCII.sub(lambda found: _plain(found[0]), unicodedata.normalize("NFKD", text).casefold())
    return _ARABIC_ARTICLE.sub("", unicodedata.normalize("NFC", bare))


@cache
def _plain(character: str) -> str:
    if character == "\u200b":
        return " "
    invisible = unicodedata.category(character) == "Cf" or character == _TATWEEL
    if invisible or (unicodedata.combining(character) and character not in _KANA_VOICING):
        return ""
    return _STROKED.get(character, character)
