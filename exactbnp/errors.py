"""The errors that exactbnp raises."""


class ExactBNPError(Exception):
    """Base of every error that exactbnp raises on purpose."""


class InputError(ExactBNPError, ValueError):
    """An argument or a file breaks a rule. The message names the value and the rule."""


class LimitError(InputError):
    """The request is past a stated limit on size or work."""


class NotRationalError(InputError):
    """The value is not a fraction, so it needs `digits=`."""


class UndecidedError(ExactBNPError):
    """The input is valid, but no answer could be guaranteed within the stated caps."""
