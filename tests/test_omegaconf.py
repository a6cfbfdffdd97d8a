"""The shortcuts that `fairseq_compgen_compat.py` puts into omegaconf change none of its results."""

import copy

import fairseq  # noqa: F401
import pytest
from omegaconf import MissingMandatoryValue, OmegaConf


@pytest.fixture
def config():
    part = {"number": 3, "nothing": None, "text": "a", "list": [1], "same": "${part.number}", "missing": "???"}
    config = OmegaConf.create({"part": part, "alias": "${part}"})
    OmegaConf.set_struct(config, True)
    return config


def test_settings_are_read_with_their_interpolations_and_errors(config):
    for part in (config.part, config.alias):
        assert (part.number, part.nothing, part.text, part.list, part.same) == (3, None, "a", [1], 3)
    with pytest.raises(MissingMandatoryValue):
        config.part.missing  # noqa: B018
    assert not hasattr(config.part, "unknown")


def test_a_copy_is_changed_alone(config):
    twin = copy.deepcopy(config)
    twin.part.number, twin.part.list[0] = 4, 2
    assert (twin.part.same, twin.alias.list, config.part.same, config.alias.list) == (4, [2], 3, [1])
