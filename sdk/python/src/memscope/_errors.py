"""The kinds of failure."""

from http import HTTPStatus


class MemscopeError(Exception):
    """A call failed."""

    def __init__(self, detail: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(detail, status, retry_after)
        self.detail = detail
        """The cause, in the server's words if it gave any."""
        self.status = status
        """The reply's HTTP status, or None if there was no reply."""
        self.retry_after = retry_after
        """The seconds that the server asked for before another try."""

    def __str__(self) -> str:
        # The detail may quote a user's text, which must not steer a terminal or forge a line of a log.
        detail = "".join(char if char.isprintable() else repr(char)[1:-1] for char in self.detail)
        if self.status is None:
            return detail
        return f"{self.status} {_PHRASES.get(self.status, 'Error')}: {detail}"


class InvalidError(MemscopeError, ValueError):
    """400, 413 or 422, or an argument or a setting that the client refused itself."""


class UnauthorizedError(MemscopeError):
    """401: the key is missing or wrong, or the scope does not exist."""


class ForbiddenError(MemscopeError):
    """403: the role is too low, the key is bound to another user, or the scope is full."""


class NotFoundError(MemscopeError):
    """404: there is no such record."""


class ConflictError(MemscopeError):
    """409: an id has other content, a session has another user, or the scope's state forbids it."""


class ThrottledError(MemscopeError):
    """429: the scope is past its rate, or the server is full."""


class UnavailableError(MemscopeError):
    """502, 503 or 504: the server or its store is away."""


class NoConnectionError(MemscopeError):
    """No whole reply came. A write may have been stored all the same."""


_PHRASES = {status.value: status.phrase for status in HTTPStatus}

KINDS: dict[int, type[MemscopeError]] = {
    400: InvalidError,
    401: UnauthorizedError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    413: InvalidError,
    422: InvalidError,
    429: ThrottledError,
    502: UnavailableError,
    503: UnavailableError,
    504: UnavailableError,
}
