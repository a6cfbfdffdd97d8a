"""The tokens that mark a prediction as broken."""

CUT_OFF = "<cut-off>"
"""Ends a prediction that the length limit stopped."""

ILL_FORMED = "<ill-formed>"
"""Starts a prediction that could not be converted from the model's form to the official one."""

NEVER_RIGHT = frozenset({"<unk>", "<<unk>>", CUT_OFF, ILL_FORMED})
