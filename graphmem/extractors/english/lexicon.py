"""The words that the rules know. All are lemmas in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CATEGORIES = {"PERSON": "person", "ORG": "organisation", "GPE": "place", "LOC": "place", "FAC": "place"}

# A relative or friend who is named gives the relation, and the word for them a `has_family` fact.
KIN = {
    word: relation
    for relation, words in {
        "has_parent": "mother mom mum mama father dad papa parent stepmother stepfather",
        "has_child": "son daughter child kid baby toddler stepson stepdaughter",
        "has_sibling": "brother sister sibling twin",
        "married_to": "wife husband spouse hubby",
        "has_partner": "girlfriend boyfriend partner fiance fiancee fiancé fiancée",
        "has_relative": "family aunt uncle cousin niece nephew grandmother grandma granny grandfather "
        "grandpa grandparent grandchild grandkid grandson granddaughter",
        "has_friend": "friend",
    }.items()
    for word in words.split()
}
# These also give a relation of their own word, such as `has_brother`.
BY_BLOOD = _words("has_parent has_child has_sibling has_relative")
PLAIN_KIN = dict.fromkeys(("mom", "mum", "mama"), "mother") | dict.fromkeys(("dad", "papa"), "father")
PETS = _words(
    """pet dog puppy pup cat kitten kitty horse pony rabbit bunny hamster gerbil ferret rat mouse bird
    parrot budgie goldfish turtle tortoise lizard gecko iguana snake retriever labrador poodle beagle
    terrier"""
)
BEINGS = PETS.union(KIN)
JOBS = _words(
    """accountant actor actress analyst architect artist attorney baker banker barista bartender builder
    carpenter cashier chef clerk coach consultant cook counselor dancer dentist designer developer doctor
    driver editor electrician engineer farmer firefighter guard hairdresser instructor janitor journalist
    lawyer librarian lifeguard manager mechanic midwife musician nanny nurse officer painter paramedic
    pharmacist photographer physician pilot plumber professor programmer receptionist researcher salesman
    scientist secretary soldier surgeon teacher technician therapist translator tutor vet veterinarian
    waiter waitress welder writer"""
)
POSTS = _words("job position internship")

LIKING = _words("like love enjoy adore prefer fancy")
DISLIKING = _words("hate dislike detest despise loathe")
FAVOURITE = _words("favorite favourite fav fave hobby passion")
KEEN = _words("fan lover passionate obsessed crazy keen interested addicted fond")
BECOMING = _words("go get turn become")
HAVING = _words("have own")
GAINING = _words("buy adopt rescue")
LOSING = _words("sell")
STOPPING = _words("stop quit")
WANTING = _words("want hope wanna")
PLANNING = _words("plan intend")
# What follows one of these is asserted only if the speaker is who thinks or says it.
AFFIRMING = _words(
    """know think guess mean realize realise admit say tell remember forget mention believe learn hear"""
)
# What follows one of these is not asserted.
DOUBTING = _words(
    """hope wish imagine pretend dream doubt wonder assume suppose claim ask bet fear worry deny want need
    expect lie joke write text suggest recommend seem look sound decide promise swear insist"""
)
REPORTING = _words("say write text reply shout whisper post tweet")
CONDITIONS = _words("""if unless whether suppose supposing provided assuming until till case whenever once""")
# With one of these, a clause is not meant literally, or not for sure.
HEDGES = _words("maybe perhaps hopefully almost nearly basically practically virtually")
UNREAL = _words("would 'd ’d could might may should must shall ought")
QUESTIONING = _words(
    """who what whats when where why how which do does did are is was were can could would will have has
    should"""
)
# Verbs that only manage the conversation.
TALK = _words(
    """think know guess mean say tell feel hope wish bet agree understand thank appreciate wonder believe
    remember forget suppose let seem look sound promise mind care ask talk happen apologize apologise relate
    imagine doubt"""
)
# Verbs that say nothing without an object.
LIGHT = _words(
    """be do have get make take see go try keep hear give put come find need use turn bring show start
    speak chat"""
)
# Verbs whose meaning is in the verb that follows them.
ASPECTS = _words("start begin finish keep continue")
PRAISE = _words("best greatest delicious yummy")
# Nouns that stand for nothing in particular.
VAGUE = _words(
    """thing stuff lot alot bit one kind type sort way time day night week weekend month year morning
    evening afternoon today tonight yesterday tomorrow moment hour minute while idea point clue question
    chance doubt fun luck dream goal journey heart progress support love help achievement story
    thought word life mind god gosh goodness pleasure bad best own self name opinion feeling problem trouble
    part rest side end blast ton bunch couple none plenty lol haha other much more sense place age look
    back"""
)
# How someone is just now, or how they take what was said.
MOODS = _words(
    """glad happy sorry sad excited sure fine good great ok okay alright well proud grateful thankful lucky
    tired busy ready curious stoked thrilled pumped able jealous afraid bored hungry right wrong bad awesome
    cool amazed impressed nervous alive young blessed hopeful certain confident positive new eager keen done
    same"""
)
# Words before a noun that add nothing to what it names.
FILLERS = _words(
    """favorite favourite fav own other new many few several much more some same whole such very only"""
)
# After "my", these say that the thing isn't had now.
NOT_PRESENT = _words("future ex late old former dream first next")
# A remark on what the other has said. An "I" or a "been" straight after it starts a sentence.
REMARKS = _words(
    "great good nice cool awesome amazing interesting fun funny okay ok fine lol haha yeah wow thanks too"
)
# These start a question, whatever comes before them.
QUESTION_OPENINGS = frozenset(
    {"how about", "what about", "how are", "what is", "what are", "what do", "do you", "are you", "have you"}
)
# Verbs that the tagger takes for plural nouns, with their lemmas.
LIKE_PLURALS = {"lives": "live", "works": "work", "likes": "like", "loves": "love", "studies": "study"}
# Someone who moves to one of these hasn't moved house.
ROOMS = _words("kitchen bedroom bathroom room hall hallway garden garage couch sofa desk table window side")
DWELLINGS = _words(
    """house home flat apartment condo studio loft cottage cabin bungalow villa mansion farm ranch dorm
    basement trailer van caravan boat houseboat townhouse city town village suburb country countryside"""
)
# Who is "a terrible cook" or "a nervous driver" doesn't name a job.
JUDGEMENTS = _words(
    """terrible awful bad poor lousy hopeless horrible decent good great nervous careful slow fast keen avid
    amateur aspiring wannabe retired former ex future worst best home armchair backseat"""
)
# Jobs that people also do for pleasure.
PASTIMES = _words("actor actress artist baker coach cook dancer driver musician painter photographer writer")
# Before an animal, these make it none.
ARTIFICIAL = _words("hot toy stuffed plush robot virtual imaginary rubber inner spirit")
# What people say in jest that they are allergic to.
CHORES = _words(
    """morning monday meeting work exercise housework paperwork commitment drama nonsense stupidity people
    talk email deadline spreadsheet jargon bullshit"""
)
# What someone who "is" it stays for years.
LASTING = _words(
    """vegan vegetarian pescatarian intolerant coeliac celiac diabetic asthmatic epileptic dyslexic autistic
    deaf blind colorblind colourblind disabled sober teetotal married single divorced widowed widow widower
    retired student mother mom mum father dad parent muslim jewish christian catholic hindu buddhist"""
)
JOBLESS = _words("fired sacked redundant unemployed jobless")
# Before a colon, these announce the speaker's own words, unless one of RELAYING hands over somebody else's.
ANNOUNCEMENTS = _words(
    """correction update news fyi btw ps p.s. note fact context background reminder remember edit confession
    myself thing mind record reference warning important intro sorry actually honestly"""
)
WRITING = _words(
    """write translate rewrite proofread paraphrase rephrase draft compose summarise summarize correct fix say
    repeat spell type"""
)
RELAYING = WRITING | _words("text send read tell reply post quote ask message email hear see get receive")
# What "this" or "the following" points at, where a text is handed over without a colon.
TEXTS = _words("sentence paragraph phrase text line passage essay letter draft translation example")
PRETENDING = _words("pretend imagine suppose assume roleplay")
FICTIONS = _words(
    "story novel game dream film movie script roleplay campaign scenario fantasy character minecraft sims"
)
OCCASIONS = _words("today tonight tomorrow sometimes occasionally often when whenever weekends also too")
