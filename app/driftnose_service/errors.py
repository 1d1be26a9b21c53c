"""Refusals that a caller can act on. The message names the field, the position and the cause."""


class Refusal(Exception):
    status = 400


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
