"""A Node adapter goes through the same specialiser: it is read into Python's syntax tree and back.

That covers plain code: constants, calls, literals, `if` and `switch`. A function with anything
else, such as a loop, is too dynamic if the trial reaches it.
"""
