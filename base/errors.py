"""The errors that reach a person. Each is one line: the cause, then the remedy."""


class RiffleError(Exception):
    """Something failed. `status` is what the command line exits with."""

    status = 1


class BadInput(RiffleError):
    """The request was at fault, and sending it again will not help."""

    status = 2


class Unavailable(RiffleError):
    """The service, or the actor that was asked, cannot answer now."""


class DeadLettered(RiffleError):
    """The message crashed its actor twice, and was set aside."""


def cause_and_remedy(message: str) -> tuple[str, str]:
    """An error's two halves. The remedy is a sentence, or empty."""
    cause, _, remedy = message.rpartition("; ")
    return (cause, f"{remedy[:1].upper()}{remedy[1:]}.") if cause else (message, "")
