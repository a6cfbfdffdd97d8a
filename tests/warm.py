"""What the launcher's process does once, so that no command forked from it has to."""

import gc

import fairseq  # noqa: F401
import torch._dynamo  # noqa: F401
import transformers.models.bert.modeling_bert  # noqa: F401

gc.freeze()
