"""Runs a marked copy of the project's code, in the project's own Python, against arena's provider.

`marks.py` is what the marked code calls, and `redirect.py` sends its requests to the provider.
`loop.py` takes the harness's orders, and the other modules carry them out.
"""
