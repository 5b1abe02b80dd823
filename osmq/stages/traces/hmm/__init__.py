"""The map matcher: a hidden Markov model on arrays, compiled with Numba. It does not use the database."""
