"""agentfootprint's findings: tool results in, judgment rows out."""
