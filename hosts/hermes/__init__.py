"""Translates between Hermes and the radio-dm-gateway binary, which makes every decision."""

NAME = "radio-dm-gateway"


class GatewayError(Exception):
    """A fault, as a sentence for the owner. Hermes tries to connect again if it is retryable."""

    def __init__(self, sentence: str, *, retryable: bool = True) -> None:
        super().__init__(sentence)
        self.retryable = retryable
