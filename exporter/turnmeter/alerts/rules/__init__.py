"""One file for each kind of rule and of health alert: its settings, judgement and words.

`kinds` lists them.
"""
