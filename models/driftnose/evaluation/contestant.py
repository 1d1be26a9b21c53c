"""What the benchmark asks of a method."""

from collections.abc import Callable
from typing import Protocol

from driftnose.arrays import Floats, Ints, Names


class Contestant(Protocol):
    """A method under test. It sees only what a service would. Reading ids count from 0.

    Where it has them, the benchmark also calls:

    predict_proba(features)  for the confidence, which is a row's highest value
    use(device)              before each call that concerns this device
    claim(ids)               when answers will come late
    embed(ids)               for a map of readings as the method sees them
    close()                  when it is done with the method, even after an error
    predict_amount(features) in a run with amounts: (n,), or (n, 3) with a 90 % interval. Only a
                             method that has it is given `amounts=` in `add` and `teach`
    """

    def add(self, features: Floats, labels: Names | None = None, /) -> object: ...

    def ask(self, count: int, /, *, needed_only: bool) -> Ints: ...

    def teach(self, ids: Ints, labels: Names, /) -> None: ...

    def predict(self, features: Floats, /) -> Names: ...


Factory = Callable[[int], Contestant]  # takes the seed
