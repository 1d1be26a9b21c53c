"""The database: connections, transactions and tables."""
