"""The only code that knows a data set. Each folder has one, with its recipe."""

from fairseq_compgen.benchmarks import cogs, cwq, geoquery, scan
from fairseq_compgen.data.known import KNOWN, DataSet

BENCHMARKS = scan.BENCHMARKS | cogs.BENCHMARKS | geoquery.BENCHMARKS | cwq.BENCHMARKS

KNOWN.update(
    {name: DataSet(one.forms, one.gold.derive if one.gold else None) for name, one in BENCHMARKS.items() if one.recipe}
)
