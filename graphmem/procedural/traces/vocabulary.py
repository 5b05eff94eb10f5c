"""Words that describe a failure rather than name its subject, so that masking leaves them alone."""

import re

_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_A-Za-z]+")
_FUNCTION_WORDS = """
a about after again all already also am an and any are as at be because been before being but by can cannot
could did do does either else false few for from had has have he her here his how i if in into is it its
just like many may me more most much must my need neither no none nor not null of off ok okay on once one
only or other our out over please same she should so some such sure than thank thanks that the their them
then there these they this those to too true under until up us very want was we were what when where which
while who why will with without would yes yet you your
"""
_FAILURE_WORDS = """
aborted access account action address allowed amount api argument arguments attribute auth authentication
authorization available bad balance blocked body broken busy call card character check client closed code
column command conflict connect connection constraint content cpu credentials credit csv data database date
deadline denied directory disabled disk dns duplicate email empty entity eof error exceeded exception
exhausted exist exists expected expired failed failure field file forbidden format found full funds gateway
get gone header host html http https id ids implemented incorrect index input insufficient integer internal
invalid ip item json key large later length limit limited list lock locked long malformed max maximum memory
message method min minimum mismatch missing name network number object operation order page parameter parse
path payload payment permission permitted post precondition put query quota range rate read refused rejected
request requests required reset resource response retry schema server service session size space sql ssl
state status stock string supported syntax table time timed timeout tls token tool try type unable
unauthorized unavailable undefined unexpected unique unknown unprocessable unreachable unsupported url use
user utc valid validation value version wait write wrong xml
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
COMMON_WORDS = FUNCTION_WORDS | frozenset(_FAILURE_WORDS.split())

_ASKING_FOR_MORE = """
anything carry clarify come continue d detail details elaborate example examples expand explain further give
go going happened keep ll m mean next really repeat right s said say see show something t talk tell
"""
FOLLOW_UP_WORDS = FUNCTION_WORDS | frozenset(_ASKING_FOR_MORE.split())


def parts(name: str) -> list[str]:
    """The lower-case words of prose, snake_case or camelCase."""
    return [part.lower() for part in _PARTS.findall(name)]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
