"""The values that every part shares. Nothing here can hold customer content: sources measure it and drop it.

Times are seconds since the epoch. Costs are integer billionths of the ledger's currency.
"""
