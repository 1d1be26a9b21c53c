"""Keeping the service running for years: metrics, logs, webhooks, backups and deletion."""
