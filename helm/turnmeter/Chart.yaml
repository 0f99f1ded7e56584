apiVersion: v2
name: turnmeter
description: Token, cost and budget monitoring for AI agents that names the tool to blame
type: application
version: 0.3.0
appVersion: "0.3.0"
keywords: [parlant, llm, cost, opentelemetry, prometheus]
