"""The English that search knows: stop words, common words, irregular forms, traits of a turn."""

import re

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any anything are as at be because been before being
    both but by can could did do does doing done during each either else ever for from had has have
    having he her here hers herself him himself his how i if in into is it its itself just kind
    kinds let like likely many may me might more most much must my myself of on once one or other
    our ours over please shall she should so some something such than that the their theirs them
    happen happened happens mention mentioned said say tell told
    then there these they thing things this those through to too up us very was we were what when
    where whether which while who whom whose why will with would you your yours
    """.split()  # noqa: SIM905 - a paragraph of words is easier to keep than a list
)

# A small store cannot tell that these are common, since each may be in only one of its memories.
EVERYDAY = frozenset(
    """
    add ahead always ask avoid back bad best better big call change check come continue day
    down draft end every explain find first fix follow get give go good great have hello help hi
    keep know last little live long look made make mean need never new next no not now off ok okay
    old only out own part place put really right run same see set show small start still stop sure
    take thank thanks think time try turn two use used using want way well without work write yes
    """.split()  # noqa: SIM905
)

# Each entry is a plain form followed by the forms that a stemmer cannot reduce to it.
_FORMS = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn,
    drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
    fight fought, find found, fly flew flown, forget forgot forgotten, freeze froze frozen,
    get got gotten, give gave given, go went gone goes, grow grew grown, hang hung, hear heard,
    hide hid hidden, hold held, index indices, keep kept, know knew known, lead led, lose lost,
    make made, man men, mean meant, meet met, overwrite overwrote overwritten, pay paid,
    person people, rebuild rebuilt, rewrite rewrote rewritten, ride rode ridden, run ran,
    say said, see saw seen, sell sold, send sent, shoot shot, show shown, sing sang sung, sit sat,
    sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, swim swam,
    take took taken, teach taught, tell told, think thought, throw threw thrown,
    understand understood, wake woke woken, wear wore worn, win won, woman women,
    write wrote written
"""
PLAIN_FORM = {form: plain for plain, *forms in map(str.split, _FORMS.split(",")) for form in forms}

# Bit flags for the form of a conversation's turn, which hints at its worth as an answer.
ASKS = 1
ENDS_ASKING = 2
TELLS_WHEN = 4

_QUESTION_MARKS = ("?", "？")
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|the other day|(?:19|20)\d\d"
    r"|years|months|weeks|on [a-z]{3,6}day|(?:last|next|this) (?:night|week|weekend|month|year"
    r"|summer|winter|spring|fall|autumn|[a-z]{3,6}day|mon|tues?|wed|thu|fri|sat|sun))\b"
)


def traits_of(turn: str) -> int:
    """The sum of the flags above that hold."""
    return (
        ASKS * any(mark in turn for mark in _QUESTION_MARKS)
        + ENDS_ASKING * turn.rstrip().endswith(_QUESTION_MARKS)
        + TELLS_WHEN * bool(_TIME.search(turn.lower()))
    )
