"""Finds where a project hands a model a type or a tool. It reads code, and runs none.

It runs in the project's own Python, which alone is sure to know the project's syntax.
"""
