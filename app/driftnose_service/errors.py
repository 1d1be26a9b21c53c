"""Refusals that a caller can act on. The message names the field, the position and the cause."""


class Refusal(Exception):
    status = 400

    def __init__(self, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.status = status or self.status


class Unauthorised(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class NotJson(Refusal):
    status = 415


class Invalid(Refusal):
    status = 422


class Unavailable(Refusal):
    status = 503
