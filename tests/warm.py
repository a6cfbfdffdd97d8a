"""What the launcher's process does once, so that no command forked from it has to."""

import copy
import gc

import fairseq  # noqa: F401
import torch._dynamo  # noqa: F401
import transformers.models.bert.modeling_bert  # noqa: F401
from omegaconf import DictConfig, ListConfig
from omegaconf.nodes import ValueNode


def copy_node(node, memo):
    """omegaconf 2.0 copies a node's parent with it, and so the whole config for each flag: seconds a command."""
    twin = object.__new__(type(node))
    metadata = copy.copy(node._metadata)
    metadata.flags, metadata.resolver_cache = dict(metadata.flags), copy.copy(metadata.resolver_cache)
    twin.__dict__.update(vars(node), _metadata=metadata)
    if not isinstance(node, ValueNode):
        twin.__dict__["_content"] = copy.deepcopy(vars(node)["_content"], memo)
        twin._re_parent()
    return twin


for kind in (DictConfig, ListConfig, *ValueNode.__subclasses__()):
    kind.__deepcopy__ = copy_node
gc.freeze()
