"""Importing this registers every task and architecture, and with them the criterions and the scorer."""

from fairseq_compgen.models import bart_lean, lstm_copy, transformer  # noqa: F401
from fairseq_compgen.tasks import l2s2_augment, lasp  # noqa: F401
