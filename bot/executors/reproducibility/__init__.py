"""Decides whether a rerun had what the change's run had, and nothing that the change produced.

Each rule starts from a list of what is known to be harmless. For anything else it yields a doubt: a clause that names
the cause and the remedy.
"""
