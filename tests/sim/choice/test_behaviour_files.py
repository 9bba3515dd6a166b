import pytest

import deckflux


@pytest.mark.slow
@pytest.mark.parametrize("text", ["", "\n# fitted\n", "format = 1\n"])
def test_a_behaviour_file_without_behaviour_is_refused(meta, tmp_path, text):
    (tmp_path / "fitted.toml").write_text(text)
    with pytest.raises(deckflux.InputError, match=r"fitted\.toml: this file has no \[behaviour\] table"):
        deckflux.MetaModel({"meta": meta, "behaviour": {"file": str(tmp_path / "fitted.toml")}})


def test_a_wrong_keyword_is_told_every_alternative():
    with pytest.raises(deckflux.InputError, match=r"'linear'.*'quartic', or 'none', or a number, not 'Quartic\.'"):
        deckflux.Scenario.from_dict({"meta": {"data": "x"}, "behaviour": {"frequency_response": "Quartic."}})
