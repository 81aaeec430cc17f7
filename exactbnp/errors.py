"""The errors that exactbnp raises."""


class ExactBNPError(Exception):
    """Base of every error that exactbnp raises on purpose.

    Examples
    --------
    >>> import exactbnp as eb
    >>> try:
    ...     eb.Dirichlet(-1)
    ... except eb.ExactBNPError as error:
    ...     print(type(error).__name__)
    InputError
    """


class InputError(ExactBNPError, ValueError):
    """An argument or a file breaks a rule. The message names the value and the rule. It is also a ValueError.

    Examples
    --------
    >>> import exactbnp as eb
    >>> try:
    ...     eb.stirling(2.5, 1, 0)
    ... except eb.InputError as error:
    ...     print(error)
    n = 2.5 must be a whole number, 0 or more
    """


class LimitError(InputError):
    """The request is past a stated limit on size or work. It is an InputError, raised before the work starts.

    Examples
    --------
    >>> import exactbnp as eb
    >>> try:
    ...     eb.stirling(3, 1, 0, digits=10**6)
    ... except eb.LimitError as error:
    ...     print(error)
    digits = 1000000 is past the limit of 100,000
    """


class NotRationalError(InputError):
    """The value is not a fraction, so it needs `digits=`. It is an InputError.

    Examples
    --------
    >>> import exactbnp as eb
    >>> try:
    ...     eb.NGG("1/2", 2).V(5, 2)
    ... except eb.NotRationalError:
    ...     print(eb.NGG("1/2", 2).V(5, 2, digits=5))
    0.010952
    """


class UndecidedError(ExactBNPError):
    """The input is valid, but no answer could be guaranteed within the stated caps.

    Examples
    --------
    >>> import exactbnp as eb
    >>> try:
    ...     eb.rising_factorial("1/3", 1, digits=3) < "1/3"
    ... except eb.UndecidedError as error:
    ...     print(error)
    0.333 is too near '1/3' to compare; use more digits, or `in`
    """
