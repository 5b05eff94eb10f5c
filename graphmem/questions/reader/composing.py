"""Composing a query about what was observed, from its head, its subject and the words that choose."""

from datetime import datetime, timedelta

from graphmem.core.times import DAY
from graphmem.questions.declining import Declined
from graphmem.questions.executor.scene import Scene
from graphmem.questions.reader.grounding import Fields, entities_in, settle
from graphmem.questions.reader.heads import NOUNS, Head
from graphmem.questions.reader.names import states_of
from graphmem.questions.reader.subjects import anchor_of, mark_states, subject_of, verbs_of
from graphmem.questions.reader.tokens import Tokens, use
from graphmem.questions.reader.vocabulary import PRONOUNS, Tag
from graphmem.questions.schema import CALENDAR_KEYS, KEYS

_TIME_FIELDS = ("since", "until", "at", "hours", "weekdays")
_PER = {Tag.PER_DAY: "day", Tag.PER_WEEK: "week", Tag.PER_MONTH: "month", Tag.PER_HOUR: "hour"}
_PICKS = {Tag.FIRST: "first", Tag.LAST: "last", Tag.MOST: "most", Tag.MAJORITY: "most", Tag.LEAST: "least"}
_PICKS |= {Tag.LONGEST: "longest", Tag.SHORTEST: "shortest", Tag.EARLIEST: "earliest", Tag.LATEST: "latest"}
_PICKS |= {Tag.IN_ORDER: "in_order", Tag.MORE: "most", Tag.LESS: "least"}
_SUBJECTS = {"entity": "entities", "event": "events", "place": "locations"}


class Composer:
    """Each step takes the tokens that it understands, and adds to `fields`."""

    def __init__(self, scene: Scene, tokens: Tokens, head: Head) -> None:
        self.scene, self.tokens, self.head = scene, tokens, head
        mark_states(scene, tokens)
        tokens.check_known()
        settle(tokens)
        self.fields = anchor_of(scene, tokens)
        self.entities = entities_in(tokens.find(Tag.NAME))
        self.fields |= subject_of(scene, tokens)
        self.joined_by = self.fields.pop("joined_by", None)
        self.want = head.want

    def query(self) -> Fields:
        for step in (
            self._want,
            self._verbs,
            self._comparison,
            self._limit,
            self._rate,
            self._pick,
            self._negation,
        ):
            step()
        self._present()
        self._check()
        return self.fields | {"want": self.want}

    def _names(self, name: str) -> bool:
        return any(name in each for each in (self.fields, *self.fields.get("options", ())))

    @property
    def _has_time(self) -> bool:
        return any(map(self._names, _TIME_FIELDS))

    @property
    def _days_asked(self) -> float:
        """How many recorded days the question's period takes in."""
        first, last = self.scene.record
        since, until = self.scene.snapshot.period(self.fields.get("since"), self.fields.get("until"))
        return (min(last, until) - max(first, since)) / DAY

    def _want(self) -> None:
        tokens, want = self.tokens, self.want
        is_doing = (
            tokens.has(Tag.DOING, Tag.HAPPEN)
            or (tokens.has(Tag.SPEND) and tokens.has(Tag.TIME, Tag.LENGTH, *_PICKS))
            or any(
                token.tag == Tag.DO
                and tokens.previous(token, Tag.NOT, *_PICKS, Tag.USUALLY, Tag.AT).tag in (Tag.SELF, Tag.NAME)
                for token in tokens.tokens
            )
        )
        is_compared = "options" in self.fields and self.joined_by != Tag.AND
        if want == "much":
            want = "duration"
        elif want in ("what", "entity") and is_doing and not (want == "entity" and self._names("entities")):
            want = "event"
        elif self.head.token.words in ("find", "locate") and self.fields.keys() == {"entities"}:
            want, self.fields["at"] = "place", self._now
        elif want == "what" and not is_compared:
            is_held = tokens.has(Tag.USE, Tag.MOVE, Tag.SEE, Tag.PUT) or self._names("state")
            is_held |= (
                self._names("locations")
                and not tokens.has(Tag.SELF)
                and tokens.has(Tag.IS, Tag.WAS, Tag.HOLD, Tag.ANY)
            )
            if not is_held or self._names("events") or (self.entities and len(self.entities) < 2):
                raise Declined("What kind of answer is wanted couldn't be told")
            want = "entity"
        elif (
            self.head.token.tag == Tag.WHEN and tokens.find(Tag.MOST, Tag.LEAST) and self._days_asked > 1
        ) or (want == "weekday" and self._days_asked <= 7):
            want = "day"
        if want == "entity":
            tokens.take(Tag.HOLD)
        self.want = want
        self.fields |= {"count": True} if self.head.counts else {}

    def _verbs(self) -> None:
        tokens, fields = self.tokens, self.fields
        is_timing = self.want in ("time", "elapsed", "hour", "part_of_day") or tokens.has(
            Tag.EARLIEST, Tag.LATEST
        )
        is_timing |= self.want in ("whether", "day") and "hours" in fields
        if self.want == "place" and self.entities and not self._names("locations"):
            # "Where did I leave the keys?"
            if tokens.take(Tag.PUT, Tag.LEAVE) and not self._has_time and not tokens.has(Tag.USUALLY):
                fields["at"] = self._now
        elif self.want == "entity":
            tokens.take(Tag.PUT)
        fields |= verbs_of(self.scene, tokens, fields, self.entities, is_timing=is_timing)
        is_arrival = tokens.has(Tag.GO) and self._names("locations") and not self._names("events")
        if is_arrival and self.want == "time" and not self.entities:
            fields.setdefault("edge", "start")
        if self.want == "state" or (
            self.want == "duration" and fields.get("edge") == "start" and self._names("state")
        ):
            fields.pop("edge", None)
        is_of_events = tokens.has(Tag.EVENT, Tag.HAPPEN) or (tokens.has(Tag.ANY) and tokens.has(Tag.DOING))
        if is_of_events and not self._names("events") and not self._names("state") and self.want != "event":
            fields.setdefault("of", "events")
        if (
            self.want in ("entity", "person")
            and tokens.has(Tag.USE)
            and not self.scene.is_eventful(self.scene.history.all)
        ):
            fields.setdefault("state", "on")

    def _comparison(self) -> None:
        tokens, fields = self.tokens, self.fields
        if "options" not in fields:
            return
        sides = tokens.take(Tag.MORE, Tag.LESS)
        is_longer = self.head.token.words == "how much longer"
        if self.want == "difference" or (self.want in ("duration", "count") and (sides or is_longer)):
            fields |= (
                {"by": "count"}
                if self.want == "count"
                else self._by(default="time" if self.want == "duration" else None)
            )
            if sides and sides[0].tag == Tag.LESS:
                fields["options"].reverse()
            self.want = "difference"
        elif self.joined_by == Tag.THAN:
            if self.want != "whether" or len(sides) != 1:
                raise Declined("What is compared couldn't be told")
            fields |= self._by() | {"test": {"op": ">" if sides[0].tag == Tag.MORE else "<", "value": 0}}
            self.want = "difference"
        elif sides or (
            self.joined_by == Tag.OR and self.want in ("whether", "what", *KEYS) and self._is_choice()
        ):
            picks = {_PICKS[token.tag] for token in [*sides, *tokens.take(*_PICKS)]}
            picks = {{"longest": "most", "shortest": "least"}.get(pick, pick) for pick in picks}
            if len(picks) > 1:
                raise Declined("What is compared couldn't be told")
            fields |= {"pick": picks.pop()} | self._by() if picks else {}
            self.want = "which"
        elif self.joined_by == Tag.AND and self.want in ("whether", *KEYS):
            is_of_times = all(set(option) <= set(_TIME_FIELDS) for option in fields["options"])
            if self.want in ("whether", "day") or tokens.has(Tag.BOTH):
                fields["pick"] = "every"
            elif not is_of_times:
                raise Declined("Whether “and” means both or either couldn't be told; say “both” or “or”")
        elif (
            self.want == "whether"
            and not tokens.has(Tag.EVER, Tag.ANY)
            and "either" not in [t.words for t in tokens.tokens]
        ):
            # "Was the door open or closed?"
            self.want = (
                "which" if "at" in fields or any("state" in o for o in fields["options"]) else self.want
            )

    def _is_choice(self) -> bool:
        """Whether a pick chooses among the options, as against "on which day did I walk or run most"."""
        own = {"day": "since", "weekday": "since", "part_of_day": "hours"}.get(self.want) or _SUBJECTS.get(
            self.want
        )
        is_of_want = own is None or any(own in option for option in self.fields["options"])
        return is_of_want and bool(self.tokens.find(*_PICKS))

    def _by(self, default: str | None = None) -> Fields:
        tokens = self.tokens
        is_counted = tokens.take(Tag.OFTEN, Tag.TIMES, Tag.HOW_MANY, Tag.HOW_OFTEN)
        is_timed = any(t.tag in (Tag.TIME, Tag.LENGTH) and t is not self.head.token for t in tokens.tokens)
        is_timed |= tokens.has(Tag.LONGEST, Tag.SHORTEST) or any(
            t.words in ("longer", "shorter") for t in tokens.tokens
        )
        is_use = tokens.has(Tag.USE, Tag.MOVE, Tag.SEE) or any(t.terms == ("visit",) for t in tokens.tokens)
        is_use |= (
            any(t.words in ("fewer", "fewest", "busiest") for t in tokens.tokens) or "edge" in self.fields
        )
        by = "count" if is_counted else "time" if is_timed else "count" if is_use else default
        return {"by": by} if by else {}

    def _limit(self) -> None:
        tokens, fields = self.tokens, self.fields
        for token in tokens.take(Tag.LIMIT):
            op, value, unit = token.value
            limit, noun = {"op": op, "value": value}, tokens.next(token)
            is_daily = tokens.has(Tag.EVERY_DAY, Tag.EACH_DAY, Tag.PER_DAY) and not tokens.has(Tag.AVERAGE)
            if not unit and noun.tag == Tag.NAME and noun.things[0].kind == "event":
                unit = "times"
            by = {"seconds": "time", "times": "count"}.get(unit)
            if self.want == "whether" and by and (is_daily or (tokens.has(Tag.SESSION) and by == "time")):
                fields |= {"having": limit, "by": by}
            elif self.want == "whether" and by and tokens.find(Tag.DAY) and not self._has_one_day():
                # "Was there a day when I walked for an hour?"
                self.want, fields["count"] = "day", True
                fields |= {"having": limit, "by": by, "test": {"op": ">=", "value": 1}}
            elif self.want == "whether" and (by or unit == "percent"):
                self.want, fields["test"] = (
                    {"time": "duration", "count": "count"}.get(by or "", "share"),
                    limit,
                )
            elif self.want == "whether" and (unit == "days" or NOUNS.get(noun.tag) in KEYS):
                self.want = "day" if unit == "days" else NOUNS[noun.tag]
                use(*[noun] * (unit != "days"))
                fields |= {"count": True, "test": limit}
            elif self.want == "duration" and unit == "days" and "having" not in fields and "test" in fields:
                self.want = "day"
                fields |= {"having": fields["test"], "by": "time", "count": True, "test": limit}
            elif (
                by
                and "having" not in fields
                and (self.want in KEYS or (self.want in ("count", "time") and by == "time"))
            ):
                fields |= {"having": limit} | ({"by": by} if self.want in KEYS else {})
            else:
                raise Declined(f"“{token.words}” couldn't be fitted into the question")

    def _has_one_day(self) -> bool:
        return self._days_asked <= 1

    def _rate(self) -> None:
        """Averages, and what is asked of every day."""
        tokens, fields = self.tokens, self.fields
        every = [t for t in tokens.find(Tag.EVERY) if tokens.next(t).tag == Tag.PERIOD]
        if self.want in ("count", "duration"):
            each, per = tokens.take(Tag.EACH_DAY), [_PER[token.tag] for token in tokens.take(*_PER)]
            daily, is_mean = tokens.take(Tag.EVERY_DAY) or every, tokens.take(Tag.AVERAGE, Tag.USUALLY)
            use(*every)
            is_of_one = (
                tokens.has(Tag.SESSION)
                or any(
                    t.article
                    and tokens.next(t).tag == Tag.NAME
                    and tokens.following(t)[1:2]
                    and tokens.following(t)[1].tag != Tag.TIME
                    and t.tag == Tag.AVERAGE
                    for t in is_mean
                )
                or any(t.words in ("take", "takes", "length", "last", "lasts") for t in tokens.tokens)
            )
            if (
                is_mean
                and self.want == "duration"
                and not (each or per or daily)
                and (is_of_one or self._has_one_day())
            ):
                use(*(token for token in tokens.find(Tag.LAST) if token.words in ("last", "lasts")))
                fields["pick"] = "mean"
            elif each and not is_mean and "test" not in fields:
                fields |= {"pick": "each", "per": "day"}
            elif each or per or daily or is_mean:
                fields["per"] = per[0] if per else "day"
        elif self.want in ("whether", "event", "place", "entity") and (
            tokens.take(Tag.EVERY_DAY, Tag.EACH_DAY, Tag.PER_DAY) or every
        ):
            use(*every)
            fields |= {"pick": "every", "per": "day"}
        elif self.want in ("day", "weekday"):
            tokens.take(*[Tag.PER_DAY] * ("having" in fields), *[Tag.PER_WEEK] * (self._days_asked <= 7))
        use(*(token for token in tokens.find(Tag.EVERY) if tokens.next(token).tag in (*NOUNS, Tag.NAME)))

    def _pick(self) -> None:
        tokens, fields = self.tokens, self.fields
        if self.want in ("which", "difference"):
            tokens.take(Tag.USUALLY)
            return
        if self.want == "duration":
            # "How long did the meeting last?"
            use(
                *(
                    t
                    for t in tokens.find(Tag.LAST)
                    if t.words == "last"
                    and tokens.previous(t).tag == Tag.NAME
                    and tokens.has(Tag.DO)
                    and not tokens.has(Tag.SELF, Tag.USE)
                )
            )
        if self.want == "whether" and tokens.take(Tag.MAJORITY):
            self.want, fields["test"] = "share", {"op": ">", "value": 50}
        said = tokens.take(*_PICKS)
        picks = {self._meant(token.tag, tokens.next(token).tag) for token in said}
        is_usual = tokens.take(Tag.USUALLY) or (self.want in KEYS and not picks and tokens.find(Tag.OFTEN))
        if is_usual and self.want == "whether":
            raise Declined("“Usually” has no exact answer; ask how often")
        if self.want == "time" and (is_usual or picks & {"most", "least"}):
            self.want = "part_of_day" if "of day" in self.head.token.words and not is_usual else "hour"
            fields |= {"by": "count"} if self.want == "hour" and not tokens.has(Tag.SPEND) else {}
        if is_usual and self.want in KEYS and not picks - {"most"}:
            picks = {"most"}
            fields |= {"by": "count"} if "after" in fields or "before" in fields else {}
        elif is_usual:
            raise Declined("“Usually” couldn't be fitted into the question")
        if len(picks) > 1 or (picks and "pick" in fields):
            raise Declined(
                f"“{'” and “'.join(token.words for token in said)}” couldn't be combined with the rest"
            )
        for pick in picks:
            fields["pick"] = pick
            if pick in ("most", "least") and self.want in KEYS:
                fields |= self._by(fields.get("by"))
            elif pick in ("most", "least") and self.want in ("count", "duration"):
                is_daily = fields.get("per") == "day" or tokens.take(Tag.DAY)
                fields |= (
                    {"per": "day"} if is_daily else {"pick": "longest" if pick == "most" else "shortest"}
                )
            elif pick == "in_order" and self.want == "time":
                del fields["pick"]
            elif pick == "last" and fields.get("of") == "sightings" and self.want in ("time", "elapsed"):
                fields["edge"] = "end"

    def _meant(self, tag: Tag, following: Tag) -> str:
        pick = _PICKS[tag]
        if tag in (Tag.MORE, Tag.LESS) and self.want not in KEYS:
            raise Declined("What it is compared with couldn't be told")
        if tag in (Tag.EARLIEST, Tag.LATEST):
            # "The latest meeting" is the last one, and "the latest that I ate" goes by the clock.
            is_of_order = following in (Tag.NAME, *NOUNS, Tag.SEE) and following != Tag.TIME
            return (
                {"earliest": "first", "latest": "last"}[pick] if is_of_order or self._has_one_day() else pick
            )
        if tag in (Tag.LONGEST, Tag.SHORTEST) and self.want in KEYS:
            # "My longest walk" is one span, and "walked the longest" is all of them.
            is_one = following == Tag.NAME or self.tokens.has(Tag.SESSION)
            return pick if is_one else {"longest": "most", "shortest": "least"}[pick]
        return pick

    def _negation(self) -> None:
        tokens, fields = self.tokens, self.fields
        if not (nots := tokens.find(Tag.NOT)) or len(nots) > 1 or fields.get("pick") or "having" in fields:
            return
        if self.want == "whether" and tokens.find(Tag.DAY) and not self._has_one_day():
            # "Was there a day when I didn't walk?"
            self.want = "day"
            fields |= {"count": True, "test": {"op": ">=", "value": 1}}
        if self.want in KEYS and self.joined_by != Tag.AND:
            use(*nots)
            fields["pick"] = "never"

    @property
    def _now(self) -> datetime:
        return self.scene.snapshot.when(self.scene.now)

    def _present(self) -> None:
        """What the tense says, where no time is named."""
        tokens, fields = self.tokens, self.fields
        hours, verb = (
            fields.get("hours"),
            next((t for t in tokens.tokens if t.tag in (Tag.IS, Tag.WAS, Tag.DO, Tag.HAVE)), None),
        )
        is_past = verb is not None and verb.words in ("was", "were", "did")
        if (
            hours
            and hours[0] == hours[1]
            and is_past
            and not any(map(self._names, ("since", "until", "weekdays")))
        ):
            if self.want not in CALENDAR_KEYS and not fields.get("pick") and self.want != "count":
                at = datetime.combine(self._now.date(), fields.pop("hours")[0])
                fields["at"] = at - timedelta(at > self._now.replace(tzinfo=None))
        if (
            self.want == "duration"
            and self._names("events")
            and any("night" in t.words for t in tokens.tokens if t.tag == Tag.PERIOD)
        ):
            fields["uncut"] = True
        is_now, pick = tokens.take(Tag.NOW), fields.get("pick")
        is_plain = not self._has_time and not {"after", "before", "during", "edge", "per"} & fields.keys()
        if (
            self.want == "place"
            and self.entities
            and is_plain
            and not self._names("events")
            and not self._names("locations")
        ):
            if (
                pick == "last"
                and fields.get("of") in (None, "sightings", "events")
                and not self.scene.is_person(self.entities[0])
            ):
                self.fields = {"entities": fields["entities"], "at": self._now}
                return
        is_present = (
            verb is not None
            and verb.tag == Tag.IS
            and not tokens.has(Tag.EVER, Tag.USE, Tag.SEE, Tag.MOVE, Tag.GO)
        )
        is_present &= not tokens.has(Tag.LIST) or not tokens.has(Tag.EVENT, Tag.PLACE, Tag.PERSON)
        is_present &= self.head.token.tag not in NOUNS or not tokens.has(Tag.SELF)
        # "Is there a time when", "where am I when I eat" and "what am I doing at school" are of habits.
        is_present &= not tokens.has(Tag.TIME, Tag.TIMES, Tag.DAY, Tag.WEEK, Tag.SESSION, Tag.SPEND)
        is_present &= not (tokens.has(Tag.SELF) and tokens.has(Tag.NAME) and self.want in KEYS)
        is_present |= (
            verb is None
            and self.want == "entity"
            and fields.keys() == {"locations"}
            and not tokens.has(Tag.USE)
        )
        is_present |= tokens.has(Tag.HOLD) and verb is not None and verb.words == "does"
        is_present |= self.head.token.words in ("whereabouts",)
        stands = self.want in ("whether", "which", "place", "entity", "person", "event", "state") and not pick
        if stands and is_plain and (is_now or is_present) and fields.get("of") in (None, "visits", "events"):
            fields["at"] = self._now
        elif (
            self.want == "duration"
            and is_plain
            and not pick
            and verb is not None
            and verb.words in ("has", "have")
            and self.entities
            and tokens.has(Tag.WAS)
            and not tokens.has(Tag.TOTAL, Tag.USE)
        ):
            # "How long has the door been open?"
            self.want, fields["at"] = "elapsed", self._now
        elif self.want == "time" and tokens.take(Tag.SINCE) and is_plain:
            fields["at"] = self._now
        elif is_now:
            raise Declined(f"“{is_now[0].words}” couldn't be fitted into the question")

    def _check(self) -> None:
        """Declines what would be answered, but not as it was meant."""
        tokens, fields, scene = self.tokens, self.fields, self.scene
        is_about = any(map(self._names, ("entities", "events", "locations", "state", "exclude", "of")))
        if not is_about and self.want not in KEYS:
            raise Declined("The question names nothing that has been observed")
        if not is_about and self.want in CALENDAR_KEYS and not tokens.has(Tag.USE, Tag.MOST, Tag.LEAST):
            raise Declined("The question names nothing that has been observed")
        if self.entities and not any(len(scene.history.entity(entity.seq)) for entity in self.entities):
            raise Declined(f"{self.entities[0].label} has never been observed, only spoken of")
        if not tokens.has(Tag.NAME) and (pronouns := [t.words for t in tokens.tokens if t.words in PRONOUNS]):
            raise Declined(f"What “{pronouns[0]}” stands for is not known")
        tokens.take(
            *[Tag.WHOLE] * (self.want not in ("whether", *CALENDAR_KEYS) or tokens.has(Tag.ANY, Tag.EVER))
        )
        own = _SUBJECTS.get("entity" if self.want == "person" else self.want)
        is_grouped = any(token.is_group for token in tokens.tokens) or "options" in fields or self.head.counts
        if own and own in fields and not is_grouped:
            # "What is in the fridge?", where the fridge is no place.
            raise Declined(f"{fields[own][0]} is itself the kind of thing that is asked for")
        if (
            self.head.counts
            and self.want == "entity"
            and "entities" in fields
            and not (self._names("state") or tokens.has(Tag.USE, Tag.MOVE))
        ):
            raise Declined("Things of one name can't be counted yet")
        has_states = any(map(states_of, self.entities)) or any(map(scene.has_readings, self.entities[:20]))
        is_bare = not any(map(self._names, ("events", "locations", "state", "of")))
        if has_states and is_bare and self.want not in ("place", "state", "event"):
            raise Declined(f"Which state of {self.entities[0].label} is meant couldn't be told")
        if self.want == "state" and not has_states:
            raise Declined("No state has been observed of that")
        if (
            tokens.has(Tag.SESSION)
            and self.want == "duration"
            and not fields.get("pick")
            and any(t.words == "each time" for t in tokens.tokens)
        ):
            raise Declined("Lengths are given in all, on average or for one span")
        # "My day" and "the week" add nothing where the record or the period is no longer.
        if (
            self._has_time
            or self._has_one_day()
            or self.want in CALENDAR_KEYS
            or any(t.article in ("my", "your") for t in tokens.find(Tag.DAY))
        ):
            tokens.take(Tag.DAY)
        if self._days_asked <= 7:
            tokens.take(Tag.WEEK, *[Tag.WEEKDAY] * (self.want == "day" or self._has_time))
        if self.want == "count":
            tokens.take(Tag.TIMES)
        tokens.take(
            *[Tag.PERSON] * (self.want == "person"), *[Tag.THING] * (self.want in ("entity", "event"))
        )
