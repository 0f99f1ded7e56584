"""One file for each kind of rule and of standing alert: its settings, judgement and words.

`kinds` lists them.
"""
