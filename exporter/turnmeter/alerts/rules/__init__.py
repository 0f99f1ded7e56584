"""The kinds of rule and of health alert, each with its settings, judgement and words. `kinds` lists them."""
