"""English stop words, and irregular forms that a stemmer can't join."""

import re

STOP_WORDS = frozenset(
    """
    a about above after again against all also am an and another any anything are aren't around as at be
    because been before being below between both but by can can't cannot could couldn't did didn't do does
    doesn't doing don't done down during each either else even ever few for from further get gets getting
    got had hadn't has hasn't have haven't having he her here hers herself him himself his how however i if
    in into is isn't it its itself just kind kinds let likely many may me mention mentioned might more most
    much must my myself neither no nor not now of off often on once only onto or other others our ours
    ourselves out over own please really same shall she should shouldn't so some something sort such than
    that the their theirs them themselves then there these they thing things this those through to too type
    types under until up upon us very was wasn't we were weren't what whatever when where whether which
    while who whom whose why will with within without won't would wouldn't yet you your yours yourself
    """.split()  # noqa: SIM905
)

# Stop words that other languages don't use, so that one of them shows a cue to be English.
TELLTALES = frozenset(
    "the what when where which who whom whose why how did does with and about that this".split()  # noqa: SIM905
)

# Each group starts with the plain form. Forms that are also common nouns ("saw", "left") are left out.
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch
    caught, child children, choose chose chosen, come came, die died dying, dig dug, draw drew drawn, drink
    drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
    find found, fly flew flown, foot feet, forget forgot forgotten, freeze froze frozen, give gave given, go
    went gone goes, grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, knife
    knives, know knew known, lead led, lend lent, lose lost, make made, man men, mean meant, meet met, mouse
    mice, pay paid, person people, ride rode ridden, run ran, say said, see seen, seek sought, sell sold,
    send sent, shelf shelves, shoot shot, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend
    spent, stand stood, steal stole stolen, swim swam, take took taken, teach taught, tell told, think
    thought, throw threw thrown, tooth teeth, understand understood, wake woke woken, wear wore worn, wife
    wives, win won, woman women, write wrote written
"""
PLAIN_FORMS = {form: group.split()[0] for group in _IRREGULAR.split(",") for form in group.split()[1:]}

FIRST_PERSON = frozenset({"i", "me", "my", "we", "our"})
SECOND_PERSON = frozenset({"you", "your"})

ASKS_WHEN = re.compile(r"\W*(when|how long|(in |on )?(what|which) (year|month|week|day|date|time))\b", re.I)
