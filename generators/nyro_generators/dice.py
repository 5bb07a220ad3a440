"""`Dice`, the argument of a function that `strategies.rolled` makes a strategy of."""

from nyro_conformance.sampling.dice import Dice

__all__ = ["Dice"]
