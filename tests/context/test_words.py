import pytest

from claimgraph.graph.context.words import forms, query_terms, terms_in, without


def test_a_task_loses_its_stop_words_and_endings():
    assert query_terms("What were the kilns firing?") == (["kiln", "fire"], 3)


def test_a_task_of_only_stop_words_keeps_them():
    assert query_terms("to be or not").wanted == ["not"]
    assert query_terms("who are you").wanted == ["who", "are", "you"]


def test_may_is_a_month_only_with_its_capital():
    assert query_terms("glaze in May").wanted == ["glaze", "may"]
    assert query_terms("glaze may run").wanted == ["glaze", "run"]


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Café", "cafe"),
        ("Cafe\u0301", "CAFÉ"),
        ("Straße", "strasse"),
        ("Tromsø", "tromso"),
        ("ｋｉｌｎ", "kiln"),
        ("ki\u00adln", "kiln"),
        ("مَدْرَسَة", "المدرسة"),
    ],
)
def test_spellings_of_one_word_are_one_term(written, typed):
    assert set(query_terms(typed).wanted) == terms_in(written)


def test_kana_keep_their_voicing():
    assert terms_in("が").isdisjoint(terms_in("か"))


def test_an_irregular_form_counts_as_its_word():
    assert "went" in forms("go")
    assert forms("kiln") == ("kiln",)


def test_words_are_left_out_by_their_terms():
    assert without("Where are Ingrid's kilns?", terms_in("ingrid")) == "Where are kilns?"
