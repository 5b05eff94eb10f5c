"""Stated facts: what holds, what held before, and since when."""

import re
from datetime import timedelta
from typing import Any

from graphmem.core.errors import NotFound
from graphmem.core.records import Entity, FactRecord
from graphmem.core.times import LATEST
from graphmem.core.values import fold
from graphmem.engine.text.english import PLAIN_FORMS
from graphmem.extractors.relations import REGION, spoken
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.scene import Result, Scene
from graphmem.retrieval.questions.executor.wording import shown
from graphmem.retrieval.questions.schema import Query
from graphmem.semantic.facts.rendering import fact_result
from graphmem.semantic.facts.schema import Fact
from graphmem.semantic.facts.triple_index import TripleIndex, rank_of
from graphmem.semantic.facts.validity import SINGLE_BY_DEFAULT, declared


def stated(scene: Scene, query: Query) -> Result:
    told = _told(scene, query, query.subject, query.object)
    records = _chosen(scene, query, told)
    facts = [fact_result(scene.snapshot, record) for record in records]
    asked = _claim(query.subject or "anything", query.relation or "", query.object or "anything")
    if not facts:
        tense = " before" if query.pick == "previous" else wording.period(scene, query)
        against = _against(scene, query, told) if query.want == "whether" else []
        if not against:
            # The notes may say what no fact does, so recall has more to offer than an empty list or a no.
            raise Declined(f"No stated fact says that {asked}{tense}")
        facts = [fact_result(scene.snapshot, record) for record in against]
        return Result(False, _said(scene, against, facts), facts)
    said = _said(scene, records, facts)
    if query.want == "whether":
        return Result(True, said, facts)
    is_of_start = query.want == "duration" or (query.want == "time" and query.edge != "end")
    if is_of_start and not all(_start_is_known(scene, record) for record in records):
        raise Declined(f"No note says since when {asked}")
    if query.want == "duration":
        value = timedelta(microseconds=sum(min(_end(record), scene.now) - record.since for record in records))
        return Result(value, f"{said}, which is {shown(value)}", facts)
    if query.want == "time":
        values: list[Any] = [
            time for fact in facts if (time := fact.until if query.edge == "end" else fact.since)
        ]
    else:
        named = [fact.object if query.object is None else fact.subject for fact in facts]
        values = named if query.pick == "in_order" and not query.count else list(dict.fromkeys(named))
    return Result(values[0] if len(values) == 1 else values, said, facts)


def _against(scene: Scene, query: Query, told: list[FactRecord]) -> list[FactRecord]:
    """Returns the facts that rule the asked one out: its own end, or another value of a single relation."""
    since, until = (
        scene.period(query) if query.since or query.until or query.at else (scene.now, scene.now + 1)
    )
    others = _told(scene, query, query.subject, None) if query.subject else []
    others = [fact for fact in others if fact.since <= since and _end(fact) >= min(until, scene.now + 1)]
    places = [
        *scene.named(list(filter(None, [query.object])), Entity),
        *(scene.snapshot.thing(f.object) for f in others),
    ]
    is_denied = any(not fact.retired and _end(fact) <= since for fact in told)
    if others and not is_denied and any(place and place.category == REGION for place in places):
        # One place may lie in the other.
        return []
    if ended := [fact for fact in told if _end(fact) <= since]:
        return _latest(ended)
    relation = fold(query.relation or "")
    is_single = declared(scene.snapshot, relation, default=relation in SINGLE_BY_DEFAULT)
    return others if is_single and not (query.pick and not (query.since or query.until)) else []


def _start_is_known(scene: Scene, fact: FactRecord) -> bool:
    """A guess that its note doesn't date may have held long before it was told."""
    notes = scene.snapshot.nodes([source.note for source in fact.sources[:1]])
    return not notes or (fact.since < notes[0].time and fact.until != fact.since + 1)


def _told(scene: Scene, query: Query, subject: str | None, target: str | None) -> list[FactRecord]:
    """Every interval in which such a fact held, oldest first."""
    table, relation = scene.snapshot.view(TripleIndex), fold(query.relation or "")
    if not table.candidates((None, relation, None)):
        raise NotFound(f"space {scene.snapshot.name!r} has no fact with the relation {query.relation!r}")
    subjects, targets = (
        [entity.seq for entity in scene.named([name], Entity)] if name else [None]
        for name in (subject, target)
    )
    found = [
        table.facts[seq]
        for one in subjects
        for other in targets
        for seq in table.candidates((one, relation, other))
        if one in (None, table.triples[seq][0]) and other in (None, table.triples[seq][2])
    ]
    return sorted((fact for fact in found if fact.since < min(_end(fact), scene.known_until)), key=rank_of)


def _chosen(scene: Scene, query: Query, told: list[FactRecord]) -> list[FactRecord]:
    if anchor := query.before or query.after:
        sides = [(query.subject or name, query.object or name) for name in anchor.entities]
        marks = [fact for side in sides for fact in _told(scene, query, *side)]
        if not marks:
            return []
        if query.before:
            return _latest([fact for fact in told if _end(fact) <= marks[-1].since])
        later = [fact for fact in told if fact.since >= _end(marks[0])]
        return [fact for fact in later if fact.since == later[0].since]
    since, until = scene.period(query)
    if (
        query.pick is None
        and (query.at, query.since, query.until) == (None,) * 3
        and query.want in ("fact", "whether")
    ):
        since, until = scene.now, scene.now + 1
    told = [fact for fact in told if fact.since < until and _end(fact) > since]
    if query.pick == "previous":
        return _latest([fact for fact in told if _end(fact) <= scene.now])
    if query.pick in ("first", "last") and told:
        return [fact for fact in told if fact.since == told[0 if query.pick == "first" else -1].since]
    return told


def _latest(ended: list[FactRecord]) -> list[FactRecord]:
    last = max(map(_end, ended), default=None)
    return [fact for fact in ended if _end(fact) == last]


def _end(fact: FactRecord) -> int:
    return LATEST if fact.until is None else fact.until


def _said(scene: Scene, records: list[FactRecord], facts: list[Fact]) -> str:
    return wording.listed(
        [_sentence(f, _start_is_known(scene, r)) for r, f in zip(records, facts, strict=True)]
    )


def _sentence(fact: Fact, has_start: bool) -> str:
    since = shown(fact.since.date())
    claim = _claim(fact.subject, fact.relation, fact.object, is_over=fact.until is not None)
    if fact.until is None:
        return f"{claim} ({'since' if has_start else 'as told on'} {since})"
    return f"{claim} ({f'from {since} ' * has_start}until {shown(fact.until.date())})"


def _claim(subject: Any, relation: str, target: Any, *, is_over: bool = False) -> str:
    """Words a fact. Its relation may be a verb, as `lives_in` is, or a noun, as `doctor` and `son_of` are."""
    said, be = spoken(relation), "was" if is_over else "is"
    verb, _, rest = said.partition(" ")
    if verb == "is" or re.search(r"[^su]s$", verb):
        plain = {"is": "be", "has": "have"}.get(verb) or re.sub(
            r"(?<=ch|sh|ss|.[ox])es$|s$", "", re.sub(r"(?<=..)ies$", "y", verb)
        )
        return f"{subject} {f'used to {plain} {rest}'.strip() if is_over else said} {target}"
    if said.endswith((" of", " by")):
        is_role = rest.endswith("of") and verb not in ("part", "made", "afraid")
        return f"{subject} {be} {'the ' * is_role}{said} {target}"
    is_verb = (
        re.search(r"[^e]ed$", verb)
        or verb in PLAIN_FORMS
        or re.search(r" (in|at|on|to|for|with|from|as)$", said)
    )
    return f"{subject} {said} {target}" if is_verb else f"{subject}'s {said} {be} {target}"
