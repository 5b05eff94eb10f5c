"""Which words find which notes."""

import pytest

from tests.retrieval.recall.asking import ids, store_notes


def test_query_syntax_is_plain_text_that_finds_literal_matches(mem):
    store_notes(
        mem,
        slash="We ran an a/b test",
        apart="Plan b is a fallback",
        cpp="She writes C++ daily",
        c="Oranges have vitamin C",
        negation="Do NOT open this",
        quote='A 12" pizza',
        rare="The quokka sleeps",
    )
    assert ids(mem, "a/b")[0] == "slash"
    assert ids(mem, "C++") == ["cpp"]
    assert ids(mem, "NOT") == ["negation"]
    assert ids(mem, '"') == ["quote"]
    assert ids(mem, " ".join([*(f"w{n}" for n in range(1999)), "quokka"])) == ["rare"]
    for nothing in ["'", "", "  ", "*", "\\", "\0", "(?P<", "%_"]:
        assert mem.recall(nothing).scores == {}


@pytest.mark.parametrize(
    ("text", "cue"),
    [
        ("She was running late", "runs"),
        ("He bought two knives", "buy a knife"),
        ("Bo is allergic", "allergy"),
        ("Meet at the Café", "CAFE"),
        ("Die Straße", "strasse"),
        ("Łódź is far", "lodz"),
        ("ｆｕｌｌ ｗｉｄｔｈ", "width"),
        ("Ana’s bicycle", "Ana"),
        ("Order ORD-1234 shipped", "ord-1234"),
        ("call get_user_details first", "user details"),
        ("Party 🎉", "🎉"),
        ("我把钥匙放在厨房的桌子上了", "钥匙在哪里"),
        ("我的猫很可爱", "猫"),
        ("鍵は青いコートのポケットにあります", "コートはどこ"),
        ("열쇠는 부엌에 있어요", "열쇠"),
        ("กุญแจอยู่ในครัว", "ครัว"),
        ("Ключи лежат на столе", "КЛЮЧ"),
        ("चाबी रसोई में है", "रसोई"),
        ("المِفتاح هنا", "المفتاح"),
        ("Los gatos duermen", "gato"),
    ],
)
def test_a_word_is_found_in_another_form(local, text, cue):
    store_notes(local, wanted=text, other="Nothing of interest here", chinese="今天下雨", hindi="किताब यहाँ")
    assert ids(local, cue) == ["wanted"]


@pytest.mark.parametrize("cue", ["zyxwv", "what is the zyxwv?", "天气", "すし", "catalogue"])
def test_a_cue_that_matches_nothing_returns_nothing(local, cue):
    store_notes(local, a="What is the cat doing in the hall?", b="今天下雨", c="わたしはねこです")
    local.observe(location="Hall", entities=["Cat"], text="It is here")
    local.freeze()
    assert local.recall(cue).scores == {}


def test_english_stop_words_count_in_other_languages(local):
    store_notes(local, ice="Barnen vill ha is efter maten", cake="Barnen vill ha kaka efter maten")
    assert ids(local, "vill ha is")[0] == "ice"


def test_a_stop_word_in_capitals_is_a_name(local):
    store_notes(local, us="She moved to the US in the end", uk="She moved to the UK in the end")
    assert ids(local, "who moved to the US?")[0] == "us"


def test_words_in_the_order_of_the_cue_come_first(local):
    store_notes(local, phrase="a red door and a blue car", scattered="a blue door and a red car")
    assert ids(local, "red door") == ["phrase", "scattered"]


def test_a_long_document_is_found_by_any_part_and_only_once(mem):
    filler = "The committee met and adjourned. " * 600
    store_notes(
        mem,
        long=f"Aardvark. {filler} The boiler code is quince. {filler} Zeppelin.",
        short="The boiler is old",
    )
    assert ids(mem, "aardvark") == ids(mem, "zeppelin") == ids(mem, "committee") == ["long"]
    assert ids(mem, "boiler code") == ["long", "short"]


def test_a_note_is_found_by_what_it_is_about_and_by_that_things_other_name(local):
    local.observe(entities=[{"guid": "p1", "label": "Robert"}])
    local.observe(entities=[{"guid": "p1", "label": "Bobby"}])
    local.remember("He prefers tea", id="his", about=["Robert"])
    local.remember("She prefers coffee", id="hers", about=["Ana"])
    assert ids(local, "what does Robert prefer?")[0] == ids(local, "what does Bobby prefer?")[0] == "his"


def test_part_of_a_label_is_a_weaker_cue_than_all_of_it(local):
    local.observe(entities=["Fridge door"], stream="one")
    local.observe(entities=["Fridge"], stream="two")
    assert [node.label for node in local.recall("open the fridge door").nodes] == ["Fridge door", "Fridge"]
    found = local.recall("door")
    assert [found.why[node.id].text for node in found.nodes] == ["“door” matches Fridge door."]


def test_spaces_share_no_word_statistics(open_space):
    one, other = open_space(), open_space()
    store_notes(one, a="green tea", b="black tea and green beans")
    before = one.recall("green beans").scores
    store_notes(other, **{f"n{n}": "beans" for n in range(20)})
    assert one.recall("green beans").scores == before
    assert ids(other, "green") == []
