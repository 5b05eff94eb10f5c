"""The reader's English, as data. To teach it a word, add the word to the tag that has its meaning.

A phrase matches with any endings, and the longest phrase wins. Articles and possessives are not matched.
"""

from enum import Enum, auto


class Tag(Enum):
    # What the space and the readers of times and numbers find.
    NAME = auto()
    STATE = auto()
    PERIOD = auto()
    LIMIT = auto()
    UNKNOWN = auto()
    # What is asked.
    WHAT = auto()
    LIST = auto()
    IF = auto()
    WHERE = auto()
    WHEN = auto()
    WHO = auto()
    HOW = auto()
    HOW_OFTEN = auto()
    HOW_LONG = auto()
    HOW_MANY = auto()
    HOW_MUCH = auto()
    AGO = auto()
    SHARE = auto()
    DIFFERENCE = auto()
    # Nouns.
    DAY = auto()
    WEEKDAY = auto()
    WEEK = auto()
    MONTH = auto()
    HOUR = auto()
    PART_OF_DAY = auto()
    TIME = auto()
    LENGTH = auto()
    TIMES = auto()
    SESSION = auto()
    PLACE = auto()
    EVENT = auto()
    THING = auto()
    PERSON = auto()
    STATUS = auto()
    READING = auto()
    # Choosing and comparing.
    FIRST = auto()
    LAST = auto()
    EARLIEST = auto()
    LATEST = auto()
    MOST = auto()
    MAJORITY = auto()
    LEAST = auto()
    LONGEST = auto()
    SHORTEST = auto()
    MORE = auto()
    LESS = auto()
    OFTEN = auto()
    USUALLY = auto()
    AVERAGE = auto()
    TOTAL = auto()
    IN_ORDER = auto()
    EVERY_DAY = auto()
    EACH_DAY = auto()
    PER_DAY = auto()
    PER_WEEK = auto()
    PER_MONTH = auto()
    PER_HOUR = auto()
    EVERY = auto()
    ANY = auto()
    BOTH = auto()
    AND = auto()
    OR = auto()
    THAN = auto()
    NOT = auto()
    EXCEPT = auto()
    AWAY = auto()
    BETWEEN = auto()
    WHOLE = auto()
    # Time and order.
    NOW = auto()
    EVER = auto()
    FORMERLY = auto()
    BEFORE = auto()
    AFTER = auto()
    WHILE = auto()
    SINCE = auto()
    NEXT = auto()
    WILL = auto()
    # Verbs.
    IS = auto()
    WAS = auto()
    DO = auto()
    HAVE = auto()
    DOING = auto()
    HAPPEN = auto()
    SPEND = auto()
    GO = auto()
    ARRIVE = auto()
    START = auto()
    STOP = auto()
    FINISH = auto()
    LEAVE = auto()
    PUT = auto()
    MOVE = auto()
    SEE = auto()
    USE = auto()
    HOLD = auto()
    SAY = auto()
    CHANGE = auto()
    ODD = auto()
    # Words that hold a sentence together.
    SELF = auto()
    AT = auto()
    OF = auto()
    FILLER = auto()


PHRASES: dict[Tag, str] = {
    Tag.WHAT: "what, which, whats, what kind of, what sort of, what type of, which one, which of",
    Tag.LIST: """complete list, full list, comprehensive list, figure out, estimate, state all, list, list of,
        tell me, tell us, show me, show, give me, give, name, describe, provide, recall, enumerate, identify,
        find, find out, summarize, summarise, summary of, recap, remind me, consider, think about, think of,
        think back to, reflect on, look at, look back at, report, outline, recount, compile, do you know, do
        you remember, do you recall, i want to know, i would like to know, i wonder, let me know, calculate,
        determine, specify, indicate, detail, account of, overview of, rundown of, check""",
    Tag.IF: "if, whether, is it true that",
    Tag.WHERE: "where, whereabouts, wheres",
    Tag.WHEN: "when, whenever",
    Tag.WHO: "who, whom, who all",
    Tag.HOW: "how",
    Tag.HOW_OFTEN: """how often, how frequently, how frequent, how regularly, frequency, frequency of, count,
        count of""",
    Tag.HOW_LONG: "how long, how much longer, for how long",
    Tag.HOW_MANY: "how many, number of",
    Tag.HOW_MUCH: "how much",
    Tag.AGO: "how long ago, how long since, how long has it been since, how much time has passed since",
    Tag.SHARE: "percentage, percent, per cent, proportion, share of, fraction, portion of",
    Tag.DIFFERENCE: "difference, compare, comparison",
    Tag.DAY: "day, days, date, dates",
    Tag.WEEKDAY: "day of week, days of week, weekday, weekdays, day in week, days in week",
    Tag.WEEK: "week",
    Tag.MONTH: "month",
    Tag.HOUR: "hour, hour of day, hours of day",
    Tag.PART_OF_DAY: "part of day, period of day, parts of day",
    Tag.TIME: "time, time of day, moment, point, timestamp, clock time",
    Tag.LENGTH: """amount of time, length of time, duration, length, hours, minutes, mins, hrs, seconds,
        amount, time spent, hours and minutes""",
    Tag.TIMES: "times, occasions, instances, occurrences, trips, visits to, times of day",
    Tag.SESSION: """time frame, timeframe, time span, episode, segment, nonstop, session, interval, stretch,
        stretch of time, period, period of time, spell, bout, instance, continuous, continuously, in one go,
        at time, at once, straight, single, uninterrupted, block, each time, per session, per visit, in one
        sitting, occasion, occurrence, trip, time period""",
    Tag.PLACE: "place, places, location, room, rooms, area, spot, venue, site, space, setting",
    Tag.EVENT: """posture, position, event, activity, action, experience, happening, task, incident, exploit,
        behavior, behaviour""",
    Tag.THING: "thing, things, object, item, entity, stuff, device, sensor, contents",
    Tag.PERSON: """everyone, everybody, person, people, protagonist, character, individual, participant,
        attendee, visitor, names of people""",
    Tag.STATUS: "state, status, condition",
    Tag.READING: "reading, value, level, measurement, degrees",
    Tag.FIRST: "first, first time, initially, initial, originally, very first, for first time",
    Tag.LAST: "last, last time, most recent, most recently, most recent time, final, newest, for last time",
    Tag.EARLIEST: "earliest, soonest",
    Tag.LATEST: "latest",
    Tag.MOST: """greatest number of, largest number of, most, maximum, max, highest, greatest, largest,
        biggest, top, peak, busiest, predominant, dominant, primary, favorite, favourite, most time consuming,
        highest number of""",
    Tag.MAJORITY: "majority, majority of, most of, bulk of, mostly, mainly, primarily, predominantly",
    Tag.LEAST: "least, fewest, minimum, min, lowest, smallest, quietest",
    Tag.LONGEST: "longest",
    Tag.SHORTEST: "shortest, briefest, quickest",
    Tag.MORE: "more, longer, greater, higher",
    Tag.LESS: "less, fewer, shorter, lower",
    Tag.OFTEN: "often, frequently, frequent, common, commonly",
    Tag.USUALLY: """ordinarily, as rule, most days, usually, usual, typically, typical, normally, generally,
        tend to, habitually, regularly""",
    Tag.AVERAGE: "average, on average, mean, avg",
    Tag.TOTAL: """sum, aggregate, collectively, in sum, total, in total, in all, overall, altogether,
        combined, cumulative, sum of, all together""",
    Tag.IN_ORDER: """in order, chronological order, chronologically, in sequence, sequence of, order of,
        earliest to latest, first to last, oldest to newest, earliest to most recent, ordered, sorted, start
        to finish, in what order, in which order, sequentially""",
    Tag.EVERY_DAY: """every day, everyday, every single day, all days, all week, every day of week, day after
        day""",
    Tag.EACH_DAY: "each day, each day of week, day by day, by day, for each day",
    Tag.PER_DAY: "per day, per night, daily, on daily basis, nightly",
    Tag.PER_WEEK: "per week, weekly, each week, every week",
    Tag.PER_MONTH: "per month, monthly, each month, every month",
    Tag.PER_HOUR: "per hour, hourly",
    Tag.EVERY: "every, each",
    Tag.ANY: """any kind of, any sort of, any type of, any form of, any, all, some, anything, something,
        anywhere, everything, everywhere, any of, all of""",
    Tag.BOTH: "both",
    Tag.BETWEEN: "between, among",
    Tag.WHOLE: "whole, entire, full, all of time, always",
    Tag.AND: "and, as well as, plus, and also",
    Tag.OR: "or",
    Tag.THAN: "than, versus, vs, compared to, compared with, as opposed to",
    Tag.NOT: "not, never, no, without, skip, miss, fail to, none, zero",
    Tag.EXCEPT: "except, except for, besides, other than, apart from, aside from, excluding, not counting",
    Tag.AWAY: "away from, outside of, out of, not at, not in",
    Tag.NOW: """now, right now, currently, current, at present, presently, at moment, still, these days,
        nowadays""",
    Tag.EVER: "ever, at all, at any point, at any time, so far, at some point, yet, already, anytime",
    Tag.FORMERLY: "previously, previous, formerly, former, used to, in past, before that, earlier, ex",
    Tag.BEFORE: """before, prior to, right before, just before, immediately before, directly before, precede,
        leading up to""",
    Tag.AFTER: "after, following, follow, right after, just after, immediately after, directly after",
    Tag.WHILE: "while, whilst, during, at same time as",
    Tag.SINCE: "since",
    Tag.NEXT: "next",
    Tag.WILL: "will, likely, likely to, probably, predict, expected to, expect",
    Tag.IS: "is, are, am",
    Tag.WAS: "was, were, been, be, being",
    Tag.DO: "do, does, did",
    Tag.HAVE: "have, has, had, having",
    Tag.DOING: """accomplish, get done, conduct, pursue, indulge in, partook, practice, doing, done, up to,
        perform, engage, participate, partake, take part, involve, involvement, attend, carry out, undertake,
        busy with, occupied with, experienced, get up to""",
    Tag.HAPPEN: """exist, happen, happened, occur, take place, go on, going on, transpire, unfold, held, host,
        come, came""",
    Tag.SPEND: """invest, allot, account for, use up, put in, put into, accumulate, clock, spend, spent,
        devote, dedicate, allocate, take, take up, lasted, stay, remain, occupy, consume, log, record, get,
        got""",
    Tag.GO: "go for, stop by, drop by, make it to, go, visit, travel, been to, frequented, head",
    Tag.ARRIVE: """arrive, arrival, get to, got to, get back, come back, come to, return, reach, enter, get
        in, get into, come in, go back, show up""",
    Tag.START: "start, begin, commence",
    Tag.STOP: "stop, end, quit, cease",
    Tag.FINISH: "finish, complete, wrap up",
    Tag.LEAVE: "leave, left, depart, departure, exit, get out of, got out of, get off, go out of",
    Tag.PUT: "put, placed, keep, kept, store, belong, can i find, can be found",
    Tag.MOVE: "move, relocate, moved around",
    Tag.SEE: """see, seen, saw, observe, spotted, sighted, sighting, detect, notice, appear, appearance,
        observed or mentioned, seen or mentioned, mentioned or observed, found""",
    Tag.USE: """use, used, usage, in use, trigger, activate, active, fire, operate, access, utilize, run,
        touch""",
    Tag.HOLD: "contain, hold, holds, inside",
    Tag.SAY: """say, talk, talk about, discuss, discussion, chat, chat about, speak, speak about, mention,
        tell, conversation, topic, subject, message, note, write, cover, bring up, go over, converse, told
        me""",
    Tag.CHANGE: "change",
    Tag.ODD: """unusual, odd, strange, weird, abnormal, anomaly, anomalous, out of ordinary, unexpected,
        suspicious""",
    Tag.SELF: "i, me, we, us, you, myself, yourself, user, someone, somebody, anyone, anybody",
    Tag.AT: "at, in, on, to, into, within, from, onto",
    Tag.OF: "of",
    Tag.FILLER: """whatsoever, would you say, personally, actively, physically, fully, particular, respective,
        corresponding, certain, given, tracked, logged, on record, for, with, by, about, over, throughout,
        through, across, around, up, down, in front of, back, that, this, these, those, it, they, them, he,
        she, him, there, here, then, please, can you, could you, would you, can, could, would, just, exactly,
        exact, approximately, roughly, actually, really, also, again, so, as, such, key, main, unique,
        distinct, different, separate, various, specific, specifically, relevant, related, relate, associated,
        connected, regarding, concerning, featuring, according to, based on, story, timeline, chronology,
        chronological, narrative, book, data, history, themselves, itself, himself, herself, known, present,
        located, situated, sort of, kind of, sorts of, kinds of, type of, course of, manage to, able to, make,
        hey, ok, okay, thanks, either, comprehensive, details, possible, together, ride, do i get to""",
}

# Tags whose words keep their meaning though a thing has the same name.
GRAMMAR = {Tag.WHAT, Tag.WHERE, Tag.WHEN, Tag.WHO, Tag.HOW, Tag.IS, Tag.WAS, Tag.DO, Tag.HAVE, Tag.AT, Tag.OF}
GRAMMAR |= {Tag.AND, Tag.OR, Tag.THAN, Tag.NOT, Tag.SELF, Tag.TIME, Tag.DAY, Tag.FIRST, Tag.LAST}

PRONOUNS = frozenset({"it", "he", "she", "him", "they", "them"})
ARTICLES = frozenset({"a", "an", "the", "my", "your", "our", "his", "her", "their", "its"})

# Patterns and what they are read as, before anything else.
_UNIT = "(day|week|month)"
REWRITES = {
    r"\bcan'?t\b": "can not",
    r"\b(did|do|does|was|were|is|are|have|has|had)n'?t\b": r"\1 not",
    r"\b(what|where|when|who|how|it|that|there)'s\b": r"\1 is",
    r"'ve\b": " have",
    r"'re\b": " are",
    r"'m\b": " am",
    r"'d like\b": " would like",
    r"'ll\b": " will",
    r"\b(?:go|goes|going|went|gone|get|got) to (?:bed|sleep)\b": "start sleeping",
    r"\b(?:fall|falling|fell) asleep\b": "start sleeping",
    r"\bbed ?time\b": "time start sleeping",
    r"\b(?:wake|wakes|woke|waking|woken)(?:[ -]?up)?\b": "stop sleeping",
    r"\b(?:get|got|getting) (?:up\b(?! to)|out of bed\b)": "stop sleeping",
    r"\b(?:get|gets|got|getting|come|came|coming) (?:back )?home\b": "arrive at home",
    r"\b(?:go|went|going|gone) out\b(?! of| for)": "go outside",
    r"\b(?:turn|switch)(?:ed|ing|s|es)? (on|off)\b": r"start \1",
    r"\b(?:turn|switch)(?:ed|ing|s|es)? ((?:\S+ ){1,4}?)(on|off)\b": r"start \1\2",
    r"\bleft (on|off|open|unlocked|running)\b": r"\1",
    rf"\b(?:in|on|during) an? (?:typical|average|normal|given) {_UNIT}\b": r"on average per \1",
    rf"\b(how (?:many|much|often|long)\b.*) (?:in|during) (?:a|one) {_UNIT}\b": r"\1 per \2",
    r"(?<!there )(?<!\bin )(?<!\bon )(?<!for )(?<!have )(?<!than )(?<!least )\ba (day|week|month|night)\b"
    r"(?! ago| back| before| after)": r"per \1",
    r"\bthe (?:user|person)\b(?! who| that)(?:'s)?": "i",
    r"\bearlier (today|this)\b": r"\1",
    r"\b(?:per|each|every) night\b": "per day",
    r"\bmain (activity|location|place)\b": r"most \1",
    r"\ball (day|night|morning|afternoon|evening)\b(?: long)?": r"whole \1",
    r"\bdays out of\b": "days of",
    r"\blocate\b": "find",
    r"\b(where (?:do|does) .*)\bbelong\b(?=\W*$)": r"\1usually stay",
    r"\bhow many (?:days|hours|minutes|weeks) (ago|since)\b": r"how long \1",
    r"\boutside (the|my) (house|home)\b": r"outside of \1 \2",
    r"\b(cook|cooks|cooked|cooking|eat|eats|ate|eating) (?:my |a |the |some |any )?(?:food|meals?)\b": r"\1",
    r"\b(clean(?:ed|ing)?) (?:up )?(?:my|the) (?:house|home|apartment)\b": r"\1",
    r"\b(many|which|what) night(s?)\b": r"\1 day\2",
    r"\bon (mon|fri|sun)\b": r"on \1day",
    r"\bon tues?\b": "on tuesday",
    r"\bon weds?\b": "on wednesday",
    r"\bon thu(?:rs?)?\b": "on thursday",
    r"\bon sat\b": "on saturday",
    r"\b(weekends? (?:or|than) )(?:during|in) the week\b": r"\1on weekdays",
    r"\b(?:during|in) the week( (?:or|than) (?:\w+ ){0,2}weekend)": r"on weekdays\1",
    r"\btime (?:goes|went) (?:to|into)\b": "time spent on",
    r"\b(is|was) different\b": "changed",
    r"\bhow (?:did|do|have) (?:i|you|we) spen[dt](?: (?:my|your|our|the) time)?\b": "what did i do",
    r"\bwhat (?:did|was) my (?:day|schedule|routine)(?: look like| like| consist of)?": "what did i do",
}

# Instructions on how to word the answer, which say nothing of what it is.
_TELLING = "describ|mention|list|nam|detail|giv|includ|explain|specify|provid|stat|referr|elaborat"
_SENTENCE = r"(?:^|(?<=[.?!] ))(?:please )?"
ASIDES = (
    rf"\bwithout (?:\w+ly )?(?:(?:{_TELLING})ing|going into)\b[^,.?!]*",
    r"\b(?:focus|focusing) (?:\w+ly |just )?on (?:what|the (?:action|event|activit|occur))[^.?!]*",
    r"\b(?:rather than|instead of|not|regardless of) (?:on )?(?:who|when|where|describing)\b[^.?!]*",
    rf"{_SENTENCE}(?:do not|no need to) (?:describe|mention|include|explain)\b[^.?!]*",
    rf"{_SENTENCE}include all relevant details\b[^.?!]*",
    r"\b(?:at|on|in) (?:this|that) (?:(?:time|date|day) and (?:place|location)|(?:place|location) and \w+)",
)

# Words for one thing. They count only where the space doesn't know the word that was used.
SYNONYMS = """
    bike, bicycle, cycle, cycling, bike ride, biking; tv, television, telly; fridge, refrigerator; exercise,
    work out, workout, exersize, excercise, training, physical activity; gym, fitness center, fitness centre;
    sleep, asleep, slumber, bed, slept; outside, outdoors, outdoor; inside, indoors; home, house, apartment,
    flat; internet, web, online, net; surf, browse; run, jog; walk, stroll, on foot; eat, meal, dine; cook,
    prepare food, make food, prepare meal, make meal, meal prep; clean, tidy, housework, chores, housekeeping;
    groom, personal care, hygiene; lie, lay, lying, laying, laid, lain, recline; sit, seated; class, lecture,
    lesson; school, campus, university, college; workplace, work, office, job, work place, place of work; lab,
    laboratory; computer, pc, laptop; shop, grocery shopping; drive, car; sofa, couch, settee; toilet, loo,
    wc, lavatory, restroom; stove, cooktop, hob, cooker; sink, basin; cupboard, cabinet; washing machine,
    washer; front door, main door, entrance door; living room, lounge, living, sitting room; phone, mobile,
    cellphone, smartphone; light, lamp; trash, rubbish, garbage, bin; glasses, spectacles; doughnut, donut;
    headset, headphones; theater, theatre; center, centre; st, saint; temperature, temp, thermometer;
    humidity, moisture, hygrometer; energy, electricity, kwh; live, reside, residence, dwell; born, birth,
    birthplace; work, employ, employer; manage, boss, supervisor; like, enjoy, love; marry, spouse, wife,
    husband; border, neighbour, neighbor; own, owner, belong; speak, language
"""

# The ends of compound words that are names by themselves: "Frontdoor" is a door.
COMPOUND_ENDS = ("door", "window", "light", "lamp", "machine", "pan", "pot", "shelf", "brush")

# A name can't do without one of these words: "home" is not the event "come home".
ESSENTIAL_WORDS = "come, go, get, leave, arrive, return, enter, exit, start, stop, end, no, not, away, out"

# The states in which a thing is in use.
ACTIVE_STATES = ("on", "open", "opened", "running", "active", "playing", "occupied", "detected", "true")
# Which states a word may stand for, where the entity lacks the word itself.
STATE_SYNONYMS = {
    "on": "running, active, playing, true",
    "open": "opened, on, true",
    "running": "on, active, true",
    "playing": "on",
    "occupied": "on, detected, true",
    "off": "idle, inactive, stopped, false",
    "closed": "shut, off, false",
    "shut": "closed, off, false",
    "locked": "",
    "unlocked": "",
}

# A thing that has been in one of a pair could have been in the other.
OPPOSITE_STATES = (("on", "off"), ("open", "closed"), ("locked", "unlocked"))

# Adjectives of readings: the quantity that each is about, and whether it means much of it.
QUALITIES = {
    "temperature": ("warm hot", "cold cool chilly"),
    "humidity": ("humid damp wet moist", "dry"),
    "illuminance": ("bright", "dark dim"),
    "noise": ("loud noisy", ""),
    "": ("high", "low"),
}

# Words with the stem of a phrase but not its meaning: "the second time" has nothing to do with seconds.
FALSE_FRIENDS = frozenset(
    {"second", "secondly", "timely", "shortly", "like", "likes", "liked", "likewise", "useful", "useless"}
)
