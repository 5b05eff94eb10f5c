"""What a clause says of its subject, as relations and objects."""

from collections.abc import Iterator
from typing import NamedTuple

from spacy.tokens import Span, Token

from graphmem.extractors.english import lexicon as words
from graphmem.extractors.english.mood import (
    auxiliaries,
    children,
    is_denied,
    is_over,
    is_past,
    is_unreal,
    lemma,
    subjects,
)
from graphmem.extractors.english.phrases import (
    action,
    following,
    is_name,
    joined,
    meant_by,
    narrowed,
    objects_of,
    phrase,
    things,
)
from graphmem.extractors.english.places import is_place

# After an object, only these say more of what was done.
_ADDING = ("at", "in", "to", "with", "from")


class Said(NamedTuple):
    relation: str
    object: Span
    ended: bool = False


def said_by(verb: Token) -> Iterator[Said]:
    """Of a finite verb whose clause is no question or condition."""
    name, over, inner_verbs = lemma(verb), is_over(verb), children(verb, "xcomp")
    if is_denied(verb) and not over:
        if (
            name in words.LIKING | {"stand"}
            and not is_past(verb)
            and (name == "stand" or not is_unreal(verb))
        ):
            yield from _each("dislikes", _complements(verb) or [following(verb)] * (name == "stand"))
        elif name == "be" and not (is_past(verb) or is_unreal(verb)):
            fans = (
                each for each in children(verb, "attr", "acomp") if lemma(each) in ("fan", "fond", "keen")
            )
            yield from _each("dislikes", [thing for each in fans for thing in _after(each, "of", "on")])
        elif name in ("eat", "drink") and not (is_past(verb) or is_unreal(verb)) and verb.tag_ != "VBG":
            yield from _each("avoids", _complements(verb))
    elif is_unreal(verb):
        if name in words.LIKING:
            yield from intended(verb, "wants_to")
        elif any(word.lower_ == "rather" for word in verb.children):
            yield from _each("would_rather", [action(verb)])
        elif name == "use" and auxiliaries(verb)[0].lower_ == "could":
            yield from _each("could_use", _complements(verb))
    elif (verb.lower_ == "used" and inner_verbs) or (name in words.STOPPING and inner_verbs):
        yield from (
            said._replace(ended=True) for inner in joined(inner_verbs[0]) for said in stated_by(inner)
        )
    elif name in words.WANTING | words.PLANNING or (verb.lower_ in ("going", "gon") and inner_verbs):
        if not is_past(verb):
            relation = "wants_to" if name in words.WANTING else "plans_to"
            yield from (said._replace(ended=over) for said in intended(verb, relation))
    elif name == "wish":
        beings = [each for each in children(verb, "ccomp") if lemma(each) == "be" and not is_denied(each)]
        mine = [each for each in beings if any(subject.lower_ == "i" for subject in subjects(each))]
        yield from _each(
            "wants_to_be", [t for each in mine for role in children(each, "attr") for t in things(role)]
        )
    elif any(lemma(aux) in ("will", "'ll", "’ll") for aux in auxiliaries(verb)) or verb.lower_ in (
        "moving",
        "relocating",
    ):
        yield from _each("plans_to", [action(verb)] if name not in words.TALK else [])
    elif any(lemma(aux) == "can" for aux in auxiliaries(verb)):
        yield from _each("can", [action(verb)] if name not in words.TALK else [])
    else:
        yield from (said._replace(ended=said.ended or over) for said in stated_by(verb))
        aims = [
            each
            for each in children(verb, "advcl", "xcomp")
            if lemma(each) in ("be", "become") and each.tag_ == "VB"
        ]
        if name in ("study", "train", "go", "work", "learn") and not is_past(verb):
            yield from _each(
                "wants_to_be",
                [thing for aim in aims for role in children(aim, "attr") for thing in things(role)],
            )


def stated_by(verb: Token) -> Iterator[Said]:
    name, past = lemma(verb), is_past(verb)
    objects = [thing for each in children(verb, "dobj") for thing in things(each)]
    if name in words.LIKING | words.DISLIKING:
        yield from _each(
            "likes" if name in words.LIKING else "dislikes", _complements(verb) or [following(verb)]
        )
    elif name == "be":
        yield from (said._replace(ended=past) for said in _being(verb))
    elif name in ("live", "reside") or verb.lower_ == "based":
        yield from _homes(objects_of(verb, "in", "on", "at"), past)
        yield from _each("lives_with", _after(verb, "with"), past)
    elif name in ("move", "relocate"):
        if objects:
            yield from _doing(verb, objects)
            return
        yield from _homes(_leaving(verb), ended=True)
        yield from _homes(
            [
                noun
                for near in (verb, *children(verb, "advmod"), *_leaving(verb))
                for noun in objects_of(near, "to", "into")
                if lemma(noun) not in words.ROOMS
            ],
            False,
        )
    elif verb.lower_ == "employed" and children(verb, "auxpass"):
        yield from _each("works_at", _after(verb, "by"), past)
        yield from _working(verb, past)
    elif name == "work" and (found := list(_working(verb, past))):
        yield from found
    elif name in ("study", "major", "attend") and not past:
        yield from _each("studies_at", _after(verb, "at") if name != "attend" else [])
        yield from _each(
            "attends" if name == "attend" else "studies",
            objects + (_after(verb, "in") if name == "major" else []),
        )
    elif verb.lower_ in ("born", "raised", "grew") and not objects:
        places = [
            noun for near in (verb, *children(verb, "advmod", "prt")) for noun in objects_of(near, "in", "on")
        ]
        yield from _each(
            "born_in" if verb.lower_ == "born" else "grew_up_in", [t for noun in places for t in things(noun)]
        )
    elif name == "marry":
        yield from _each(
            "married_to",
            [each for each in objects + _after(verb, "to") if is_name(each.root)],
            past and not objects,
        )
        yield from _each(
            "is",
            [phrase(verb)] if verb.tag_ == "VBN" else [],
            past and lemma(auxiliaries(verb)[0]) == "be" if auxiliaries(verb) else False,
        )
    elif (job := _job(verb)) is not None:
        yield from (said._replace(ended=name in ("quit", "leave", "lose")) for said in _working(job, False))
        yield from _working(verb, name in ("quit", "leave", "lose"))
    elif (
        name in ("join", "leave", "quit")
        and objects
        and all(each.root.ent_type_ == "ORG" for each in objects)
    ):
        yield from _each("works_at", objects, name != "join")
    elif (
        (name in words.HAVING and not past and verb.tag_ != "VBG")
        or name in words.GAINING | words.LOSING
        or verb.lower_ == "got"
    ):
        for thing in objects:
            yield from (said._replace(ended=name in words.LOSING) for said in possession(thing.root, thing))
        if name in words.GAINING:
            yield from _doing(verb, [])
    elif name in words.ASPECTS and (inner := children(verb, "xcomp")):
        yield from stated_by(inner[0])
    elif name == "become":
        yield from _being(verb)
    elif name == "try" and not past and not children(verb, "prt"):
        yield from intended(verb, "wants_to")
    elif name not in words.TALK:
        yield from _doing(verb, objects)


def possession(noun: Token, thing: Span) -> Iterator[Said]:
    """What it says of someone that the thing is theirs. A relative or a pet may be named beside it."""
    kind = lemma(noun)
    names = [
        phrase(each)
        for first in [*children(noun, "appos"), *_called(noun)]
        for each in joined(first)
        if is_name(each)
    ]
    if is_name(noun) and (
        titles := [each for each in children(noun, "compound") if lemma(each) in words.BEINGS]
    ):
        kind, names, thing = lemma(titles[-1]), [noun.doc[titles[-1].i + 1 : noun.i + 1]], phrase(titles[-1])
    if kind in words.KIN:
        yield from _each("has_family" if kind != "friend" else "has", [thing])
        if words.KIN[kind] in words.BY_BLOOD and kind not in ("kid", "baby", "toddler", "family"):
            yield from _each(f"has_{words.PLAIN_KIN.get(kind, kind)}", names)
        yield from _each(words.KIN[kind], names)
    elif kind in words.PETS:
        yield from _each("has_pet", [thing, *names])
    elif kind == "allergy":
        named = _after(noun, "to") or [phrase(each) for each in children(noun, "compound")]
        # The parser hangs the "to" on the verb as often as on the noun.
        yield from _each("allergic_to", named or _after(noun.head, "to"))
    else:
        yield Said("has", thing)


def _called(noun: Token) -> list[Token]:
    namings = (verb for verb in children(noun, "acl") if lemma(verb) in ("name", "call"))
    return [name for verb in namings for name in children(verb, "oprd", "dobj")]


def _being(verb: Token) -> Iterator[Said]:
    qualities = [each for first in children(verb, "attr", "acomp") for each in joined(first)]
    for quality in qualities:
        kind = lemma(quality)
        if any(word.lower_ in ("no", "not") for word in children(quality, "det", "neg")):
            continue
        if kind == "allergic":
            yield from _each(
                "allergic_to", [narrowed(each) for each in _after(quality, "to") + _after(verb, "to")]
            )
            yield from _each("allergic_to", _fronted(verb, quality))
            # What follows "and" is hung on the adjective as often as on the noun.
            later = [
                each
                for each in qualities + children(verb, "conj")
                if each.i > quality.i and not list(each.children)
            ]
            yield from _each(
                "allergic_to",
                [
                    phrase(each)
                    for each in later
                    if each.doc[each.i - 1].lower_ == "and" and each.lower_ not in words.MOODS
                ],
            )
            return
        elif quality.lower_ in words.KEEN or kind in words.KEEN:
            named = [phrase(each) for each in children(quality, "compound")[-1:]]
            yield from _each("likes", _after(quality, "of", "about", "with", "on", "in", "to") or named)
        elif kind in ("afraid", "scared", "terrified"):
            yield from _each("fears", _after(quality, "of"))
        elif kind in words.JOBS:
            yield Said("works_as", phrase(quality))
            yield from _each("works_at", _after(quality, "at") + _after(verb, "at"))
        elif kind in ("person", "guy", "girl") and (kinds := children(quality, "compound")):
            yield Said("likes", phrase(kinds[-1]))
        elif kind == "more":
            yield from _each("is", _after(quality, "of"))
        elif kind == "good" and (skills := _after(quality, "at")):
            yield from _each("is_good_at", skills)
        elif quality.pos_ in ("NOUN", "PROPN") and (found := things(quality)):
            yield Said(
                "is_called" if quality.ent_type_ == "PERSON" and not children(quality, "det") else "is",
                found[0],
            )
            yield from _each("studies_at", _after(quality, "at") if kind == "student" else [])
        elif quality.pos_ in ("ADJ", "VERB") and quality.lower_ not in words.MOODS:
            if kind == "old" and quality.i - quality.left_edge.i == 2:
                yield Said("is", verb.doc[quality.left_edge.i : quality.i + 1])
            elif kind in ("married", "marry") and any(map(_is_no_spouse, objects_of(quality, "to"))):
                continue
            elif kind in ("married", "marry") or not (
                children(quality, "xcomp", "ccomp")
                or objects_of(quality, "to", "of", "about", "with", "at", "by", "in", "on")
            ):
                starts = [each.i for each in quality.lefts if each.pos_ in ("NOUN", "PROPN", "ADJ", "VERB")]
                yield Said("is", verb.doc[min([quality.i, *starts]) : quality.i + 1])
                yield from _each("married_to", [each for each in _after(quality, "to") if is_name(each.root)])
    if not children(verb, "attr", "acomp", "npadvmod") and "back" not in {
        each.lower_ for each in verb.children
    }:
        yield from _each("comes_from", [each for each in _after(verb, "from") if each.text != "home"])
    yield from _each(
        "likes",
        [thing for love in objects_of(verb, "in") if love.lower_ == "love" for thing in _after(love, "with")],
    )
    yield from _each("likes", _after(verb, "into"))
    yield from _each(
        "is_in",
        [each for each in _after(verb, "in", "at") if each.text != "love"]
        if not children(verb, "attr", "acomp")
        else [],
    )


def _is_no_spouse(noun: Token) -> bool:
    return lemma(noun) in words.POSTS | words.CHORES | {"idea"}


def _fronted(verb: Token, quality: Token) -> list[Span]:
    """Returns the object that stands before its clause, as in "it's walnuts I'm allergic to"."""
    doc, start = verb.doc, min(each.i for each in [verb, *subjects(verb)])
    is_stranded = any(word.lower_ == "to" and not list(word.rights) for word in quality.rights)
    before = [word for word in doc[max(start - 6, 0) : start] if word.lower_ != "that"]
    is_cleft = is_stranded and before and before[-1].dep_ == "attr" and not is_denied(before[-1].head)
    return things(before[-1]) if is_cleft else []


def _homes(nouns: list[Token], ended: bool) -> Iterator[Said]:
    """Only a named place is a value of `lives_in`, so that "I live in a flat" doesn't retire Berlin."""
    for noun in nouns:
        is_named = is_name(noun) or noun.text[0].isupper()
        is_named = is_named or (not children(noun, "det", "poss") and is_place(phrase(noun).text))
        if lemma(noun) not in words.BEINGS:
            yield from _each("lives_in" if is_named else "has_home", things(noun)[:1], ended)
        yield from _homes([] if is_named else objects_of(noun, "in"), ended)


def _leaving(verb: Token) -> list[Token]:
    outwards = [word for word in verb.children if word.lower_ in ("out", "away")]
    return [noun for near in (verb, *outwards) for noun in objects_of(near, "from", "of")]


def _job(verb: Token) -> Token | None:
    changes = lemma(verb) in ("get", "have", "start", "land", "take", "accept", "quit", "leave", "lose")
    jobs = [noun for noun in children(verb, "dobj") if lemma(noun) in words.POSTS]
    has_terms = any(objects_of(near, "at", "as") for near in (verb, *jobs))
    return (
        jobs[0] if changes and jobs and has_terms and not (lemma(verb) == "have" and is_past(verb)) else None
    )


def _working(head: Token, ended: bool) -> Iterator[Said]:
    roles = objects_of(head, "as")
    places = [
        noun for near in (head, *roles) for noun in objects_of(near, "at", "for") if noun.lower_ != "home"
    ]
    roles += [role for place in places for role in objects_of(place, "as")]
    yield from _each("works_at", [thing for place in places for thing in things(place)[:1]], ended)
    yield from _each("works_as", [thing for role in roles for thing in things(role)[:1]], ended)
    yield from _each("works_in", _after(head, "in"), ended)


def intended(verb: Token, relation: str) -> Iterator[Said]:
    inner = [each for first in children(verb, "xcomp") + objects_of(verb, "on") for each in joined(first)]
    for each in (each for each in inner if not (is_denied(each) or children(each, "nsubj"))):
        roles = [thing for role in children(each, "attr") for thing in things(role)]
        if lemma(each) in ("be", "become") and roles:
            yield from _each("wants_to_be", roles)
        elif each.pos_ == "VERB" and lemma(each) not in ("say", "tell", "know", "hear", "ask", "thank"):
            yield from _each(relation, [action(each)])
    if relation == "wants_to":
        yield from _each("wants", [thing for each in children(verb, "dobj") for thing in things(each)])


def _doing(verb: Token, objects: list[Span]) -> Iterator[Said]:
    """Any other verb is its own relation, in the tense in which it was said."""
    finite, form = next(iter(auxiliaries(verb)), verb), verb_form(verb)
    yield from _each(form, objects)
    found = bool(objects)
    is_lacking = (
        (verb.tag_ == "VBG" and bool(children(verb, "prep", "advmod", "prt")))
        or not subjects(verb)
        or (
            lemma(verb) in words.LIGHT
            or verb.pos_ != "VERB"
            or verb.dep_ == "relcl"
            or any(each.lower_ not in ("lot", "alot") for each in children(verb, "dobj"))
        )
    )
    for preposition in children(verb, "prep", "agent", "dative"):
        adds = preposition.lower_ in _ADDING and lemma(verb) not in words.LIGHT
        if preposition.i > verb.i and (adds or not children(verb, "dobj")):
            targets = [thing for noun in children(preposition, "pobj") for thing in things(noun)]
            yield from _each(f"{form}_{preposition.lower_}", targets)
            found |= bool(targets) and preposition.lower_ in ("to", "for", "about", "of", "into", "by")
            found |= bool(targets and children(verb, "prt"))
    if not (found or is_lacking or children(verb, "ccomp", "xcomp", "auxpass", "acomp")):
        outwards = [each for each in children(verb, "prep") if each.i == verb.i + 1 and each.lower_ == "out"]
        last = max([verb.i, *(particle.i for particle in children(verb, "prt") + outwards)])
        yield Said(
            "did" if finite.tag_ == "VBD" or verb.tag_ == "VBN" else "does", verb.doc[verb.i : last + 1]
        )


def verb_form(verb: Token) -> str:
    """The verb as a relation: `plays`, `is_reading`, `gave_up`, `will_visit`."""
    finite = next(iter(auxiliaries(verb)), verb)
    if finite.tag_ == "MD":
        form = f"{lemma(finite)}_{lemma(verb)}"
    elif (verb.tag_ == "VBN" and children(verb, "auxpass")) or verb.tag_ == "VBG":
        form = f"{'was' if is_past(verb) else 'is'}_{verb.lower_}"
    elif verb.tag_ in ("VBP", "VB", "VBZ") and finite.tag_ != "VBD":
        form = _third_person(lemma(verb))
    else:
        form = verb.lower_
    return "_".join([form, *(particle.lower_ for particle in children(verb, "prt"))])


def _third_person(verb: str) -> str:
    if verb.endswith("y") and verb[-2:-1] not in "aeiou":
        return f"{verb[:-1]}ies"
    ending = "es" if verb.endswith(("s", "sh", "ch", "x", "z", "o")) else "s"
    return {"have": "has", "be": "is"}.get(verb, verb + ending)


def _complements(verb: Token) -> list[Span | None]:
    # The parser takes a word that it doesn't know for an adjective.
    found: list[Span | None] = [
        thing for each in children(verb, "dobj", "pobj", "acomp") for thing in things(each) or meant_by(each)
    ]
    inner = (each for first in children(verb, "xcomp") for each in joined(first))
    return found + [action(each) for each in inner if not (is_denied(each) or children(each, "nsubj"))]


def _after(head: Token, *prepositions: str) -> list[Span]:
    return [thing for noun in objects_of(head, *prepositions) for thing in things(noun)]


def _each(relation: str, objects: "list[Span] | list[Span | None]", ended: bool = False) -> Iterator[Said]:
    return (Said(relation, each, ended) for each in objects if each)
