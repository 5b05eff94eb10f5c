"""What a clause is about: its names, its state and its verb, as a query's filters."""

import numpy as np

from graphmem.core.records import Entity
from graphmem.core.values import fold
from graphmem.episodic.history.kinds import IN_USE, everyday_word, kind_of, states_meant
from graphmem.episodic.history.selecting import is_person
from graphmem.episodic.history.sources import has_zones
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.wording import listed
from graphmem.retrieval.questions.reader.lexicon import terms_in
from graphmem.retrieval.questions.reader.naming import Naming, names_of
from graphmem.retrieval.questions.reader.phrases import Zone
from graphmem.retrieval.questions.reader.slots import Fields
from graphmem.retrieval.questions.schema import KEYS, MAX_NAMES

FIELDS = {"entity": "entities", "event": "events", "location": "locations"}
# The wants for which going somewhere, or turning something on, is its moment and not the time that follows.
_OF_MOMENTS = ("time", "count", "elapsed", "gap", "anchor")


class Subject(Naming):
    """Reads what one clause says of the things that it names."""

    def filters(self) -> Fields:
        """Returns the filters, once any further entities or places have been added."""
        self._read_someone()
        if (
            self.events
            and self.entities
            and all(e.guid and e.state_counts and not kind_of(e).zones for e in self.entities)
        ):
            steps = [self.scene.steps.event(event.seq).steps for event in self.events]
            if not any(
                np.isin(self.scene.steps.entity(e.seq).steps, np.concatenate(steps)).any()
                for e in self.entities
            ):
                # The heating that runs has nothing to do with somebody's run.
                raise Declined(f"“{self.events[0].label}” was never observed with {self.entities[0].label}")
        is_of_people = all(map(has_zones, self.entities)) if self.entities else self._want == "person"
        if (
            self.verb in ("leave", "arrive", "here")
            and is_of_people
            and not (self.places or self.events or self.state)
        ):
            # "Who left first?" is about home.
            self.places = [Zone("home", "home")] * any(map(has_zones, self.scene.entities()))
            self.verb = None if self.verb == "here" and self.places else self.verb
        is_stay = self.verb == "here" or any(p.terms == ("stay",) for p in self._slots.find("light"))
        is_named = self.entities or self._want == "person"
        if (
            is_stay
            and is_named
            and not (self.places or self.events or self.state)
            and self._slots.tense != "present"
        ):
            # Who has no place of their own was here while they were seen.
            self.verb = self.verb if any(map(has_zones, self.entities)) else "see"
        is_fired = bool(self.entities) and all(map(self.scene.fires, self.entities))
        self._read_state(is_fired)
        self._read_verb(is_fired)
        verbs = {
            p.terms[0]
            for p in self._slots.phrases
            if p.value == "event" and p.slot == "name" and len(p.terms) > 1
        }
        if verbs & terms_in("punctual") and self._want == "whether" and self._slots.said("period"):
            # Whoever left the house at noon didn't leave it at night, however long they stayed away.
            self.fields.setdefault("edge", "start")
        if self.verb is not None:
            words = next(phrase.words for phrase in self._slots.phrases if phrase.slot == "verb")
            raise Declined(f"“{words}” isn't known of that")
        is_about_things = self.entities and not (
            self.events or is_fired or all(is_person(self.scene, e) for e in self.entities)
        )
        is_had = any(phrase.words in ("have", "had") for phrase in self._slots.find("light"))
        if is_about_things and is_had and not self._state and self._were_handled():
            self.fields["of"], is_about_things = "events", False
        # "Did I take the keys?" asks more than whether they were seen.
        is_about_things = is_about_things and self.fields.get("of") != "moves"
        if not is_about_things or self._state or self.places or self._want == "event":
            self._slots.take_all("light", "do", "spend")
        if any(p.slot == "name" and p.value == "event" and p.prep in ("", "of") for p in self._slots.phrases):
            self._slots.take_all("support")
        if self._want in ("place", "entity", "property") and not self._slots.said("self", "i"):
            self._slots.take_all("light", "be")
        names = {"entities": self.entities, "events": self.events, "locations": self.places}
        self.fields |= {field: names_of(self.scene, things) for field, things in names.items() if things}
        if len(self.entities) > MAX_NAMES and self._group:
            self.fields |= {"entities": [], "kind": self._group.words}
        return self.fields

    @property
    def is_bare(self) -> bool:
        """True if it has entities, and says nothing of them: no state, place, event or verb."""
        said = self.events or self.places or self.fields.keys() & {"state", "of", "above", "below"}
        return not said and (bool(self.entities) or self._want in ("entity", "person"))

    def _is_use(self) -> bool:
        return self.verb == "use" or (
            self.verb == "fire" and any(p.terms == ("run",) for p in self._slots.phrases)
        )

    def _were_handled(self) -> bool:
        """True if the entities are mostly observed one at a time, as what an action was done to."""
        tracks = [self.scene.steps.entity(entity.seq) for entity in self.entities]
        steps = self.scene.steps.steps(np.concatenate([track.steps[-5:] for track in tracks])[-100:])
        return all(step.events and len(step.sightings) <= 2 for step in steps) and self._slots.said("self")

    def _residents(self) -> list[Entity]:
        """Returns the people whose zones the clause is about, as "home" and "away" are."""
        zones = {fold(place.label) for place in self.places} or {"home" * (self.verb in ("leave", "arrive"))}
        people = [
            entity
            for entity in self.scene.entities()
            if kind_of(entity).key == "person" and has_zones(entity)
        ]
        return [e for e in people if self._spelling(e) or zones & {"home", *map(fold, e.state_counts)}]

    def _read_someone(self) -> None:
        """Reads "anyone" as a sensor of presence there, else as the known people, else as any observer."""
        slots, scene = self._slots, self.scene
        known = scene.entities() if slots.find("self", "they") or slots.has("someone") else []
        people = [each for each in known if is_person(scene, each)]
        named = sum(len(scene.sightings(each)) for each in people)
        if 2 * named <= len(scene.all) and not any(map(has_zones, people)):
            # Where most observations name nobody, "he" is whoever is observed.
            slots.remove(*(phrase for phrase in slots.find("self") if phrase.words in ("he", "she", "him")))
        speakers = {phrase.words for phrase in slots.find("self")} & {"i", "we"}
        if speakers and not (self.entities or self.events) and (residents := self._residents()):
            if len(residents) == 1:
                self.entities = residents
            elif speakers == {"i"}:
                raise Declined(f"Which of {listed([each.label for each in residents])} “I” is isn't known")
            else:
                slots.add("someone", "all person")
        if not (said := slots.take("someone")):
            return
        quantifier, noun = said.split()
        if noun == "thing" and not (self.entities or self.state or self.events):
            self.fields["of"] = "stays" if self.places else "events"
        # Whoever opened the door is not what is open.
        is_agent = self.events or (
            self.state and self.state.words.endswith("ed") and not any(map(self._spelling, people))
        )
        if noun == "person" and not self.entities and not (is_agent and quantifier == "any"):
            places, known = [place.seq for place in self.places], scene.entities()
            sensors = [e for e in known if e.place in places and kind_of(e).presence and quantifier != "all"]
            self.entities = sensors or [entity for entity in known if is_person(scene, entity)]
            if sensors:
                self.fields["state"] = everyday_word(sensors[0], "on") if len(sensors) == 1 else IN_USE
            elif not self.entities and (quantifier != "any" or slots.tense == "present"):
                raise Declined("No entity here is known to be a person, and no sensor tells of one")
        if self._want in ("whether", *KEYS) or quantifier == "any":
            if quantifier != "any" or (self._want == "whether" and not slots.find("quantifier")):
                slots.add("quantifier", quantifier)
        else:
            self.fields |= {"together": True, "negated": quantifier == "none"}

    def _read_state(self, is_fired: bool) -> None:
        entities, tense = self.entities, self._slots.tense
        if self.state:
            if self.events or (entities and not any(map(self._spelling, entities))):
                things = listed([entity.label for entity in entities], "or") or "that"
                raise Declined(f"The record doesn't tell whether {things} can be {self.state.words}")
            word = next(filter(None, map(self._spelling, entities)), self._state)
            # An alarm that goes off comes on.
            is_alarm = (
                self.verb == "go"
                and word == "off"
                and entities
                and all(kind_of(e).safety or kind_of(e).key == "siren" for e in entities)
            )
            self.fields["state"] = (
                everyday_word(entities[0], "on")
                if is_alarm
                else {"opened": "open", "run": "running"}.get(word or "", word)
            )
            if (
                self.verb == "go"
                and word == "off"
                and any(kind_of(e).key == "alarm_control_panel" for e in entities)
            ):
                self.fields["state"] = "triggered"
            self.verb = "start" if self.verb == "go" else self.verb
            is_of_place = not entities and any(
                p.value == "location" and not p.prep for p in self._slots.phrases
            )
            if is_of_place and not any(kind_of(e).key for e in self.scene.snapshot.nodes(self._spellings)):
                # A kitchen isn't empty because its bin is.
                raise Declined(f"The record doesn't tell whether a place is {self.state.words}")
            is_act = self.state.words.endswith("ed") and not self.fields["state"].endswith("ed")
            is_act |= tense == "did" and self.verb is None and not self._slots.find("light")
            if is_act and self._want not in ("duration", "share") and tense != "present":
                self.fields["edge"] = "start"
        elif entities and self._is_use() and not is_fired and not self.events:
            if not any(entity.state_counts for entity in entities) and self._were_handled():
                self.fields["of"], self.verb = "events", None
                return
            # To use water is not to have a leak.
            is_sensed = all(kind_of(e).safety for e in entities) and not any(
                p.words.startswith(("trig", "activ")) for p in self._slots.phrases
            )
            if is_sensed or not any(states_meant(entity, IN_USE) for entity in entities):
                raise Declined(
                    f"The record doesn't tell when {listed([e.label for e in entities], 'or')} is in use"
                )
            self.fields["state"], self.verb = IN_USE, None
        elif (
            self.verb in ("start", "stop", "finish")
            and not self.events
            and any(states_meant(e, IN_USE) and not has_zones(e) for e in entities)
        ):
            self.fields["state"] = IN_USE
        elif (
            entities
            and not self.events
            and self.verb is None
            and all(kind_of(entity).detects for entity in entities)
            and self._want not in ("place", "state", "status", "property")
        ):
            # "Is there smoke?" asks about what the sensor senses, and not about the sensor.
            self.fields["state"] = (
                everyday_word(entities[0], "on") if len({kind_of(e) for e in entities}) == 1 else IN_USE
            )
        if is_fired and not (self.state or self.events) and self._want not in ("place", "status", "property"):
            self.fields["of"] = "sightings"

    def _read_verb(self, is_fired: bool) -> None:
        """Each branch that understands the verb sets what it means.

        One that none does stays, and declines.
        """
        verb, fields, want = self.verb, self.fields, self._want
        is_thing = (
            bool(self.entities) and not is_fired and not any(is_person(self.scene, e) for e in self.entities)
        )
        has_span = bool(self.events or "state" in fields or is_fired)
        if verb in ("start", "stop", "finish") and has_span:
            is_whole = want in ("duration", "share") or (
                verb == "finish" and want in ("count", "whether") and self.events
            )
            fields |= {} if is_whole and verb != "stop" else {"edge": "start" if verb == "start" else "end"}
        elif verb in ("leave", "put") and "state" in fields:
            fields.pop("edge", None)
            fields["still"] = want in ("whether", "entity")
        elif (
            verb == "go"
            and not is_thing
            and (has_span or self.places or want == "place" or self._slots.said("link"))
        ):
            is_moment = want in _OF_MOMENTS or "state" in fields
            fields |= (
                {"edge": "start"}
                if is_moment and not self.events and not is_fired and want != "anchor"
                else {}
            )
        elif (
            verb in ("arrive", "leave")
            and self.places
            and not (has_span or (is_thing and self._slots.said("self", "i")))
        ):
            # "What is left in the fridge?" asks what is there.
            if not (verb == "leave" and want == "entity" and self._slots.tense in ("present", "past")):
                fields["edge"] = "start" if verb == "arrive" else "end"
        elif (
            verb in ("put", "leave", "belong")
            and is_thing
            and not self.events
            and (want == "place" or self.places)
        ):
            fields |= {"of": "moves"} if want in _OF_MOMENTS else {"usual": True} if verb == "belong" else {}
        elif verb == "move" and not has_span and (self.entities or want == "entity"):
            fields["of"] = "moves"
        elif (
            verb in ("see", "use")
            and not has_span
            and (self.entities or want in ("entity", "person"))
            and (verb == "see" or not (self.entities or want == "person"))
        ):
            fields["of"] = "sightings"
        elif verb == "hold" and not has_span and not self.places:
            self._read_holding()
        elif not (
            (verb in ("use", "fire", "see") and is_fired)
            or (verb == "use" and (self.events or want == "place") and not self.entities)
            or (
                verb == "see"
                and (self.events or (self.entities and all(kind_of(e).detects for e in self.entities)))
            )
            or (verb == "contain" and self.places)
        ):
            return
        self.verb = None

    def _read_holding(self) -> None:
        self.fields["of"] = "holdings"
        are_people = bool(self.entities) and all(is_person(self.scene, entity) for entity in self.entities)
        if self.entities and are_people == (self._want != "person") and "involving" not in self.fields:
            self.fields["involving"], self.entities = names_of(self.scene, self.entities), []
