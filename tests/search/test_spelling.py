from bot.search.spelling import Speller

SPELLER = Speller({"lantern": 900, "lanetrn": 1, "read": 300, "ready": 100, "pod": 50, "quota": 50, "smoothed": 1})


def test_the_likeliest_word_wins():
    assert SPELLER.correct("lanern") == "lantern"
    assert SPELLER.correct("lantenr") == "lantern"
    assert SPELLER.correct("reayd") == "ready"
    assert {SPELLER.correct(word) for word in ("alntern", "kantern", "xlantern")} == {"lantern"}


def test_a_letter_left_out_is_likelier_than_one_too_many():
    assert Speller({"very": 50, "verify": 30}).correct("verfy") == "verify"


def test_what_is_only_near_by_chance_is_left_alone():
    assert [SPELLER.correct(word) for word in ("pdo", "reap", "smoothie", "quot4")] == [None] * 4
    assert SPELLER.correct("qouta", strict=True) is None


def test_a_typo_in_the_notes_leads_to_the_usual_word():
    assert SPELLER.common_neighbour("lanetrn") == "lantern"
