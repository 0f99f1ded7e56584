# The simulation in place of Parlant: docker compose -f compose.yaml -f demo.yaml up
services:
  turnmeter:
    command: [demo, --listen, "0.0.0.0:9464"]
