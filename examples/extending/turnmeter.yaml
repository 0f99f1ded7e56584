# Uses the four examples beside it. This line, posted to /api/v1/gateway, sends the room two messages:
# {"call": "c1", "thread": "t1", "app": "helpdesk", "model": "small", "usage": {"prompt_tokens": 1000, "completion_tokens": 9000}}
prices:
  small: {input: 1, output: 10}
destinations:
  - {name: room, type: chat, url: "${CHAT_URL}"}
rules:
  - {name: expensive-turn, kind: turn_cost, limit: 0.05, match: {server: gateway}}
  - {name: long-replies, kind: finding, findings: long_reply}
