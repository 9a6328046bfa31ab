"""Slack, and the chats that take its incoming webhooks."""
