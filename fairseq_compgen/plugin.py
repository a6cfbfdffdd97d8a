"""What `--user-dir fairseq_compgen` loads: it registers the benchmarks' forms, the tasks and the architectures."""

from fairseq_compgen import benchmarks  # noqa: F401
from fairseq_compgen.models import bart_lean, lstm_copy, transformer  # noqa: F401
from fairseq_compgen.tasks import l2s2_augment, lasp  # noqa: F401
