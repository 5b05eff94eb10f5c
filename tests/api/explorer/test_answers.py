"""The question box: the sentence, the chart, the evidence and the associations."""

from playwright.sync_api import expect

from tests.api.explorer.viewer import date_of, moment_of

KEYS = "where are the keys?"


def results_of(found):
    return [each.id for each in [*found.notes, *found.facts, *found.episodes, *found.nodes]]


def test_an_answer_has_its_sentence_a_chart_its_evidence_and_associations_below(see, space):
    house, question = space("house"), "How long did I make tea?"
    answer = house.ask(question)
    see.visit(house)
    see.ask(question)
    assert see.texts(".sentence") == [answer.text]

    days = house.measure(event="make tea", every="day")
    assert see.figures("#answer") == [
        (f"{day.start:%a} {date_of(day.start)}", f"{day.seconds / 60:.0f} min") for day in days
    ]
    heights = [bar["height"] for bar in see.boxes("#answer rect.bar")]
    assert [round(21 * height / heights[-1]) for height in heights] == [day.seconds / 60 for day in days]

    see.open_all("#answer")
    remarks = see.texts("#answer .entry .quiet")
    assert [text.partition(" – ")[0] for text in remarks] == [
        moment_of(s.start) for s in answer.evidence[::-1]
    ]
    parts = [see.boxes(part)[0]["top"] for part in (".sentence", ".chart", "#answer .entry", ".result")]
    assert parts == sorted(parts)

    see.click(see("#answer .entry").nth(2))
    expect(see("#detail .step.marked")).to_contain_text("07:30:00make tea")
    expect(see("#timeline-title")).to_contain_text(date_of(answer.evidence[-3].start))


def test_rankings_and_readings_are_charted_and_a_single_fact_is_not(see, space):
    house = space("house")
    see.visit(house)
    for question in see.texts(".question"):
        assert house.ask(question, now="2026-03-31T23:50").understood, question

    see.ask("Where did I spend the most time?")
    series = house.ask("Where did I spend the most time?").series
    ranked = sorted(zip(series.values, series.keys, strict=True), reverse=True)
    assert [name for name, _ in see.figures("#answer")] == [key for _, key in ranked]

    see.ask("How cold did the attic get on 25 March 2026?")
    readings = house.spans("Attic", since="2026-03-25", until="2026-03-26")
    assert [float(value) for _, value in see.figures("#answer")] == [span.value for span in readings]
    assert see("#answer .line").count() == 1

    see.ask("At what times did I open the door?")
    expect(see(".sentence")).to_contain_text("13 times, most recently")
    see("#answer summary").click()
    times = house.ask("At what times did I open the door?").value
    expect(see("#answer .value")).to_have_text(list(map(moment_of, times)))

    see.ask("Where is the mug?")
    assert see.texts(".sentence") == [house.ask("Where is the mug?").text]
    assert see(".chart").count() == 0


def test_a_declined_question_says_why_and_its_results_go_past_three(see, space):
    talk, question = space("conversation"), "Why did we like the lake?"
    see.visit(talk, cue=question)
    expect(see("#answer")).to_have_text(f"No exact answer. {talk.ask(question).text}")
    see.click(see("[aria-label=Notes] .more"))
    assert see.ids(".result.note") == [note.id for note in talk.recall(question, k=10).notes]

    see.click("Look further")
    found = talk.recall(question, k=30)
    assert see.ids(".result.note") == [note.id for note in found.notes]
    assert len(found.notes) == 30
    see.click(see(".result.note").last)
    expect(see("#why")).to_contain_text(found.why[found.notes[-1].id].text)

    see.ask("What did Ana say on 8 May 2024?")
    see.open_all("#answer")
    assert see.ids("#answer .entry") == talk.ask("What did Ana say on 8 May 2024?").value != []
    see.ask("unicorn")
    expect(see("#results")).to_contain_text("Nothing matches “unicorn”.")


def test_associations_have_scores_and_the_chosen_one_has_its_path_traced(see, space):
    demo = space("demo")
    found = demo.recall(KEYS, k=10)
    see.visit(demo, cue=KEYS)
    while (opener := see("#results .more", has_text="and")).count():
        opener.first.click()
    assert see.ids(".result") == results_of(found)
    see.click(see(".result").first)
    best = [each.id for kind in (found.notes, found.facts, found.episodes, found.nodes) for each in kind[:3]]
    assert set(see.ids(".node:not(.dim)")) == {id_ for each in best for id_ in found.why[each].node_ids}

    episode = found.episodes[0].id
    row, why = see(f'.result[data-id="{episode}"]'), found.why[episode]
    expect(row).to_contain_text(f"{found.scores[episode]:.3f}")
    see.click(row)
    expect(see("#why")).to_contain_text(why.text)
    assert set(see.ids(".node.on-trail")) == set(why.node_ids)
    assert see.texts(".trail-name") == [kind.upper() for kind in why.edge_types]

    see.click("Cypher")
    drawn = found.model_copy(update={"why": {each: found.why[each] for each in best}})
    assert sorted(see("#cypher").inner_text().replace(",\n", "\n").splitlines()) == sorted(
        drawn.cypher().replace(",\n", "\n").splitlines()
    )
    see.page.keyboard.press("Escape")

    see.click(see("#detail").get_by_role("button", name="What is this like?"))
    alike = demo.recall(frame=found.episodes[0], k=10)
    assert see.ids(".result.episode") == [each.id for each in alike.episodes[:4]]

    see.click("Growth")
    expect(see("#growth-reading")).to_have_text(f"{sum(demo.stats().nodes.values())} nodes")


def test_a_real_home_is_asked_about_and_looked_through(see, space):
    home, question = space("real home"), "How often was the fridge used?"
    see.visit(home, cue=question)
    answer = home.ask(question)
    assert see.texts(".sentence") == [answer.text]
    assert sum(int(figure.split()[0]) for _, figure in see.figures("#answer")) == answer.value == 144

    week = {"since": "2008-03-17", "until": "2008-03-24"}
    assert set(see.ids(".span")) == {each.id for each in home.episodes.list_all(**week, overlap=True)}
    see.open_all("#unusual")
    assert see.texts("#unusual .oddity .quiet") == [each.reason for each in home.unusual(**week)] != []

    see.click(see(".result.entity", has_text="Fridge"))
    expect(see(".standing")).to_contain_text(home.where("Fridge").last.location)
    assert see.texts("#detail .step time") == [f"{o.time:%H:%M:%S}" for o in home.timeline("Fridge", limit=6)]

    see.choose_day("2008-02-26")
    night = home.episodes.list_all("2008-02-26", "2008-02-27", overlap=True)
    assert night[0].start_time.day == 25
    assert set(see.ids(".span")) == {each.id for each in night}
