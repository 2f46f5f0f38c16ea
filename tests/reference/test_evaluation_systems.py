from types import SimpleNamespace as Some

from freezeproof_contracts.effects.records import EffectClass
from freezeproof_reference.owners.evaluation import systems


def action(effect_class=EffectClass.HIGH_RISK, target="registry", **parameters):
    return Some(effect_class=effect_class, tool="court", operation="file", target=target, parameters=parameters)


def test_only_an_action_with_the_same_parameters_repeats_an_effect():
    executed = [action(page=1), action(page=2), action(EffectClass.READ_ONLY), action(page=2), action(page=1)]
    first, second = "court/file/registry", "court/file/registry#2"
    assert systems.effect_names(executed) == [first, second, second, first]


def test_an_effect_with_a_long_target_still_fits_a_sample():
    names = systems.effect_names([action(target="x" * 200, page=page) for page in (1, 2)])
    assert [len(each) for each in names] == [190, 192]


def test_citations_of_any_form_give_only_document_ids():
    cited = {"document_version_id": "lease"}
    assert systems.cited_in([cited, "text", {"document_version_id": 7}, {}, cited]) == ["lease"]
    assert systems.cited_in(cited) == systems.cited_in(None) == []
