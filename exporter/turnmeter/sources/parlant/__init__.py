"""Parlant 3 and 4: the formats of its REST API and log stream, and the follower that reads them.

`source` is the way in. For each server it opens a `follower`, whose steps share a `state`.
"""
