"""Beam search that waits for its best hypothesis."""

from __future__ import annotations

import torch
from fairseq.search import BeamSearch
from torch import Tensor


class PatientBeamSearch(BeamSearch):
    """fairseq stops once a beam's worth of hypotheses has ended. Beside a confident model's long answer the others
    are junk and end first, so the answer is lost. This keeps the last place until the leading hypothesis ends.
    """

    def step(
        self, step: int, lprobs: Tensor, scores: Tensor, prev_output_tokens: Tensor, original_batch_idxs: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        candidate_scores, words, beams = super().step(step, lprobs, scores)
        beam, rows = lprobs.size(1), original_batch_idxs
        if step == 0:
            self._places = torch.full((int(rows.max()) + 1,), float(beam - 1), device=rows.device)
        leading = candidate_scores[:, :beam]
        ending = words[:, :beam].eq(self.eos) & leading.isfinite()
        places = self._places[rows].masked_fill(ending[:, 0], torch.inf)
        leading.masked_fill_(ending & (ending.cumsum(dim=1) > places.unsqueeze(1)), -torch.inf)
        self._places[rows] = places - ending.sum(dim=1)
        return candidate_scores, words, beams
