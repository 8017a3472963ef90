"""The small numbers that guard the arithmetic. None of them is a statistical threshold."""

# Keeps a denominator, or the argument of a logarithm, off 0 without changing any other value.
UNDERFLOW = 1e-300
# The probability of what cannot happen. It has a logarithm, and two or three can still be multiplied.
NEVER = 1e-100
# A share or a variance below this is 0.
TINY = 1e-12
# Sums of weights or scores that differ by less than this are equal but for rounding.
ROUNDING = 1e-9
# A relative change that is too small to matter: where descents stop, and where a matrix counts as singular.
NEGLIGIBLE = 1e-6
