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
    expect lie joke suggest recommend seem look sound decide promise swear insist"""
)
CONDITIONS = _words("""if unless whether suppose supposing provided assuming until till case whenever once""")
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
