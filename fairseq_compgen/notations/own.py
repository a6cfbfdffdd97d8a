"""What the forms of a user's own pairs share: they give every training row back as it was written."""

from __future__ import annotations

import copy
import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, ClassVar, TypeVar

from fairseq_compgen.core.pairs import Pair, Words, as_written
from fairseq_compgen.core.progress import progress
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.values.roles import Leaf, Roles

Own = TypeVar("Own", bound="OwnForm")


@dataclass(frozen=True, kw_only=True)
class OwnForm(Form):
    is_own: ClassVar[bool] = True

    copies_spaces: bool = False
    """Whether a copied value keeps the white space that it has in its sentence. A model never sees that."""
    kept: dict[str, str] = field(default_factory=dict)
    """The targets that are not in the file's usual style, each under the digest of what its tokens decode to."""

    values: dict[str, Any] = field(default_factory=dict)
    """What `learn_roles` found: the roles whose values are read from the sentence."""

    @functools.cached_property
    def read_roles(self) -> Roles:
        return Roles.of(self.values)

    @property
    def points_at_words(self) -> bool:
        """Whether a model copies words from which a value is then worked out."""
        return bool(self.values)

    def leaves(self, tokens: Pair) -> list[Leaf]:
        """The values of a pair in the form of derivations."""
        return []

    def at(self: Own, now: datetime) -> Own:
        if not self.read_roles.need_now:
            return self
        moved = copy.copy(self)  # it keeps what has been cached, such as the validators
        vars(moved)["read_roles"] = replace(self.read_roles, now=now.replace(tzinfo=None), drifts=False)
        return moved

    def is_of_another_day(self, row: Pair, decoded: Words) -> bool:
        """Whether a row decodes to another target only because it counts `tomorrow` from a day of its own."""
        return self.read_roles.drifts and self.encode(Pair(row.source, decoded)) == self.encode(row)

    def unsupported(self, leaves: Sequence[Leaf], source: Words) -> list[str]:
        """A fault for each value that the sentence does not say."""
        unsaid = (one for one in leaves if not self.read_roles.supports(one, source))
        return [f"{one.role.lstrip('.')}: the sentence does not say {one.text}" for one in unsaid]

    def with_spaces(self, prediction: Pair) -> Words:
        """The target, with the sentence's own white space inside each value that it copies."""
        return prediction.target

    def verbatim(self, prediction: Pair) -> Words:
        if self.kept and (text := self.kept.get(digest(prediction))):
            return as_written(text)
        return self.with_spaces(prediction) if self.copies_spaces else prediction.target

    def read_back(self, rows: Sequence[Pair]) -> dict[Pair, Words]:
        """The target that each row's tokens decode to, which is empty if they decode to none."""
        decoded = {row: (tokens := self.encode(row)) and self.decode(tokens) for row in progress(rows, "reading back")}
        return {row: pair.target if pair else () for row, pair in decoded.items()}

    def keeping(self: Own, decoded: dict[Pair, Words]) -> Own:
        """This form, such that `verbatim` turns what `read_back` gave into the rows' very targets."""
        spaced = {row: self.with_spaces(Pair(row.source, target)) for row, target in decoded.items() if target}
        copies_spaces = not any(decoded[row] == row.target != target for row, target in spaced.items())
        usual = spaced if copies_spaces else decoded
        odd = (row for row in spaced if usual[row] != row.target)
        kept = {digest(Pair(row.source, decoded[row])): " ".join(row.target) for row in odd}
        return replace(self, copies_spaces=copies_spaces, kept=kept)


def digest(pair: Pair) -> str:
    return hashlib.sha256(str(pair).encode(errors="surrogatepass")).hexdigest()[:16]
