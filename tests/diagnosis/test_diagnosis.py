import pytest
from msgspec.structs import replace

from tests.support.turns import Watched, dropped, kept, prompt_of, reading
from turnmeter.model.turns import ToolResult
from turnmeter.model.usage import main_charge


def test_the_main_model_has_most_input_embedders_aside():
    usages = [
        reading(900, 3, model="small"),
        reading(2000),
        reading(1000),
        reading(9000, model="text-embedding"),
    ]
    charges = Watched().turn(*usages).charges
    main = main_charge(charges)
    assert (main.model_key, main.usage.input_tokens // main.usage.requests) == ("acme:large", 1500)
    assert main_charge(charges[-1:]) is None
    assert main_charge([replace(charges[0], usage=charges[0].usage._replace(requests=0))]) is None


# --- replay_growth


def test_growth_ranks_the_tools_and_is_reported_once():
    session = Watched()
    session.turn(reading(3000, 8))
    session.turn(reading(3400, 8), calls=[kept("lookup", 200), kept("report", 3400)])
    for number in range(10):
        session.turn(reading(6800 + 60 * number, 8), message_tokens=20)
    (finding,) = session.findings()
    assert session.changes[2].findings == [finding]
    assert (finding.kind, finding.tool, finding.cost) == ("replay_growth", "report", 3400 * 8 * 2000)
    assert finding.tokens == pytest.approx(3600, abs=200)
    assert (finding.detail["tool_2"], finding.detail["tokens_2"]) == ("lookup", 200)


def test_results_that_pile_up_name_their_tool_once_until_compaction():
    session = Watched()
    for number in range(40):
        calls = [kept("search", 600), kept("clock", 5)]
        session.turn(reading(3000 + 650 * (number % 20), 2), calls=calls, compacted=number == 19)
    assert [finding.tool for finding in session.findings()] == ["search", "search"]


def test_a_second_large_result_is_named_too():
    session = Watched()
    for prompt, calls in [(3000, [kept("a", 4000)]), (7000, []), (7000, [kept("b", 3000)]), (10_000, [])]:
        session.turn(reading(prompt, 8), calls=calls)
    assert [finding.tool for finding in session.findings()] == ["a", "b"]


@pytest.mark.parametrize(
    ("after", "fields"),
    [
        (reading(9000), {"message_tokens": 6000}),
        (reading(3000, 30), {}),
        (reading(9000, model="small"), {}),
        (reading(9000), {"compacted": True}),
        (reading(9000), {"warmup": True}),
        (reading(9000), {"lower_bound": True}),
        (reading(9000), {"calls": [dropped("search", 6000)]}),
    ],
)
def test_a_climb_with_another_explanation_is_no_finding(after, fields):
    session = Watched()
    session.turn(reading(3000))
    session.turn(reading(3000), calls=[kept("report", 2000)])
    session.turn(after, **fields)
    assert session.findings() == []


@pytest.mark.parametrize(("message_tokens", "tools"), [(30, [""]), (0, [])])
def test_a_lasting_climb_with_no_known_result_needs_the_messages_sizes(message_tokens, tools):
    session = Watched()
    for prompt in [3000, 9000, 3000, *[9000] * 10]:
        session.turn(reading(prompt), message_tokens=message_tokens)
    assert [finding.tool for finding in session.findings()] == tools
    assert not any(change.findings for change in session.changes[:5])


# --- cache_break


def warm_session():
    session = Watched()
    session.turn(reading(5000, 4))
    session.turn(reading(5000, 4, cached=4500))
    return session


def test_an_unexplained_fall_in_cached_ratio_is_reported_once_with_its_cost():
    session = warm_session()
    for cached in (500, 4500, 0):
        session.turn(reading(5000, 4, cached=cached))
    (finding,) = session.findings()
    assert (finding.kind, finding.detail["cause"]) == ("cache_break", "unknown")
    assert (finding.tokens, finding.cost) == (16_000, 16_000 * 1800)


@pytest.mark.parametrize(
    "script",
    [
        [(reading(5000, 4), {"gap": 301})],
        [(reading(5000, 4, model="small"), {}), (reading(5000, 4), {})],
        [(reading(5000, 4, cached=4500), {"compacted": True}), (reading(3000, 4), {})],
        [(reading(20_000, 4, cached=4500), {"message_tokens": 15_000})],
        [(reading(2000, 4, cached=1800), {})],
    ],
    ids=["idle", "model", "compaction", "more input", "less input"],
)
def test_an_explained_fall_is_not(script):
    session = warm_session()
    for one, fields in script:
        session.turn(one, **fields)
    assert session.findings() == []


def run_loop(edit, rounds=24, **settings):
    """A loop against a prefix cache. `edit(round, request)` changes its parts, each a [text, tokens]."""
    session, before = Watched("push", **settings), []
    request = [["tools", 600], ["system", 1500], ["task", 100]]
    for number in range(rounds):
        request += [[f"call {number}", 40], [f"result {number}", 800]]
        edit(number, request)
        shared = next((at for at, part in enumerate(before) if request[at : at + 1] != [part]), len(before))
        sent, cached = (sum(size for _, size in parts) for parts in (request, request[:shared]))
        messages = request[2:]
        results = [ToolResult("read", n, at) for at, (text, n) in enumerate(messages) if "result" in text]
        texts = tuple(text for text, _ in messages)
        prompt = prompt_of(
            request_bytes=sent * 4, system=request[1][0], tools=request[0][0], messages=texts, results=results
        )
        session.turn(reading(sent, cached=cached // 128 * 128), calls=[kept("read", 800)], prompt=prompt)
        before = [list(part) for part in request]
    return session


def stamp(*indexes, when=lambda number: True):
    def edit(number, request):
        for index in indexes if when(number) else ():
            request[index][0] = f"part {index} at {number}"

    return edit


def trim(every):
    def edit(number, request):
        for part in request[:-6] if number % every == 0 else ():
            if "result" in part[0]:
                part[:] = "trimmed result", 10

    return edit


def summarise(number, request):
    if number % 10 == 9:
        request[3:-4] = [[f"summary {number}", 300]]


def slide(_, request):
    del request[3:-8]


@pytest.mark.parametrize(
    ("edit", "cause", "message"),
    [
        (stamp(1), "system", None),
        (stamp(0), "tools", None),
        (stamp(0, when=lambda number: number == 9), "tools", None),
        (stamp(2), "message", 1),
        (stamp(5, when=lambda number: number == 9), "message", 4),
        (trim(1), "trimming", 9),
        (slide, "trimming", 2),
    ],
)
def test_a_loops_break_names_the_first_thing_that_changed(edit, cause, message):
    (finding,) = run_loop(edit).findings("cache_break")
    assert (finding.detail["cause"], finding.detail.get("message")) == (cause, message)
    assert finding.cost == finding.tokens * 1800 > 0


@pytest.mark.parametrize(
    "edit",
    [stamp(), trim(10), trim(3), summarise, stamp(0, 1, 2, when=lambda number: number == 9)],
    ids=["well ordered", "trimmed rarely", "trimmed often", "summarised", "another key"],
)
def test_good_practice_in_a_loop_is_no_break(edit):
    assert run_loop(edit).findings("cache_break") == []


def test_a_loops_results_are_a_replay_growth():
    (finding,) = run_loop(stamp()).findings()
    assert (finding.kind, finding.tool) == ("replay_growth", "read")


def test_a_request_to_another_model_does_not_disturb_a_loop():
    session = Watched("push")
    for number in range(1, 6):
        prompt = prompt_of(system="main", tools="t", messages=tuple("abcde"[:number]))
        session.turn(reading(2000 + number, cached=1920 * (number > 1)), prompt=prompt)
        session.turn(reading(300, model="small"), prompt=prompt_of(system="title", tools="", messages=("z",)))
    assert session.findings() == []


# --- context_limit


def test_a_loop_is_warned_from_150k_tokens_with_the_rounds_left_and_again_after_a_trim():
    session = Watched("push")
    for prompt in [*range(100_000, 200_000, 10_000), 145_000, 155_000, 50_000, 150_000]:
        session.turn(reading(prompt))
    first, second = session.findings("context_limit")
    assert (first.tokens, first.limit, first.detail["rounds_left"]) == (150_000, 262_144, 11)
    assert session.changes[-1].findings == [second]


@pytest.mark.parametrize(
    ("prompts", "measure", "limit", "rounds_left"),
    [
        ([prompt_of(message_count=n) for n in range(390, 420, 2)], "messages", 500, 50),
        ([prompt_of(request_bytes=n * 100_000) for n in (4, 7, 10, 13)], "request_bytes", 2_000_000, 3),
        ([prompt_of(message_count=600)], "messages", 500, None),
    ],
)
def test_bytes_and_messages_have_limits_too(prompts, measure, limit, rounds_left):
    session = Watched("push")
    for prompt in prompts:
        session.turn(reading(500), prompt=prompt)
    (finding,) = session.findings()
    assert (finding.detail["measure"], finding.limit) == (measure, limit)
    assert finding.detail.get("rounds_left") == rounds_left


@pytest.mark.parametrize("key", ["acme:large", "LARGE", "default"])
def test_limits_are_set_per_model_and_name_the_tool_that_fills_the_request(key):
    limits = {"default": {"tokens": "1m"}, "small": {"tokens": 10}, key: {"tokens": "20k"}}
    (finding,) = run_loop(stamp(), context_limits=limits).findings("context_limit")
    assert (finding.tool, finding.limit, finding.detail["rounds_left"]) == ("read", 20_000, 5)
