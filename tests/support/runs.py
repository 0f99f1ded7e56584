"""Seeded runs of a tool loop against a prefix cache. Every token's place is known, and so is the truth."""

import random
from collections import Counter
from dataclasses import dataclass

RATES = {"input": 2, "cache_read": 0.2, "cache_write": 2.5, "output": 10}


@dataclass
class Item:
    part: str
    tokens: int
    tool: str = ""
    estimate: int = 0
    turn: int = 0
    edits: int = 0
    cost: float = 0


class Run:
    """`cap` and `trim` apply a fix to the tool `shell`, and change nothing else of the run."""

    def __init__(self, seed, end, *, rounds=60, cap=10**9, trim=0, listed=True, session="run", **stamps):
        chance = random.Random(seed)
        self.records, self.parts, self.tools, self.loss = [], Counter(), Counter(), Counter()
        self.items = [Item("instructions", chance.randint(3000, 20_000))]
        self._writes, tokenizer = seed % 2, chance.uniform(1, 1.35)
        sent, time, events = [], 0, [chance.random() for _ in range(rounds)]
        for turn, event in enumerate(events, 1):
            time += 400 if event < 0.04 else 10
            if trim and turn % trim == 0:
                self._trim(turn)
            state = [(id(item), item.edits) for item in self.items]
            same = next((at for at, old in enumerate(sent) if state[at] != old), len(sent))
            usable = sum(item.tokens for item in self.items[:same])
            read, output = (0 if event < 0.08 else usable), chance.randint(40, 400)
            self._bill(read, output, turn)
            self.loss["pause" if event < 0.04 else "unknown"] += (
                (usable - read) * (self._fresh - RATES["cache_read"]) / 1e6
            )
            names = {"id": f"r{turn}", "session": session, "provider": "acme", "model": "large", "time": time}
            self.records.append(names | stamps | self._describe(read, output, turn, listed))
            sent = state
            self.items.append(Item("replies", output))
            if chance.random() < 0.1:
                self.items.append(Item("messages", chance.randint(20, 300)))
                continue
            for tool in chance.choices(("shell", "read", "edit"), (5, 3, 2), k=chance.choice((1, 1, 2, 3))):
                tokens = 30 + min(int(chance.lognormvariate(6, 1.5)), 20_000) // (10 if tool == "edit" else 1)
                tokens = min(tokens, cap) if tool == "shell" else tokens
                self.items.append(Item("results", tokens, tool, int((tokens - 14) / tokenizer), turn + 1))
        for record in self.records:
            record["time"] += end - time

    @property
    def cost(self):
        return sum(self.parts.values())

    @property
    def _fresh(self):
        return RATES["cache_write" if self._writes else "input"]

    def _trim(self, turn):
        for item in self.items:
            if item.tool == "shell" and item.turn < turn and item.tokens > 20:
                item.tokens, item.estimate, item.edits = 20, 6, 1

    def _bill(self, read, output, turn):
        self.parts["output"] += output * RATES["output"] / 1e6
        for item in self.items:
            cached = min(read, item.tokens)
            cost = (cached * RATES["cache_read"] + (item.tokens - cached) * self._fresh) / 1e6
            read, item.cost = read - cached, item.cost + cost
            self.parts[item.part] += cost
            self.tools[item.tool] += cost if item.turn < turn else 0

    def _describe(self, read, output, turn, listed):
        size, history = sum(item.tokens for item in self.items), self.items[1:]
        details = {"cached_tokens": read, "cache_write_tokens": (size - read) * self._writes}
        results = [
            {"tool": item.tool, "tokens": item.estimate, "message": at}
            for at, item in enumerate(history)
            if item.tool
        ]
        messages = ["task", *(f"m{at}-{item.edits}" for at, item in enumerate(history))]
        return {
            "usage": {"prompt_tokens": size, "completion_tokens": output, "prompt_tokens_details": details},
            "tool_results": [each for each in results if history[each["message"]].turn == turn],
            "prompt": {"system": "s", "tools": "t", "messages": messages, "results": results}
            if listed
            else None,
        }
