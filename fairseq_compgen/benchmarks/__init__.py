"""The only code that knows a data set. Each folder has one, with its recipe if it has its own."""

from fairseq_compgen.benchmarks import (
    atis,
    cogs,
    cwq,
    geoquery,
    grammars,
    overnight,
    scan,
    sgd,
    shaw,
    snips,
    sql,
    topv2,
)
from fairseq_compgen.stored.known import KNOWN, DataSet

BENCHMARKS = scan.BENCHMARKS | cogs.BENCHMARKS | geoquery.BENCHMARKS | cwq.BENCHMARKS
# These are only read, and are then treated as a user's files.
BENCHMARKS |= sgd.BENCHMARKS | snips.BENCHMARKS | topv2.BENCHMARKS | sql.BENCHMARKS | atis.BENCHMARKS
BENCHMARKS |= shaw.BENCHMARKS | overnight.BENCHMARKS | grammars.BENCHMARKS

LISTED = ", ".join([*(name for name in BENCHMARKS if name not in grammars.BENCHMARKS), grammars.NAMES])
"""The benchmarks' names, for messages."""

KNOWN.update(
    {name: DataSet(one.forms, one.gold.derive if one.gold else None) for name, one in BENCHMARKS.items() if one.recipe}
)
