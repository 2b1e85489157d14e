"""The compiled core: the only place where a model is evaluated or an occupant acts.

`layout` and `inputs` need only NumPy. The other modules import numba.
"""
