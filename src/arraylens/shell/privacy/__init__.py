"""What saved output may say of keys and labels, which can be names or a variable's contents.

`names` has the rule. `source` reads the user's code for it. Each feature's `redact` applies it.
"""
