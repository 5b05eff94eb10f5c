"""The picture says what the answer says: its evidence, causes, units, follow-ups and suggestions."""

from playwright.sync_api import expect

from graphmem.demo import household


def arrows(see):
    return set(
        map(tuple, see("#graph .trail").evaluate_all("all => all.map(e => [e.dataset.from, e.dataset.to])"))
    )


def test_the_graph_draws_the_answer_and_a_recalls_path_only_once_it_is_chosen(see, space):
    demo, question = space("demo"), "Where is the book?"
    see.visit(demo, cue=question)
    book, place = (demo.graph.find(label)[0].id for label in ("Book", demo.ask(question).value))
    assert (arrows(see), see("#results [aria-current=true]").count()) == ({(book, place)}, 0)

    see.click(see(".result.episode").first)
    found = demo.recall(question, k=10)
    assert set(see.ids(".node.on-trail")) == set(found.why[found.episodes[0].id].node_ids)
    see.click("Close")
    assert arrows(see) == {(book, place)}


def test_a_cause_is_a_chain_and_routines_have_a_lane(see, space):
    demo, question = space("demo"), "Why did the hall light come on?"
    see.visit(demo, cue=question)
    (link,) = demo.ask(question).chain
    assert see.texts("[aria-label='Chain of causes'] .text") == [link.cause, link.effect]
    assert arrows(see) == {tuple(demo.graph.find(label)[0].id for label in (link.cause, link.effect))}

    see.choose_day("2026-03-10")
    day = [each.id for each in demo.routines() for o in each.occurrences if f"{o.start:%F}" == "2026-03-10"]
    assert sorted(name.split()[0] for name in see.ids("#timeline .routine")) == sorted(day) != []
    see.click(see("#timeline .routine").first)
    assert see.address["open"] in day


def test_the_demo_is_asked_without_dates_and_followed_up(see, space):
    demo = space("demo")
    see.visit(demo)
    for question in see.texts(".question"):
        assert demo.ask(question, now=household.END).understood, question
    see.ask("How long was the TV on yesterday?")
    now = demo.frame().end_time
    first = demo.ask("How long was the TV on yesterday?", now=now)
    assert (see.texts(".sentence"), see(".as-of").count()) == ([first.text], 1)

    see.ask("and the stove?")
    second = demo.ask("and the stove?", after=first, now=now)
    expect(see(".sentence")).to_have_text(second.text)
    assert see.address["cue"] == second.question


def test_a_declined_answer_suggests_and_is_renewed_by_a_write(see, fresh):
    fresh.observe(location="Hall", entities=["Mug"])
    see.visit(fresh, cue="Is the mug dirty?")
    assert see.texts("#answer .question") == fresh.ask("Is the mug dirty?").suggestions != []
    fresh.observe(location="Hall", entities=[{"label": "Mug", "state": "dirty"}])
    expect(see(".sentence")).to_have_text(fresh.ask("Is the mug dirty?").text)


def test_a_chart_has_its_unit_and_a_tap_shows_a_bars_value(see, fresh):
    fresh.observe_many(
        {"time": f"2026-03-0{day}T12:00", "entities": [{"label": "Gas meter", "state": f"{day * day} kWh"}]}
        for day in range(1, 7)
    )
    see.visit(fresh, cue="How much did the gas meter use in March 2026?")
    rows = fresh.measure("Gas meter", every="day")
    assert [figure for _, figure in see.figures("#answer")] == [f"{row.sum:g} kWh" for row in rows]
    box = see.boxes("#answer rect.bar")[3]
    for kind in ("pointerdown", "pointerleave"):
        see("#answer .chart svg").dispatch_event(kind, {"clientX": box["left"] + 3, "pointerType": "touch"})
    expect(see("#answer .chart > .quiet")).to_contain_text(f"{rows[3].sum:g} kWh")


def test_the_map_has_rooms_where_to_look_and_nothing_appears_on_the_first_patrol(see, space, fresh):
    robot = space("robot")
    changes = [each for each in robot.changes() if each.kind == "appeared"]
    first, last = (f"{time:%FT%H:%M}" for time in (robot.timeline()[-1].time, robot.timeline()[0].time))
    see.visit(robot, since=first, until=f"{last}:59")
    later = [each.node_id for each in changes if (each.time - changes[0].time).total_seconds() > 3600]
    assert sorted(see.ids(".pin.appeared")) == sorted(later)
    assert len(later) < len(changes)

    rooms = {"kitchen": 0, "study": 5}
    for label, x in rooms.items():
        fresh.places.define(label, polygon=[[x, 0], [x + 4, 0], [x + 4, 3], [x, 3]])
        fresh.observe(pose=[x + 2, 1, 0], entities=["fork" if label == "kitchen" else "pen"])
    see.visit(fresh, cue="Where would a fork be?")
    leads = fresh.search("fork")
    assert see.figures("#answer") == [(lead.label, f"{lead.probability:.0%}") for lead in leads]
    assert (see("#map .outline").count(), see.ids("#map .pin.marked")) == (2, [leads[0].id])
