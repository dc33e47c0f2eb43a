"""From a question to the terms that it may be found as."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memvault.core.text.query_terms import query_terms
from memvault.core.text.terms import phrase, term_lines, terms
from memvault.core.text.vocabulary import Vocabulary


def found(question, text, **options):
    """Whether every whole word of the question is in the text in some form."""
    asked = query_terms(question, Vocabulary(set(terms(text))), **options)
    return all(each.forms for each in asked if each.weight == 1)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("access token", "refreshAccessToken"),
        ("http header", "parseHTTPHeader"),
        ("github", "GitHub"),
        ("client", "s3Client"),
        ("größe", "berechneGrößeNeu"),
        ("user", "调用，getUserId。"),
        ("ledger", "nightly_ledger_sync"),
        ("Datenbank", "Kundendatenbanken"),
        ("Kundendatenbank", "Die Datenbank"),
        ("Zeit", "Arbeitszeit"),
        ("verzekering", "zorgverzekeringskaart"),
        ("Strasse", "Straße"),
        ("Mueller", "Müller"),
        ("Müller", "Mueller"),
        ("Köln", "Koeln"),
        ("Århus", "Aarhus"),
        ("елка", "ёлка"),
        ("istanbul", "İSTANBUL"),
        ("οδος", "ΟΔΌΣ"),
        ("احمد", "أَحْمَد"),
        ("مستشفي", "مستشفى"),
        ("مدرسه", "المدرسة"),
        ("كتاب", "کتاب"),
        ("2031", "٢٠٣١"),
        ("خادم", "وبخادم"),
        ("שרתים משרד", "השרתים במשרד"),
        ("ובמשרד", "המשרד"),
        ("שרת", "לשרתים"),
        ("sunucu", "sunucularımızda"),
        ("3fa85f6", "3fa85f64c2d1"),
        ("3fa85f64c2d1", "3fa85f6"),
    ],
)
def test_a_word_is_found_in_its_other_forms(question, text):
    assert found(question, text)


@pytest.mark.parametrize(
    "typed", ["kuberntes", "kubrenetes", "kubbernetes", "cubernetes", "kube", "deploymnet", "postg"]
)
def test_a_typo_or_a_start_is_guessed(typed):
    assert found(typed, "Kubernetes deployment, PostgreSQL", guess=True)


def test_nothing_is_guessed_unasked():
    assert not found("kube", "Kubernetes") and not found("patch", "batch")


@pytest.mark.parametrize(
    ("question", "text", "other"),
    [
        ("port", "port", "support"),
        ("poet", "poet", "pot"),
        ("8080", "", "80801"),
        ("ls", "", "URLs"),
        ("cat", "", "car"),
    ],
)
def test_a_chance_likeness_is_no_match(question, text, other):
    (asked,) = query_terms(question, Vocabulary(terms(f"{text} {other}")), guess=True)
    assert list(asked.forms) == terms(text)


def test_a_word_itself_is_worth_most():
    (asked,) = query_terms("Datenbank", Vocabulary(terms("Kundendatenbank Datenbank Datenbanken")))
    assert asked.forms.pop("datenbank") == 1
    assert len(asked.forms) == 2 and max(asked.forms.values()) < 1


def test_stop_words_count_only_as_names_or_on_request():
    vocabulary = Vocabulary(())
    assert [each.term for each in query_terms("what is the IT budget", vocabulary)] == ["it", "budget"]
    assert query_terms("what is it", vocabulary) == []
    assert len(query_terms("what is it", vocabulary, stop_words=True)) == 3


def test_an_identifier_does_not_break_a_phrase():
    assert f" {phrase('github actions')} " in term_lines("We use GitHub Actions daily")


@settings(max_examples=150, derandomize=True)
@given(st.text(st.characters() | st.sampled_from("aB|\n\0 ü明\u0301ה")))
def test_any_text_keeps_its_lines_and_finds_itself(text):
    assert term_lines(text).count("|") == text.count("\n")
    assert "  " not in term_lines(text).strip() and "\0" not in term_lines(text)
    assert found(text, text, guess=True)
