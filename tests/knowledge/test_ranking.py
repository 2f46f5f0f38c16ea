import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freezeproof_contracts.world.index import Hit
from freezeproof_faults.world._index_ranking import by_cosine, by_graph, by_keyword
from freezeproof_reference.owners.knowledge.fusion import fuse

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
chinese = st.text("押金租赁合同期满退还违约", min_size=2, max_size=20)
WORDS = ["rent", "deposit", "notice", "roof", "Harbour Street", "第三条", "押金", "“Premises”"]
mixed = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join)
TEXTS = [
    "The tenant pays the rent monthly.",
    "押金在租期届满后退还。",
    "The landlord repairs the roof of the café.",
    "现金不得抵押。",
    "合同编号HT2024，价款100元。",
]


def order(ranking):
    return [at for at, _ in ranking]


@quick
@given(st.lists(chinese, min_size=1, max_size=8), st.data())
def test_a_two_character_word_finds_exactly_the_texts_that_hold_it(texts, data):
    text = data.draw(st.sampled_from(texts))
    at = data.draw(st.integers(0, len(text) - 2))
    word = text[at : at + 2]
    assert set(order(by_keyword(texts, word))) == {at for at, text in enumerate(texts) if word in text}


@quick
@given(st.lists(mixed | st.text(), max_size=8), mixed | st.text(), st.sampled_from([by_keyword, by_graph]))
def test_any_query_gives_each_text_at_most_once_best_first(texts, query, rank):
    ranking = rank(texts, query)
    assert len(set(order(ranking))) == len(ranking)
    assert ranking == sorted(ranking, key=lambda each: (-each[1], each[0]))


@quick
@given(st.lists(mixed, max_size=8), mixed)
def test_a_score_does_not_depend_on_the_order_of_the_texts(texts, query):
    backwards = {len(texts) - 1 - at: score for at, score in by_keyword(texts[::-1], query)}
    assert dict(by_keyword(texts, query)) == pytest.approx(backwards)


@quick
@given(st.lists(mixed, max_size=8), mixed)
def test_the_graph_finds_all_that_keywords_do(texts, query):
    assert set(order(by_keyword(texts, query))) <= set(order(by_graph(texts, query)))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("押金何时退还？", [1]),
        ("抵", [3]),
        ("Who is repairing the ROOF?", [2]),
        ("cafe", [2]),
        ("ｈｔ２０２４", [4]),
        ('rent" NOT (terms: *', [0]),
        ("？!", []),
    ],
)
def test_queries_as_people_type_them(query, expected):
    assert order(by_keyword(TEXTS, query)) == expected


def test_a_rare_word_outweighs_a_common_one():
    assert (
        order(by_keyword(["rent due", "rent paid", "rent late", "roof leak", "door", "key", "gas"], "rent roof"))[0]
        == 3
    )


def test_the_graph_follows_a_shared_name():
    texts = ["The roof of Harbour House leaks.", "Harbour House is insured.", "Rent is due."]
    assert (order(by_keyword(texts, "roof")), order(by_graph(texts, "roof"))) == ([0], [0, 1])


def test_a_place_on_which_the_views_agree_comes_first():
    def hits(batch, *starts):
        return [Hit(start=at, end=at + 1, text="x", batch_id=batch, document_version_id="d", score=1) for at in starts]

    places = fuse([hits("keyword", 1, 2), hits("graph", 3, 2)], limit=2)
    assert [(place.start, place.batch_ids) for place in places] == [(2, ["keyword", "graph"]), (1, ["keyword"])]


def test_vectors_rank_by_direction_and_not_by_length():
    far_but_long, near, opposed, empty, other_space = [30, 40], [1, 0], [-1, 0], [0, 0], [1, 0, 0]

    ranking = by_cosine([far_but_long, near, opposed, empty, other_space], [2, 0])

    assert ranking == [(1, pytest.approx(1)), (0, pytest.approx(0.6))]
