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


# A cue that turns to what its addressee said: "what did you suggest", "the book you told me of".
ASKS_OF_YOU = re.compile(
    r"\b(did|have|had) you\b|\byou(['’]ve| had| have)? (\w*[^\We]ed|said|told|gave|wrote|made|sent|found)\b"
    r"|\byour (\w+ )?(advice|answer|reply|response|suggestion|recommendation)",
    re.I,
)

ASKS_WHEN = re.compile(r"\W*(when|how long|(in |on )?(what|which) (year|month|week|day|date|time))\b", re.I)

# A cue that asks for help is a request, unless it looks back.
ASKS_FOR_HELP = re.compile(
    r"\b(recommend\w*|suggest\w*|should|tips|advice|ideas?|help me|for me|(can|could|would) (you|i)"
    r"|how (do i|to))\b",
    re.I,
)
LOOKS_BACK = re.compile(r"\b(did|was|were|have i|has|had|remind|summar\w+|conversations?)\b", re.I)

# What holds until it is taken back: a liking, a dislike, or an instruction such as "Always answer briefly".
STANDING = re.compile(
    r"(?:^|[.!?] )(?:please )?(?:always|never|from now on)\b"
    r"|\bi(?:['’]m| am| have(?: an?)?)?(?: \w+){0,2}? (?:prefer|love|hate|dislike|avoid|enjoy|refuse|allerg"
    r"|intoleran|aversion|(?:can['’]t|cannot) (?:stand|eat)|(?:don['’]t|do not) (?:like|eat|want))"
    r"|\bi (?:\w+ly )?(?:like|always|only|never)\b|\bmy favou?rite",
    re.I,
)
# It has one of these terms, which are much quicker to look for.
STANDING_CLUES = frozenset(
    """
    alway never now prefer love hate dislik avoid enjoy refus allerg allergi intoler avers stand eat like want
    onli favorit favourit
    """.split()  # noqa: SIM905
)

# The terms that word a request, and don't say what it is about
REQUESTING = frozenset(
    "recommend suggest advic tip idea help good best look want provid show give tell explain".split()  # noqa: SIM905
)
